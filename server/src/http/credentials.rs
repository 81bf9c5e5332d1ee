//! Credentials in headers: bearer tokens and the session cookie.

use axum::http::{HeaderMap, HeaderName, header};
use cookie::time::Duration;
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
    let lifetime =
        secret.and_then(|_| Duration::try_from(SESSION_LIFETIME).ok()).unwrap_or_default();
    let cookie = Cookie::build((SESSION_COOKIE, secret.unwrap_or_default()))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(request.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https"))
        .max_age(lifetime);
    [(header::SET_COOKIE, cookie.to_string())]
}
