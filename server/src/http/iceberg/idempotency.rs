//! The `Idempotency-Key` header: a repeated request gets the first one's answer.

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, Request};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use morag_catalog::Attempt;
use morag_model::{ContentKind, Key, Problem, ProblemCode};
use serde::{Deserialize, Serialize};

use super::{IcebergError, Reply, Target};
use crate::http::bad_json;

/// How to answer a repeat. Handlers attach it where the answer itself must not be
/// stored, because it is large or holds keys. This is a stored format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repeat {
    /// The request changes nothing.
    Rerun,
    /// With the table or view as it is by then, which the spec allows.
    Load(ContentKind, Key),
    Answer {
        status: u16,
        body: String,
    },
}

impl Target {
    pub async fn at_most_once(&self, resource: &[&str], request: Request) -> Reply {
        let has_effect = matches!(*request.method(), Method::POST | Method::DELETE)
            && !matches!(resource, [_, _, _, _, "sign" | "metrics"]);
        let Some(key) = request.headers().get("idempotency-key").filter(|_| has_effect) else {
            return self.dispatch(resource, request).await;
        };
        let key = key.to_str().ok().and_then(|key| uuid::Uuid::try_parse(key).ok());
        let key =
            key.ok_or_else(|| ProblemCode::Invalid.because("the Idempotency-Key must be a UUID"))?;
        let (parts, body) = request.into_parts();
        let body = Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await;
        let body = body.map_err(|rejection| bad_json(rejection.into()))?;

        let identity = [parts.method.as_str().as_bytes(), parts.uri.path().as_bytes(), &body];
        let reserved = match self.repo.begin_once(&key.to_string(), &identity).await? {
            Attempt::First(reserved) => reserved,
            Attempt::Repeat(outcome) => {
                return self.answer_repeat(&outcome).await.map_err(IcebergError::after_commit);
            }
        };
        let response =
            self.dispatch(resource, Request::from_parts(parts, body.into())).await.into_response();
        let (response, repeat) = with_repeat(response).await?;
        match repeat {
            Some(Repeat::Rerun) => self.repo.settle(reserved, None).await,
            Some(repeat) => {
                self.repo
                    .settle(reserved, Some(serde_json::to_vec(&repeat).map_err(unknown)?))
                    .await
            }
            None => {}
        }
        Ok(response)
    }

    async fn answer_repeat(&self, outcome: &[u8]) -> Reply {
        match serde_json::from_slice(outcome).map_err(unknown)? {
            Repeat::Answer { status, body } => Ok((
                StatusCode::from_u16(status).map_err(unknown)?,
                [(header::CONTENT_TYPE, "application/json")],
                body,
            )
                .into_response()),
            Repeat::Load(kind, spelling) => {
                let namespace =
                    spelling.parent().ok_or_else(|| unknown("its table has no namespace"))?;
                let named = self.named(&namespace, spelling.name()).await?;
                if kind == ContentKind::View {
                    self.load_view(&named).await
                } else {
                    self.load_table(&named).await
                }
            }
            Repeat::Rerun => Err(unknown("it is not an outcome").into()),
        }
    }
}

/// `None` if it is not known whether the request has had its effect.
async fn with_repeat(mut response: Response) -> Result<(Response, Option<Repeat>), Problem> {
    let status = response.status();
    if let Some(repeat) = response.extensions_mut().remove() {
        return Ok((response, Some(repeat)));
    } else if status.is_server_error() {
        return Ok((
            response,
            (status == StatusCode::SERVICE_UNAVAILABLE).then_some(Repeat::Rerun),
        ));
    }
    let (parts, body) = response.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.map_err(unknown)?;
    let repeat = Repeat::Answer {
        status: status.as_u16(),
        body: String::from_utf8_lossy(&bytes).into_owned(),
    };
    Ok((Response::from_parts(parts, Body::from(bytes)), Some(repeat)))
}

fn unknown(cause: impl std::fmt::Display) -> Problem {
    ProblemCode::OutcomeUnknown
        .because(format!("the record of the request's outcome is not usable: {cause}"))
}
