use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use morag_catalog::Catalog;
use morag_model::{SignIn, SignInMethods};

use super::ApiError;
use super::extract::{Body, session};
use crate::http::credentials::{address, set_session};

/// Get the ways to sign in.
#[utoipa::path(get, path = "/session", security(()), responses((status = OK, body = SignInMethods)))]
pub async fn get_methods(State(catalog): State<Catalog>) -> Json<SignInMethods> {
    Json(SignInMethods { single_sign_on: catalog.oidc().is_some() })
}

/// Start a session. The value of its cookie is also a bearer token.
#[utoipa::path(post, path = "/session", security(()), request_body = SignIn, responses((status = NO_CONTENT)))]
pub async fn sign_in(
    State(catalog): State<Catalog>,
    parts: Parts,
    Body(request): Body<SignIn>,
) -> Result<impl IntoResponse, ApiError> {
    let session = catalog.sign_in(request, address(&parts.extensions)).await?;
    Ok((StatusCode::NO_CONTENT, set_session(&parts.headers, Some(&session))))
}

/// End the browser session.
#[utoipa::path(delete, path = "/session", security(()), responses((status = NO_CONTENT)))]
pub async fn sign_out(
    State(catalog): State<Catalog>,
    request: Parts,
) -> Result<impl IntoResponse, ApiError> {
    if let Some(session) = session(&request)? {
        catalog.sign_out(session).await?;
    }
    Ok((StatusCode::NO_CONTENT, set_session(&request.headers, None)))
}
