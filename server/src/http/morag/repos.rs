use axum::Json;
use axum::extract::State;
use morag_catalog::Catalog;
use morag_model::{CreateRepository, Identity, Repository};

use super::Reply;
use super::extract::{Authenticated, Body, Repo, RepoPath};

/// List the repositories in which the caller has a grant.
#[utoipa::path(get, path = "/repos", responses((status = OK, body = Vec<Repository>)))]
pub async fn list_repositories(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
) -> Reply<Vec<Repository>> {
    Ok(Json(catalog.repositories(&caller).await?))
}

/// Create a repository with an empty `main`.
#[utoipa::path(post, path = "/repos", request_body = CreateRepository, responses((status = OK, body = Repository)))]
pub async fn create_repository(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Body(request): Body<CreateRepository>,
) -> Reply<Repository> {
    Ok(Json(catalog.create_repository(&caller, &request.name).await?))
}

/// Get a repository.
#[utoipa::path(get, path = "/repos/{repo}", params(RepoPath), responses((status = OK, body = Repository)))]
pub async fn get_repository(Repo(repo): Repo) -> Json<Repository> {
    Json(repo.info().clone())
}

/// Get the caller's name and grants.
#[utoipa::path(get, path = "/repos/{repo}/identity", params(RepoPath), responses((status = OK, body = Identity)))]
pub async fn get_identity(Repo(repo): Repo) -> Json<Identity> {
    Json(repo.identity())
}
