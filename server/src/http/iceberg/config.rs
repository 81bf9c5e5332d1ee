//! A client's first request, which fixes its repository and its ref.

use axum::Json;
use axum::response::IntoResponse;
use morag_catalog::{Caller, Catalog, IDEMPOTENCY_KEY_LIFETIME};
use morag_model::{Problem, ProblemCode, RepoName, Revision};
use serde::Deserialize;
use serde_json::json;

use super::Reply;
use super::address::{Address, agreed, prefix_for};

/// What is served, after `/v1/{prefix}/`. Clients call nothing else.
const ENDPOINTS: [(&str, &str); 16] = [
    ("GET POST", "namespaces"),
    ("GET HEAD DELETE", "namespaces/{namespace}"),
    ("POST", "namespaces/{namespace}/properties"),
    ("POST", "namespaces/{namespace}/register"),
    ("POST", "namespaces/{namespace}/register-view"),
    ("GET POST", "namespaces/{namespace}/tables"),
    ("GET HEAD POST DELETE", "namespaces/{namespace}/tables/{table}"),
    ("GET", "namespaces/{namespace}/tables/{table}/credentials"),
    ("POST", "namespaces/{namespace}/tables/{table}/metrics"),
    ("POST", "namespaces/{namespace}/tables/{table}/sign"),
    ("POST", "namespaces/{namespace}/tables/{table}/unregister"),
    ("GET POST", "namespaces/{namespace}/views"),
    ("GET HEAD POST DELETE", "namespaces/{namespace}/views/{view}"),
    ("POST", "tables/rename"),
    ("POST", "transactions/commit"),
    ("POST", "views/rename"),
];

/// What Nessie's guides call their one warehouse.
const NESSIE_WAREHOUSE: &str = "warehouse";

#[derive(Deserialize)]
pub struct Params {
    #[serde(default)]
    warehouse: String,
}

pub async fn describe(
    catalog: &Catalog,
    caller: Caller,
    url: Address,
    Params { warehouse }: Params,
) -> Reply {
    let (repo, revision) = match warehouse.split_once('@') {
        // Clients of other catalogs name their storage here.
        _ if warehouse.is_empty() || warehouse.starts_with('/') || warehouse.contains(":/") => {
            (None, None)
        }
        Some(("", revision)) => (None, Some(revision.parse::<Revision>()?)),
        Some((repo, revision)) => (Some(repo.parse()?), Some(revision.parse()?)),
        None => (named_repository(catalog, &caller, &url, &warehouse).await?, None),
    };
    let repo = catalog.open(caller, &agreed(url.repo, repo)?.unwrap_or_default()).await?;
    let revision = repo.pin(&repo.or_default_branch(agreed(url.revision, revision)?)).await?;
    let endpoints = ENDPOINTS.iter().flat_map(|(methods, path)| {
        methods.split(' ').map(move |method| format!("{method} /v1/{{prefix}}/{path}"))
    });
    let config = json!({
        "defaults": {"prefix": prefix_for(&repo.info().name, &revision)},
        "overrides": {},
        "endpoints": endpoints.collect::<Vec<_>>(),
        "idempotency-key-lifetime": format!("PT{}M", IDEMPOTENCY_KEY_LIFETIME.as_secs() / 60),
    });
    Ok(Json(config).into_response())
}

/// Some clients must send a name. It means nothing only where it cannot be a misspelt choice.
async fn named_repository(
    catalog: &Catalog,
    caller: &Caller,
    url: &Address,
    name: &str,
) -> Result<Option<RepoName>, Problem> {
    let found = catalog
        .repositories(caller)
        .await?
        .into_iter()
        .map(|repo| repo.name)
        .find(|repo| repo.as_str() == name);
    if found.is_none() && url.repo.is_none() && url.revision.is_none() && name != NESSIE_WAREHOUSE {
        let cause = format!(
            "there is no repository {name:?}; set warehouse to REPO, REPO@REF or @REF, or leave it out"
        );
        return Err(ProblemCode::NoSuchRepository.because(cause));
    }
    Ok(found)
}
