use axum::Json;
use morag_catalog::RefQuery;
use morag_model::{
    CommitId, CreateRef, Problem, RefKind, RefName, RefPage, Reference, ReflogEntry,
};
use serde::Deserialize;

use super::extract::{Body, Params, Repo, RepoPath, Segments};
use super::{Reply, page_size};

query_params! {
    pub struct ListRefsParams {
        pub kind: Option<RefKind>,
        pub after: Option<RefName>,
        pub limit: Option<usize>,
        /// Count each ref's commits against the default branch.
        pub distance: Option<bool>,
    }

    pub struct DeleteRefParams {
        /// `branch` if absent.
        pub kind: Option<RefKind>,
        /// Refuse if the ref is anywhere else.
        pub expected_head: Option<CommitId>,
    }

    pub struct ReflogParams {
        #[serde(rename = "ref")]
        pub name: RefName,
        /// The last `sequence` of the previous page.
        pub before: Option<i64>,
        pub limit: Option<usize>,
    }
}

#[derive(Deserialize)]
pub struct RefPath {
    name: String,
    rest: Option<String>,
}

impl RefPath {
    fn parse(self) -> Result<RefName, Problem> {
        Ok(self.rest.map_or(self.name.clone(), |rest| format!("{}/{rest}", self.name)).parse()?)
    }
}

/// List branches and tags by name.
#[utoipa::path(get, path = "/repos/{repo}/refs", params(RepoPath, ListRefsParams), responses((status = OK, body = RefPage)))]
pub async fn list_refs(Repo(repo): Repo, Params(params): Params<ListRefsParams>) -> Reply<RefPage> {
    let ListRefsParams { kind, after, limit, distance } = params;
    let query = RefQuery {
        kind,
        after,
        limit: page_size(limit)?,
        with_distance: distance.unwrap_or_default(),
    };
    Ok(Json(repo.refs(query).await?))
}

/// Create a branch or a tag.
#[utoipa::path(post, path = "/repos/{repo}/refs", params(RepoPath), request_body = CreateRef,
    responses((status = OK, body = Reference)))]
pub async fn create_ref(Repo(repo): Repo, Body(request): Body<CreateRef>) -> Reply<Reference> {
    Ok(Json(repo.create_ref(request).await?))
}

/// Get a branch or a tag.
#[utoipa::path(get, path = "/repos/{repo}/refs/{name}", params(RepoPath, ("name" = String, Path)),
    responses((status = OK, body = Reference)))]
pub async fn get_ref(Repo(repo): Repo, Segments(path): Segments<RefPath>) -> Reply<Reference> {
    Ok(Json(repo.reference(&path.parse()?).await?))
}

/// Delete a branch or a tag, and return it as it was.
#[utoipa::path(delete, path = "/repos/{repo}/refs/{name}", params(RepoPath, ("name" = String, Path), DeleteRefParams),
    responses((status = OK, body = Reference)))]
pub async fn delete_ref(
    Repo(repo): Repo,
    Segments(path): Segments<RefPath>,
    Params(params): Params<DeleteRefParams>,
) -> Reply<Reference> {
    let kind = params.kind.unwrap_or(RefKind::Branch);
    Ok(Json(repo.delete_ref(&path.parse()?, kind, params.expected_head).await?))
}

/// List the movements of a ref, even a deleted one, newest first.
#[utoipa::path(get, path = "/repos/{repo}/reflog", params(RepoPath, ReflogParams),
    responses((status = OK, body = Vec<ReflogEntry>)))]
pub async fn get_reflog(
    Repo(repo): Repo,
    Params(params): Params<ReflogParams>,
) -> Reply<Vec<ReflogEntry>> {
    Ok(Json(repo.reflog(&params.name, params.before, page_size(params.limit)?).await?))
}
