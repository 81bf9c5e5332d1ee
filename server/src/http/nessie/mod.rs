//! Nessie's REST API, versions 1 and 2. `v1` and `v2` take requests apart; the
//! other files answer both. `docs/compatibility.md` lists the differences.

mod commits;
mod config;
mod contents;
mod error;
mod filter;
mod log;
mod namespaces;
mod refs;
mod replay;
mod request;
mod target;
mod v1;
mod v2;
pub mod wire;

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use morag_catalog::{Catalog, OpenRepo};
use morag_model::RepoName;
use serde_json::Value;

use super::{credentials, decoded_segments};
use error::NessieError;
use request::Call;
use wire::Version;

type Result<T> = std::result::Result<T, NessieError>;

/// One request to one repository.
struct Nessie {
    repo: OpenRepo,
    version: Version,
    call: Call,
}

/// A ref may hold slashes, so each version takes its paths apart itself.
pub fn router() -> Router<Catalog> {
    Router::new().route("/api/{*rest}", any(serve)).route("/repos/{repo}/api/{*rest}", any(serve))
}

async fn serve(State(catalog): State<Catalog>, request: Request) -> Response {
    let spec = request
        .headers()
        .get("nessie-client-spec")
        .and_then(|spec| spec.to_str().ok()?.split('.').next()?.parse::<u32>().ok());
    match dispatch(&catalog, request).await {
        Ok(Some(body)) => Json(body).into_response(),
        Ok(None) => axum::http::StatusCode::NO_CONTENT.into_response(),
        // Older clients fail on the field that holds the details.
        Err(error) => error.respond(spec >= Some(2)),
    }
}

async fn dispatch(catalog: &Catalog, request: Request) -> Result<Option<Value>> {
    let caller = catalog.authenticate(credentials::bearer(request.headers())).await?;
    let segments = decoded_segments(request.uri().path())?;
    let segments: Vec<&str> = segments.iter().map(String::as_str).collect();
    let (repo, path) = match segments.as_slice() {
        ["repos", repo, _api, path @ ..] => (repo.parse()?, path),
        all => (RepoName::default(), all.get(1..).unwrap_or_default()),
    };
    let (repo, call) = (catalog.open(caller, &repo).await?, Call::read(request).await?);
    match path {
        ["v1", path @ ..] => Nessie { repo, version: Version::V1, call }.v1(path).await,
        ["v2", path @ ..] => Nessie { repo, version: Version::V2, call }.v2(path).await.map(Some),
        _ => Err(call.unsupported()),
    }
}
