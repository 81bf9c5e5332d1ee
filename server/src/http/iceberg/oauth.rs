//! OAuth's token endpoint. The client secret is a Morag token, and the access token is that
//! same token, so revoking it ends the client's access at once.

use axum::extract::{FromRequest, Request};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Form, Json};
use base64::prelude::{BASE64_STANDARD, Engine};
use morag_catalog::{Catalog, Credential};
use morag_model::{ProblemCode, Timestamp};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;

use super::IcebergError;
use super::client::split_token;

const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";

#[derive(Deserialize)]
struct TokenRequest {
    grant_type: String,
    client_secret: Option<String>,
    subject_token: Option<String>,
}

pub async fn grant(catalog: &Catalog, request: Request) -> Response {
    // A secret in a query would end up in logs.
    if request.method() != "POST" {
        return refusal(StatusCode::BAD_REQUEST, "invalid_request", "ask for a token with POST");
    }
    let basic = basic_password(request.headers());
    let form = match Form::<TokenRequest>::from_request(request, &()).await {
        Ok(Form(form)) => form,
        Err(rejection) => {
            return refusal(StatusCode::BAD_REQUEST, "invalid_request", &rejection.body_text());
        }
    };
    let token = match form.grant_type.as_str() {
        "client_credentials" => form.client_secret.or(basic),
        // This is how Java refreshes a token.
        TOKEN_EXCHANGE => form.subject_token,
        _ => {
            return refusal(
                StatusCode::BAD_REQUEST,
                "unsupported_grant_type",
                "use client_credentials, with a Morag token as the secret",
            );
        }
    };
    let token = token.unwrap_or_default();
    match catalog.authenticate(Some(Credential::Bearer(split_token(&token).0))).await {
        Ok(caller) => {
            let mut granted = json!({"access_token": token, "token_type": "bearer", "issued_token_type": "urn:ietf:params:oauth:token-type:access_token"});
            if let Some(expiry) = caller.expires_at() {
                // Java reads it into 32 bits.
                granted["expires_in"] = ((expiry.micros() - Timestamp::now().micros()) / 1_000_000)
                    .clamp(1, i32::MAX.into())
                    .into();
            }
            Json(granted).into_response()
        }
        Err(problem) if problem.code == ProblemCode::Unauthenticated => {
            refusal(StatusCode::UNAUTHORIZED, "invalid_client", &problem.message)
        }
        Err(problem) => IcebergError::from(problem).into_response(),
    }
}

fn basic_password(headers: &HeaderMap) -> Option<String> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
    let password = percent_decode_str(pair.split_once(':')?.1).decode_utf8().ok()?;
    scheme.eq_ignore_ascii_case("basic").then(|| password.into_owned())
}

fn refusal(status: StatusCode, error: &str, description: &str) -> Response {
    (status, Json(json!({"error": error, "error_description": description}))).into_response()
}
