use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use morag_catalog::Catalog;
use morag_model::{CreateRepository, Identity, Repository, SetWarehouse, Settings, UpdateSettings};

use super::extract::{Authenticated, Body, Params, Repo, RepoPath, Segments};
use super::{Done, Reply};

query_params! {
    pub struct DeleteParams {
        /// The repository's name again.
        #[serde(default)]
        pub confirm: String,
    }
}

/// List the repositories in which the caller has a role.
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
    Ok(Json(catalog.create_repository(&caller, &request).await?))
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

/// Choose where a repository's new tables go.
#[utoipa::path(put, path = "/repos/{repo}/warehouse", params(RepoPath), request_body = SetWarehouse,
    responses((status = OK, body = Repository)))]
pub async fn set_warehouse(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Segments(path): Segments<RepoPath>,
    Body(request): Body<SetWarehouse>,
) -> Reply<Repository> {
    Ok(Json(catalog.set_warehouse(&caller, &path.repo, &request.warehouse).await?))
}

/// Get a repository's settings.
#[utoipa::path(get, path = "/repos/{repo}/settings", params(RepoPath), responses((status = OK, body = Settings)))]
pub async fn get_settings(Repo(repo): Repo) -> Reply<Settings> {
    Ok(Json(repo.settings().await?))
}

/// Change some of them.
#[utoipa::path(patch, path = "/repos/{repo}/settings", params(RepoPath), request_body = UpdateSettings,
    responses((status = OK, body = Settings)))]
pub async fn update_settings(
    Repo(repo): Repo,
    Body(request): Body<UpdateSettings>,
) -> Reply<Settings> {
    Ok(Json(repo.update_settings(request).await?))
}

/// Delete a repository's history, rules and tokens for good. Its files stay.
#[utoipa::path(delete, path = "/repos/{repo}", params(RepoPath, DeleteParams), responses((status = NO_CONTENT)))]
pub async fn delete_repository(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Segments(path): Segments<RepoPath>,
    Params(params): Params<DeleteParams>,
) -> Done {
    catalog.delete_repository(&caller, &path.repo, &params.confirm).await?;
    Ok(StatusCode::NO_CONTENT)
}
