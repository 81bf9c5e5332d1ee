use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use morag_catalog::Catalog;
use morag_model::{CreateGroup, Group, GroupName, UpdateGroup};

use super::extract::{Authenticated, Body, Segments};
use super::{Done, Reply};

/// List groups, with their members.
#[utoipa::path(get, path = "/groups", responses((status = OK, body = Vec<Group>)))]
pub async fn list_groups(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
) -> Reply<Vec<Group>> {
    Ok(Json(catalog.groups(&caller).await?))
}

/// Create a group. Those whom the identity provider puts in a group of that name are in it too.
#[utoipa::path(post, path = "/groups", request_body = CreateGroup, responses((status = OK, body = Group)))]
pub async fn create_group(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Body(request): Body<CreateGroup>,
) -> Reply<Group> {
    Ok(Json(catalog.create_group(&caller, request.name).await?))
}

/// Add members to a group, or remove them.
#[utoipa::path(patch, path = "/groups/{name}", params(("name" = String, Path)), request_body = UpdateGroup,
    responses((status = OK, body = Group)))]
pub async fn update_group(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Segments(name): Segments<GroupName>,
    Body(request): Body<UpdateGroup>,
) -> Reply<Group> {
    Ok(Json(catalog.update_group(&caller, name, &request).await?))
}

/// Delete a group, with its rules.
#[utoipa::path(delete, path = "/groups/{name}", params(("name" = String, Path)), responses((status = NO_CONTENT)))]
pub async fn delete_group(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Segments(name): Segments<GroupName>,
) -> Done {
    catalog.delete_group(&caller, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
