use axum::http::header;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use morag_model::{
    BranchStatePage, EntryPage, Evolution, FileReport, Key, ProblemCode, RefName, Revision,
    SnapshotId, TableSummary, ViewSummary,
};
use morag_tables::FileQuestion;

use super::extract::{Params, Repo, RepoPath};
use super::{ApiError, Reply, page_size};
use crate::http::Hangup;

query_params! {
    pub struct EntryParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        namespace: Option<Key>,
        after: Option<Key>,
        limit: Option<usize>,
    }

    pub struct SearchParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        /// Words that must all be in the key, in any case.
        text: String,
        after: Option<Key>,
        limit: Option<usize>,
    }

    pub struct KeyParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        key: Key,
    }

    pub struct FileParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        key: Key,
        /// The current one if absent.
        snapshot: Option<SnapshotId>,
        /// Only the files in the manifest with this path.
        manifest: Option<String>,
        /// Only the file with this path. In a large table, name its manifest too.
        file: Option<String>,
        offset: Option<usize>,
        limit: Option<usize>,
    }

    pub struct BranchParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        key: Key,
        after: Option<RefName>,
        limit: Option<usize>,
    }
}

/// List what is directly in a namespace, or at the top.
#[utoipa::path(get, path = "/repos/{repo}/entries", params(RepoPath, EntryParams),
    responses((status = OK, body = EntryPage)))]
pub async fn list_entries(
    Repo(repo): Repo,
    Params(params): Params<EntryParams>,
) -> Reply<EntryPage> {
    let EntryParams { revision, namespace, after, limit } = params;
    let (revision, limit) = (repo.or_default_branch(revision), page_size(limit)?);
    Ok(Json(repo.entries(&revision, namespace.as_ref(), after.as_ref(), limit).await?))
}

/// Find tables, views and namespaces by name, at any depth.
#[utoipa::path(get, path = "/repos/{repo}/search/entries", params(RepoPath, SearchParams),
    responses((status = OK, body = EntryPage)))]
pub async fn search_entries(
    Repo(repo): Repo,
    hangup: Option<Extension<Hangup>>,
    Params(params): Params<SearchParams>,
) -> Reply<EntryPage> {
    let SearchParams { revision, text, after, limit } = params;
    let (revision, limit) = (repo.or_default_branch(revision), page_size(limit)?);
    tokio::select! {
        page = repo.search_entries(&revision, &text, after, limit) => Ok(Json(page?)),
        () = Hangup::of(hangup) => Err(ProblemCode::Invalid.because("the search was cancelled").into()),
    }
}

/// Get a table's schema, snapshots and properties.
#[utoipa::path(get, path = "/repos/{repo}/table", params(RepoPath, KeyParams),
    responses((status = OK, body = TableSummary)))]
pub async fn get_table(Repo(repo): Repo, Params(params): Params<KeyParams>) -> Reply<TableSummary> {
    let table = repo.table(&repo.or_default_branch(params.revision), &params.key).await?;
    Ok(Json(table.file.summary()?))
}

/// Get the schemas, partition specs and sort orders that a table has had.
#[utoipa::path(get, path = "/repos/{repo}/table/evolution", params(RepoPath, KeyParams),
    responses((status = OK, body = Evolution)))]
pub async fn get_evolution(
    Repo(repo): Repo,
    Params(params): Params<KeyParams>,
) -> Reply<Evolution> {
    let table = repo.table(&repo.or_default_branch(params.revision), &params.key).await?;
    let evolution = tokio::task::spawn_blocking(move || table.file.evolution()).await;
    Ok(Json(evolution.map_err(|error| ProblemCode::Internal.because(error.to_string()))??))
}

/// Get a snapshot's manifests, files and column statistics.
#[utoipa::path(get, path = "/repos/{repo}/table/files", params(RepoPath, FileParams),
    responses((status = OK, body = FileReport)))]
pub async fn get_files(Repo(repo): Repo, Params(params): Params<FileParams>) -> Reply<FileReport> {
    let FileParams { revision, key, snapshot, manifest, file, offset, limit } = params;
    let (offset, limit) = (offset.unwrap_or(0), page_size(limit)?);
    let question = FileQuestion { snapshot, manifest, file, offset, limit };
    Ok(Json(repo.file_report(&repo.or_default_branch(revision), &key, question).await?))
}

/// List the branches on which a table or a view differs.
#[utoipa::path(get, path = "/repos/{repo}/table/branches", params(RepoPath, BranchParams),
    responses((status = OK, body = BranchStatePage)))]
pub async fn list_differing_branches(
    Repo(repo): Repo,
    Params(params): Params<BranchParams>,
) -> Reply<BranchStatePage> {
    let BranchParams { revision, key, after, limit } = params;
    let (revision, limit) = (repo.or_default_branch(revision), page_size(limit)?);
    Ok(Json(repo.differing_branches(&revision, &key, after.as_ref(), limit).await?))
}

/// Get a view's SQL, columns and versions.
#[utoipa::path(get, path = "/repos/{repo}/view", params(RepoPath, KeyParams),
    responses((status = OK, body = ViewSummary)))]
pub async fn get_view(Repo(repo): Repo, Params(params): Params<KeyParams>) -> Reply<ViewSummary> {
    Ok(Json(repo.view(&repo.or_default_branch(params.revision), &params.key).await?.summary()?))
}

/// Get a table's or a view's Iceberg metadata, as an engine receives it.
#[utoipa::path(get, path = "/repos/{repo}/metadata", params(RepoPath, KeyParams),
    responses((status = OK, body = Object)))]
pub async fn get_metadata(
    Repo(repo): Repo,
    Params(params): Params<KeyParams>,
) -> Result<impl IntoResponse, ApiError> {
    let json = repo.metadata_json(&repo.or_default_branch(params.revision), &params.key).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], json))
}
