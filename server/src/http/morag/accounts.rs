use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use morag_catalog::Catalog;
use morag_model::{
    Account, AccountName, CreateAccount, Me, SetPassword, SignInLink, UpdateAccount,
};

use super::extract::{Authenticated, Body, Segments};
use super::{Done, Reply};

/// Get the caller.
#[utoipa::path(get, path = "/me", responses((status = OK, body = Me)))]
pub async fn get_me(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
) -> Reply<Me> {
    Ok(Json(catalog.me(&caller).await?))
}

/// List users and service accounts.
#[utoipa::path(get, path = "/accounts", responses((status = OK, body = Vec<Account>)))]
pub async fn list_accounts(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
) -> Reply<Vec<Account>> {
    Ok(Json(catalog.accounts(&caller).await?))
}

/// Create a user or a service account.
#[utoipa::path(post, path = "/accounts", request_body = CreateAccount, responses((status = OK, body = Account)))]
pub async fn create_account(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Body(request): Body<CreateAccount>,
) -> Reply<Account> {
    Ok(Json(catalog.create_account(&caller, request).await?))
}

/// Disable or enable an account, or change whether it is an administrator.
#[utoipa::path(patch, path = "/accounts/{name}", params(("name" = String, Path)), request_body = UpdateAccount,
    responses((status = OK, body = Account)))]
pub async fn update_account(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Segments(name): Segments<AccountName>,
    Body(request): Body<UpdateAccount>,
) -> Reply<Account> {
    Ok(Json(catalog.update_account(&caller, &name, request).await?))
}

/// Delete an account, with its tokens and rules.
#[utoipa::path(delete, path = "/accounts/{name}", params(("name" = String, Path)), responses((status = NO_CONTENT)))]
pub async fn delete_account(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Segments(name): Segments<AccountName>,
) -> Done {
    catalog.delete_account(&caller, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Set a user's password, which ends their sessions.
#[utoipa::path(put, path = "/accounts/{name}/password", params(("name" = String, Path)), request_body = SetPassword,
    responses((status = NO_CONTENT)))]
pub async fn set_password(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Segments(name): Segments<AccountName>,
    Body(request): Body<SetPassword>,
) -> Done {
    catalog.set_password(&caller, &name, request).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Replace a user's password and sessions with a link that signs them in once.
#[utoipa::path(post, path = "/accounts/{name}/sign-in-link", params(("name" = String, Path)),
    responses((status = OK, body = SignInLink)))]
pub async fn create_sign_in_link(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Segments(name): Segments<AccountName>,
) -> Reply<SignInLink> {
    Ok(Json(catalog.reset_access(&caller, &name).await?))
}
