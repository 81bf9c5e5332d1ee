use axum::Json;
use morag_catalog::GraphQuery;
use morag_model::{
    CommitDetail, Comparison, Diff, Graph, GraphCursor, Key, LogPage, Revision, Timestamp,
};

use super::extract::{Params, Repo, RepoPath};
use super::{Reply, page_size};

query_params! {
    pub struct LogParams {
        #[serde(rename = "ref")]
        pub revision: Option<Revision>,
        pub limit: Option<usize>,
    }

    pub struct GraphParams {
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        /// A commit to start with, or the previous page's `next`.
        from: Option<GraphCursor>,
        /// Without `from`, starts where the refs stood then, and so leaves out what they merged later.
        as_of: Option<Timestamp>,
        limit: Option<usize>,
        /// A part of the name of the committer or an author.
        author: Option<String>,
        /// A part of the message.
        text: Option<String>,
        /// A table or a view, followed across renames, or a namespace.
        key: Option<Key>,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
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
}

/// List the commits of `ref`, or of the default branch, along first parents.
#[utoipa::path(get, path = "/repos/{repo}/log", params(RepoPath, LogParams), responses((status = OK, body = LogPage)))]
pub async fn get_log(Repo(repo): Repo, Params(params): Params<LogParams>) -> Reply<LogPage> {
    Ok(Json(repo.log(&repo.or_default_branch(params.revision), page_size(params.limit)?).await?))
}

/// List the commits of `ref`, or of every readable ref, along all parents.
#[utoipa::path(get, path = "/repos/{repo}/graph", params(RepoPath, GraphParams), responses((status = OK, body = Graph)))]
pub async fn get_graph(Repo(repo): Repo, Params(params): Params<GraphParams>) -> Reply<Graph> {
    let GraphParams { revision, from, as_of, limit, author, text, key, since, until } = params;
    let query = GraphQuery {
        revision,
        from,
        as_of,
        limit: page_size(limit)?,
        author,
        text,
        key,
        since,
        until,
    };
    Ok(Json(repo.graph(query).await?))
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
