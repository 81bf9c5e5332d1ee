use axum::Json;
use morag_model::{CherryPick, Merge, Revert, Rollback, WriteReport};

use super::Reply;
use super::extract::{Body, Repo, RepoPath};

/// Publish what the source has changed since the merge base, as one commit.
#[utoipa::path(post, path = "/repos/{repo}/merge", params(RepoPath), request_body = Merge,
    responses((status = OK, body = WriteReport)))]
pub async fn merge(Repo(repo): Repo, Body(request): Body<Merge>) -> Reply<WriteReport> {
    Ok(Json(repo.merge(request).await?))
}

/// Copy what one commit changed to a branch, as a new commit.
#[utoipa::path(post, path = "/repos/{repo}/cherry-pick", params(RepoPath), request_body = CherryPick,
    responses((status = OK, body = WriteReport)))]
pub async fn cherry_pick(Repo(repo): Repo, Body(request): Body<CherryPick>) -> Reply<WriteReport> {
    Ok(Json(repo.cherry_pick(request).await?))
}

/// Undo one commit of a branch's history, as a new commit.
#[utoipa::path(post, path = "/repos/{repo}/revert", params(RepoPath), request_body = Revert,
    responses((status = OK, body = WriteReport)))]
pub async fn revert(Repo(repo): Repo, Body(request): Body<Revert>) -> Reply<WriteReport> {
    Ok(Json(repo.revert(request).await?))
}

/// Restore a branch, or some of its keys, to an earlier commit, as a new commit.
#[utoipa::path(post, path = "/repos/{repo}/rollback", params(RepoPath), request_body = Rollback,
    responses((status = OK, body = WriteReport)))]
pub async fn rollback(Repo(repo): Repo, Body(request): Body<Rollback>) -> Reply<WriteReport> {
    Ok(Json(repo.rollback(request).await?))
}
