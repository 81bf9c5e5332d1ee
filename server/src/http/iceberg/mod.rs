//! The Iceberg REST catalog, on any ref of any repository.

mod address;
mod error;
mod namespaces;
mod tables;

use axum::extract::{FromRequest, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use morag_catalog::{Catalog, OpenRepo};
use morag_model::{Key, Problem, ProblemCode, Revision};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{bad_json, credentials};
use address::Address;
pub use error::IcebergError;

type Reply = Result<Response, IcebergError>;

/// What `dispatch` serves, after `/v1/{prefix}/`. Clients call nothing else.
const ENDPOINTS: [(&str, &str); 15] = [
    ("GET", "namespaces"),
    ("POST", "namespaces"),
    ("GET", "namespaces/{namespace}"),
    ("HEAD", "namespaces/{namespace}"),
    ("DELETE", "namespaces/{namespace}"),
    ("POST", "namespaces/{namespace}/properties"),
    ("GET", "namespaces/{namespace}/tables"),
    ("POST", "namespaces/{namespace}/tables"),
    ("GET", "namespaces/{namespace}/tables/{table}"),
    ("HEAD", "namespaces/{namespace}/tables/{table}"),
    ("POST", "namespaces/{namespace}/tables/{table}"),
    ("DELETE", "namespaces/{namespace}/tables/{table}"),
    ("POST", "namespaces/{namespace}/tables/{table}/metrics"),
    ("POST", "tables/rename"),
    ("POST", "transactions/commit"),
];

/// A repository, at the revision that the request addresses.
struct Target {
    repo: OpenRepo,
    revision: Revision,
}

/// A ref may hold slashes, so the path is taken apart by `Address`, not by the router.
pub fn router() -> Router<Catalog> {
    let paths = [
        "/iceberg",
        "/iceberg/",
        "/iceberg/{*rest}",
        "/repos/{repo}/iceberg",
        "/repos/{repo}/iceberg/{*rest}",
    ];
    paths.into_iter().fold(Router::new(), |router, path| router.route(path, any(dispatch)))
}

async fn dispatch(State(catalog): State<Catalog>, request: Request) -> Reply {
    let client = request.headers().get(header::USER_AGENT).and_then(|agent| agent.to_str().ok());
    let caller = catalog.authenticate(credentials::bearer(request.headers())).await?.using(client);
    let Address { repo, revision, resource } = Address::parse(request.uri().path())?;
    let repo = catalog.open(caller, &repo).await?;
    let at = Target { revision: repo.or_default_branch(revision), repo };

    let method = request.method().clone();
    let resource: Vec<&str> = resource.iter().map(String::as_str).collect();
    match (method.as_str(), resource.as_slice()) {
        ("GET", ["config"]) => at.config().await,
        ("GET", ["namespaces"]) => at.list_namespaces(request.uri()).await,
        ("POST", ["namespaces"]) => at.create_namespace(body(request).await?).await,
        ("POST", ["tables", "rename"]) => at.rename_table(body(request).await?).await,
        ("POST", ["transactions", "commit"]) => at.commit_transaction(body(request).await?).await,
        (method, ["namespaces", namespace, rest @ ..]) => {
            let namespace = &namespace_key(namespace)?;
            match (method, rest) {
                ("GET", []) => at.load_namespace(namespace).await,
                ("HEAD", []) => at.load_namespace(namespace).await.and(no_content()),
                ("DELETE", []) => at.drop_namespace(namespace).await,
                ("POST", ["properties"]) => {
                    at.update_namespace(namespace, body(request).await?).await
                }
                ("GET", ["tables"]) => at.list_tables(namespace).await,
                ("POST", ["tables"]) => at.create_table(namespace, body(request).await?).await,
                ("GET", ["tables", name]) => at.load_table(&namespace.child(name)?).await,
                ("HEAD", ["tables", name]) => at.check_table(&namespace.child(name)?).await,
                ("POST", ["tables", name]) => {
                    at.commit_table(namespace.child(name)?, body(request).await?).await
                }
                ("DELETE", ["tables", name]) => at.drop_table(&namespace.child(name)?).await,
                // Accepted and not kept. Trino reports on staged tables, so the table need not exist.
                ("POST", ["tables", _, "metrics"]) => {
                    body::<serde::de::IgnoredAny>(request).await?;
                    no_content()
                }
                _ => Err(unsupported(&request).into()),
            }
        }
        _ => Err(unsupported(&request).into()),
    }
}

impl Target {
    async fn config(&self) -> Reply {
        let prefix = address::prefix_for(&self.repo.pin(&self.revision).await?);
        let endpoints = ENDPOINTS.map(|(method, path)| format!("{method} /v1/{{prefix}}/{path}"));
        Ok(Json(json!({"defaults": {"prefix": prefix}, "overrides": {}, "endpoints": endpoints}))
            .into_response())
    }
}

/// The unit separator joins a namespace's levels in paths and queries.
fn namespace_key(text: &str) -> Result<Key, Problem> {
    Ok(Key::new(text.split('\u{1f}').map(str::to_owned).collect())?)
}

async fn body<T: DeserializeOwned>(request: Request) -> Result<T, Problem> {
    Ok(Json::from_request(request, &()).await.map_err(bad_json)?.0)
}

fn no_content() -> Reply {
    Ok(StatusCode::NO_CONTENT.into_response())
}

fn unsupported(request: &Request) -> Problem {
    ProblemCode::NoSuchRoute.because(format!(
        "Morag does not serve {} {}",
        request.method(),
        request.uri().path()
    ))
}
