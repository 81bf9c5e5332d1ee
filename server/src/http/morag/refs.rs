use axum::Json;
use morag_catalog::RefQuery;
use morag_model::{
    CommitId, CreateRef, Permissions, Problem, RefKind, RefName, RefPage, Reference, ReflogEntry,
    Reset, Timestamp,
};
use serde::Deserialize;

use super::extract::{Body, Params, Repo, RepoPath, Segments};
use super::{Reply, page_size};

query_params! {
    #[derive(Default)]
    pub struct ListRefsParams {
        pub kind: Option<RefKind>,
        /// A part of the name, in any case.
        pub text: Option<String>,
        /// Only refs that have not moved since then.
        pub unmoved_since: Option<Timestamp>,
        pub after: Option<RefName>,
        pub limit: Option<usize>,
        /// Count each ref's commits against the default branch.
        pub distance: Option<bool>,
        /// Say of each ref why the caller may not delete it.
        pub refusals: Option<bool>,
    }

    pub struct SearchRefsParams {
        /// A part of the name, in any case.
        text: Option<String>,
        kind: Option<RefKind>,
        limit: Option<usize>,
    }

    pub struct DeletedRefsParams {
        /// The last `sequence` of the previous page.
        before: Option<i64>,
        limit: Option<usize>,
    }

    pub struct PermissionParams {
        /// The default branch if absent.
        #[serde(rename = "ref")]
        name: Option<RefName>,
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
    let ListRefsParams { kind, text, unmoved_since, after, limit, distance, refusals } = params;
    let query = RefQuery {
        kind,
        text: text.unwrap_or_default(),
        unmoved_since,
        after,
        limit: page_size(limit)?,
        with_distance: distance.unwrap_or_default(),
        with_refusals: refusals.unwrap_or_default(),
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

/// List the deletions of refs that have not come back, newest first. To restore one, create it from its `old_head`.
#[utoipa::path(get, path = "/repos/{repo}/deleted-refs", params(RepoPath, DeletedRefsParams),
    responses((status = OK, body = Vec<ReflogEntry>)))]
pub async fn list_deleted_refs(
    Repo(repo): Repo,
    Params(params): Params<DeletedRefsParams>,
) -> Reply<Vec<ReflogEntry>> {
    Ok(Json(repo.deleted_refs(params.before, page_size(params.limit)?).await?))
}

/// Find refs by name: the best matches first, and then those that have moved last.
#[utoipa::path(get, path = "/repos/{repo}/search/refs", params(RepoPath, SearchRefsParams),
    responses((status = OK, body = Vec<Reference>)))]
pub async fn search_refs(
    Repo(repo): Repo,
    Params(params): Params<SearchRefsParams>,
) -> Reply<Vec<Reference>> {
    let SearchRefsParams { text, kind, limit } = params;
    Ok(Json(repo.search_refs(&text.unwrap_or_default(), kind, page_size(limit)?).await?))
}

/// Point a branch or a tag at another commit.
#[utoipa::path(post, path = "/repos/{repo}/reset", params(RepoPath), request_body = Reset,
    responses((status = OK, body = Reference)))]
pub async fn reset(Repo(repo): Repo, Body(request): Body<Reset>) -> Reply<Reference> {
    Ok(Json(repo.reset(request).await?))
}

/// Say what the caller may not do to a ref, and why.
#[utoipa::path(get, path = "/repos/{repo}/permissions", params(RepoPath, PermissionParams),
    responses((status = OK, body = Permissions)))]
pub async fn get_permissions(
    Repo(repo): Repo,
    Params(params): Params<PermissionParams>,
) -> Reply<Permissions> {
    Ok(Json(repo.permissions(params.name.as_ref().unwrap_or(&repo.info().default_branch))))
}
