use axum::Json;
use morag_model::{
    CommitDetail, Comparison, Diff, EntryPage, Graph, Key, LogPage, Revision, TableSummary,
};

use super::extract::{Params, Repo, RepoPath};
use super::{Reply, page_size};

query_params! {
    pub struct LogParams {
        #[serde(rename = "ref")]
        pub revision: Option<Revision>,
        pub limit: Option<usize>,
    }

    pub struct CommitParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
    }

    pub struct DiffParams {
        pub from: Revision,
        pub to: Revision,
    }

    pub struct CompareParams {
        source: Revision,
        target: Option<Revision>,
    }

    pub struct EntryParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        namespace: Option<Key>,
        after: Option<Key>,
        limit: Option<usize>,
    }

    pub struct TableParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        key: Key,
    }
}

/// List the commits of `ref`, or of the default branch, along first parents.
#[utoipa::path(get, path = "/repos/{repo}/log", params(RepoPath, LogParams), responses((status = OK, body = LogPage)))]
pub async fn get_log(Repo(repo): Repo, Params(params): Params<LogParams>) -> Reply<LogPage> {
    Ok(Json(repo.log(&repo.or_default_branch(params.revision), page_size(params.limit)?).await?))
}

/// List the newest commits of `ref`, or of every readable ref, along all parents.
#[utoipa::path(get, path = "/repos/{repo}/graph", params(RepoPath, LogParams), responses((status = OK, body = Graph)))]
pub async fn get_graph(Repo(repo): Repo, Params(params): Params<LogParams>) -> Reply<Graph> {
    Ok(Json(repo.graph(params.revision.as_ref(), page_size(params.limit)?).await?))
}

/// Get a commit and what it changed.
#[utoipa::path(get, path = "/repos/{repo}/commit", params(RepoPath, CommitParams),
    responses((status = OK, body = CommitDetail)))]
pub async fn get_commit(
    Repo(repo): Repo,
    Params(params): Params<CommitParams>,
) -> Reply<CommitDetail> {
    Ok(Json(repo.commit(&repo.or_default_branch(params.revision)).await?))
}

/// List every key that differs between two revisions.
#[utoipa::path(get, path = "/repos/{repo}/diff", params(RepoPath, DiffParams), responses((status = OK, body = Diff)))]
pub async fn get_diff(Repo(repo): Repo, Params(params): Params<DiffParams>) -> Reply<Diff> {
    Ok(Json(repo.diff(&params.from, &params.to).await?))
}

/// Show what merging `source` into `target`, or the default branch, would do.
#[utoipa::path(get, path = "/repos/{repo}/compare", params(RepoPath, CompareParams),
    responses((status = OK, body = Comparison)))]
pub async fn get_comparison(
    Repo(repo): Repo,
    Params(params): Params<CompareParams>,
) -> Reply<Comparison> {
    Ok(Json(repo.compare(&params.source, &repo.or_default_branch(params.target)).await?))
}

/// List what is directly in a namespace, or at the top.
#[utoipa::path(get, path = "/repos/{repo}/entries", params(RepoPath, EntryParams),
    responses((status = OK, body = EntryPage)))]
pub async fn list_entries(
    Repo(repo): Repo,
    Params(params): Params<EntryParams>,
) -> Reply<EntryPage> {
    let EntryParams { revision, namespace, after, limit } = params;
    Ok(Json(
        repo.entries(
            &repo.or_default_branch(revision),
            namespace.as_ref(),
            after.as_ref(),
            page_size(limit)?,
        )
        .await?,
    ))
}

/// Get a table's schema, snapshots and properties.
#[utoipa::path(get, path = "/repos/{repo}/table", params(RepoPath, TableParams),
    responses((status = OK, body = TableSummary)))]
pub async fn get_table(
    Repo(repo): Repo,
    Params(params): Params<TableParams>,
) -> Reply<TableSummary> {
    Ok(Json(
        repo.table(&repo.or_default_branch(params.revision), &params.key).await?.file.summary()?,
    ))
}
