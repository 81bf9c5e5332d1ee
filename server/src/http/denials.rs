//! Every 403, in any protocol, goes to the audit log.

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use morag_catalog::{Catalog, witnessed};

/// On a response, why the caller was refused.
#[derive(Clone)]
pub struct Denial(pub String);

pub async fn record(State(catalog): State<Catalog>, request: Request, next: Next) -> Response {
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let (response, witness) = witnessed(next.run(request)).await;
    if let Some(Denial(cause)) = response.extensions().get() {
        catalog.record_denial(witness, &format!("{method} {}", uri.path()), cause).await;
    }
    response
}
