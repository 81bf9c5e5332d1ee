use axum::Json;
use axum::http::StatusCode;
use morag_model::{ForeignCommit, ImportRefs, Register, WriteReport};

use super::extract::{Administered, Body, Repo, RepoPath};
use super::{ApiError, Reply};

/// Store another catalog's commits, parents first. They stay out of sight until refs name them.
#[utoipa::path(post, path = "/repos/{repo}/import/commits", params(RepoPath), request_body = Vec<ForeignCommit>,
    responses((status = NO_CONTENT)))]
pub async fn import_commits(
    Administered(repo): Administered,
    Body(commits): Body<Vec<ForeignCommit>>,
) -> Result<StatusCode, ApiError> {
    repo.import_commits(commits).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Point refs at imported commits, all at once.
#[utoipa::path(post, path = "/repos/{repo}/import/refs", params(RepoPath), request_body = ImportRefs,
    responses((status = NO_CONTENT)))]
pub async fn import_refs(
    Repo(repo): Repo,
    Body(request): Body<ImportRefs>,
) -> Result<StatusCode, ApiError> {
    repo.import_refs(&request).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Add existing tables and views in one commit, copying no data.
#[utoipa::path(post, path = "/repos/{repo}/register", params(RepoPath), request_body = Register,
    responses((status = OK, body = WriteReport)))]
pub async fn register(
    Administered(repo): Administered,
    Body(request): Body<Register>,
) -> Reply<WriteReport> {
    Ok(Json(repo.register(request).await?))
}
