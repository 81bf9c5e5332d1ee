use axum::Json;
use axum::http::StatusCode;
use morag_model::{CreateToken, CreatedToken, Token, TokenName};
use serde::Deserialize;

use super::extract::{Body, Repo, RepoPath, Segments};
use super::{ApiError, Reply};

#[derive(Deserialize)]
pub struct TokenPath {
    name: TokenName,
}

/// List tokens, newest first, revoked ones included.
#[utoipa::path(get, path = "/repos/{repo}/tokens", params(RepoPath), responses((status = OK, body = Vec<Token>)))]
pub async fn list_tokens(Repo(repo): Repo) -> Reply<Vec<Token>> {
    Ok(Json(repo.tokens().await?))
}

/// Create a token. Its secret is in this response and nowhere else.
#[utoipa::path(post, path = "/repos/{repo}/tokens", params(RepoPath), request_body = CreateToken,
    responses((status = OK, body = CreatedToken)))]
pub async fn create_token(
    Repo(repo): Repo,
    Body(request): Body<CreateToken>,
) -> Reply<CreatedToken> {
    Ok(Json(repo.create_token(request).await?))
}

/// Revoke a token. Its next request fails.
#[utoipa::path(delete, path = "/repos/{repo}/tokens/{name}", params(RepoPath, ("name" = String, Path)),
    responses((status = NO_CONTENT)))]
pub async fn revoke_token(
    Repo(repo): Repo,
    Segments(path): Segments<TokenPath>,
) -> Result<StatusCode, ApiError> {
    repo.revoke_token(&path.name).await?;
    Ok(StatusCode::NO_CONTENT)
}
