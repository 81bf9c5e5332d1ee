//! Signing in by following a link: a one-time link, or the way through an identity provider.

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use morag_app::SignInFailure;
use morag_catalog::{ADMIN, Credential, PendingSignIn};
use morag_model::{Problem, ProblemCode};
use serde::Deserialize;

use super::{Ui, host};
use crate::http::credentials;

pub const CALLBACK_PATH: &str = "/sign-in/oidc/callback";

/// Binds the provider's answer to the browser that has asked, and needs no state on any server.
const PENDING_COOKIE: &str = "morag_sign_in";
const PENDING_LIFETIME: std::time::Duration = std::time::Duration::from_secs(600);

#[derive(Default, Deserialize)]
struct Params {
    code: Option<String>,
    state: Option<String>,
    next: Option<String>,
}

fn params(uri: &Uri) -> Params {
    Query::try_from_uri(uri).map(|query| query.0).unwrap_or_default()
}

pub async fn page_or_link(State(ui): State<Ui>, request: Request) -> Response {
    // A HEAD, as from a link checker, must not use the link up.
    let Some(secret) = params(request.uri()).code.filter(|_| request.method() == Method::GET)
    else {
        return host::render(ui.api, None, request).await;
    };
    let (request, _) = request.into_parts();
    // Another site could otherwise put its own account in place of the user's.
    if let Some(session) = credentials::session(&request.headers)
        && let Ok(caller) = ui.catalog.authenticate(Some(Credential::Session(session))).await
    {
        let next =
            if caller.name() == ADMIN { "/".to_owned() } else { SignInFailure::SignedIn.link() };
        return Redirect::to(&next).into_response();
    }
    match ui.catalog.sign_in_by_link(&secret, credentials::address(&request.extensions)).await {
        Ok(session) => {
            // The link of the first start leads to the catalog; anyone else has a password to choose.
            let caller = ui.catalog.authenticate(Some(Credential::Session(&session))).await;
            let next = if caller.is_ok_and(|caller| caller.name() == ADMIN) {
                "/".to_owned()
            } else {
                morag_app::home(None)
            };
            (credentials::set_session(&request.headers, Some(&session)), Redirect::to(&next))
                .into_response()
        }
        Err(problem) => failed(&problem, SignInFailure::SpentLink),
    }
}

pub async fn go_to_provider(State(ui): State<Ui>, headers: HeaderMap, uri: Uri) -> Response {
    let Some(oidc) = ui.catalog.oidc() else {
        return Redirect::to(morag_app::SIGN_IN_PATH).into_response();
    };
    match oidc.begin().await {
        Ok((url, pending)) => {
            let kept = BASE64_URL_SAFE_NO_PAD
                .encode(serde_json::json!([pending, params(&uri).next]).to_string());
            (
                [credentials::set_cookie(
                    &headers,
                    PENDING_COOKIE,
                    Some((&kept, PENDING_LIFETIME)),
                )],
                Redirect::to(&url),
            )
                .into_response()
        }
        Err(problem) => failed(&problem, SignInFailure::Refused),
    }
}

pub async fn return_from_provider(State(ui): State<Ui>, request: Request) -> Response {
    let (request, _) = request.into_parts();
    let (Params { code, state, .. }, headers) = (params(&request.uri), &request.headers);
    let kept = credentials::cookie(headers, PENDING_COOKIE)
        .and_then(|kept| BASE64_URL_SAFE_NO_PAD.decode(kept).ok());
    let kept =
        kept.and_then(|json| serde_json::from_slice::<(PendingSignIn, Option<String>)>(&json).ok());
    let Some((pending, next)) = kept.filter(|(pending, _)| Some(&pending.state) == state.as_ref())
    else {
        return Redirect::to(&SignInFailure::NotBegunHere.link()).into_response();
    };
    let Some(code) = code else {
        return Redirect::to(&SignInFailure::Refused.link()).into_response();
    };
    match ui
        .catalog
        .finish_external_sign_in(pending, &code, credentials::address(&request.extensions))
        .await
    {
        Ok(session) => {
            let [session] = credentials::set_session(headers, Some(&session));
            let cookies =
                AppendHeaders([session, credentials::set_cookie(headers, PENDING_COOKIE, None)]);
            (cookies, Redirect::to(&morag_app::own_page_or_home(next))).into_response()
        }
        Err(problem) => failed(&problem, SignInFailure::Refused),
    }
}

fn failed(problem: &Problem, if_refused: SignInFailure) -> Response {
    let failure = match problem.code {
        ProblemCode::Unauthenticated => if_refused,
        ProblemCode::TooManyRequests => SignInFailure::TooMany,
        _ => SignInFailure::Unavailable,
    };
    Redirect::to(&failure.link()).into_response()
}
