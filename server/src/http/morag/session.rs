use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use morag_catalog::Catalog;
use morag_model::SignIn;

use super::ApiError;
use super::extract::{Body, session};
use crate::http::credentials::set_session;

/// Start a browser session, which may do what the token may.
#[utoipa::path(post, path = "/session", security(()), request_body = SignIn, responses((status = NO_CONTENT)))]
pub async fn sign_in(
    State(catalog): State<Catalog>,
    headers: HeaderMap,
    Body(request): Body<SignIn>,
) -> Result<impl IntoResponse, ApiError> {
    let session = catalog.sign_in(request.secret.trim()).await?;
    Ok((StatusCode::NO_CONTENT, set_session(&headers, Some(&session))))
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
