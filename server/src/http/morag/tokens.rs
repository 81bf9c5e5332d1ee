use axum::Json;
use axum::http::StatusCode;
use morag_model::{CreateToken, CreatedToken, RefName, RotateToken, Token, TokenName};
use serde::Deserialize;

use super::extract::{Body, Params, Repo, RepoPath, Segments};
use super::{Done, Reply};

query_params! {
    pub struct ListTokensParams {
        /// Only those that work and may read this ref.
        pub reaching: Option<RefName>,
    }
}

#[derive(Deserialize)]
pub struct TokenPath {
    name: TokenName,
}

/// List the caller's tokens, or for an administrator all, newest first, revoked ones included.
#[utoipa::path(get, path = "/repos/{repo}/tokens", params(RepoPath, ListTokensParams), responses((status = OK, body = Vec<Token>)))]
pub async fn list_tokens(
    Repo(repo): Repo,
    Params(params): Params<ListTokensParams>,
) -> Reply<Vec<Token>> {
    Ok(Json(repo.tokens(params.reaching.as_ref()).await?))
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
pub async fn revoke_token(Repo(repo): Repo, Segments(path): Segments<TokenPath>) -> Done {
    repo.revoke_token(&path.name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Give a token a new secret. The old one works until the overlap ends.
#[utoipa::path(post, path = "/repos/{repo}/tokens/{name}/rotate", params(RepoPath, ("name" = String, Path)),
    request_body = RotateToken, responses((status = OK, body = CreatedToken)))]
pub async fn rotate_token(
    Repo(repo): Repo,
    Segments(path): Segments<TokenPath>,
    Body(request): Body<RotateToken>,
) -> Reply<CreatedToken> {
    Ok(Json(repo.rotate_token(&path.name, request).await?))
}
