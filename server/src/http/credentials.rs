//! Credentials in headers: bearer tokens and the session cookie.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use axum::extract::ConnectInfo;
use axum::http::{Extensions, HeaderMap, HeaderName, header};
use axum::response::Response;
use cookie::{Cookie, SameSite};
use morag_catalog::{Credential, SESSION_LIFETIME};

const SESSION_COOKIE: &str = "morag_session";

pub fn bearer(headers: &HeaderMap) -> Option<Credential<'_>> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| Credential::Bearer(secret.trim()))
}

pub fn session(headers: &HeaderMap) -> Option<&str> {
    cookie(headers, SESSION_COOKIE)
}

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // Other applications on the host may have set cookies that are not ASCII.
    let lines = headers
        .get_all(header::COOKIE)
        .into_iter()
        .filter_map(|line| str::from_utf8(line.as_bytes()).ok());
    lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name)?.value_raw()
}

/// The header that starts a session in the browser, or with `None` ends it.
pub fn set_session(request: &HeaderMap, secret: Option<&str>) -> [(HeaderName, String); 1] {
    [set_cookie(request, SESSION_COOKIE, secret.map(|secret| (secret, SESSION_LIFETIME)))]
}

pub fn set_cookie(
    request: &HeaderMap,
    name: &str,
    value: Option<(&str, Duration)>,
) -> (HeaderName, String) {
    let (value, lifetime) = value.unwrap_or_default();
    let cookie = Cookie::build((name, value))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(request.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https"))
        .max_age(lifetime.try_into().unwrap_or_default());
    (header::SET_COOKIE, cookie.to_string())
}

/// For a server whose public URL is HTTPS, whatever its proxy says.
pub async fn mark_cookies_secure(mut response: Response) -> Response {
    for (_, line) in
        response.headers_mut().iter_mut().filter(|(name, _)| *name == header::SET_COOKIE)
    {
        if let Some(mut cookie) = line.to_str().ok().and_then(|line| Cookie::parse(line).ok()) {
            cookie.set_secure(true);
            *line = cookie.to_string().try_into().unwrap_or_else(|_| line.clone());
        }
    }
    response
}

/// Of the other end of the connection, which may be a proxy.
pub fn address(request: &Extensions) -> Option<IpAddr> {
    request.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip())
}
