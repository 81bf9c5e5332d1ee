//! `/morag/v1`: Morag's own API, which the UI and the CLI both use.

/// Declares query strings. Unknown parameters are refused: a misspelt `ref`
/// must not quietly read the default branch.
macro_rules! query_params {
    ($($item:item)+) => {
        $(
            #[derive(serde::Serialize, serde::Deserialize, utoipa::IntoParams)]
            #[serde(deny_unknown_fields)]
            #[into_params(parameter_in = Query)]
            $item
        )+
    };
}

pub mod access;
mod accounts;
mod audit;
mod contents;
mod extract;
mod groups;
pub mod history;
mod imports;
pub mod refs;
mod repos;
pub mod rows;
mod session;
mod tokens;
mod writes;

use axum::extract::{DefaultBodyLimit, OriginalUri};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use morag_catalog::Catalog;
use morag_model::{Depth, GraphCursor, MAX_IMPORT_BYTES, MAX_PAGE, Problem, ProblemCode};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::problem_response;

const DEFAULT_PAGE: usize = 100;

pub struct ApiError(pub Problem);

type Reply<T> = Result<Json<T>, ApiError>;
/// An answer with no body.
type Done = Result<StatusCode, ApiError>;

impl From<Problem> for ApiError {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        problem_response(&self.0, |_| &self.0)
    }
}

#[derive(OpenApi)]
#[openapi(
    info(title = "Morag"),
    servers((url = "/morag/v1")),
    security(("token" = [])),
    components(schemas(Problem, Depth, GraphCursor))
)]
struct Description;

pub fn router() -> Router<Catalog> {
    let large_bodies = OpenApiRouter::new()
        .routes(routes!(imports::import_commits))
        .routes(routes!(imports::register))
        .layer(DefaultBodyLimit::max(MAX_IMPORT_BYTES));
    let (routes, mut description) = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(session::get_methods, session::sign_in, session::sign_out))
        .routes(routes!(accounts::get_me))
        .routes(routes!(accounts::list_accounts, accounts::create_account))
        .routes(routes!(accounts::update_account, accounts::delete_account))
        .routes(routes!(accounts::set_password))
        .routes(routes!(accounts::create_sign_in_link))
        .routes(routes!(groups::list_groups, groups::create_group))
        .routes(routes!(groups::update_group, groups::delete_group))
        .routes(routes!(audit::list_events))
        .routes(routes!(audit::export_events))
        .routes(routes!(repos::list_repositories, repos::create_repository))
        .routes(routes!(repos::get_repository, repos::delete_repository))
        .routes(routes!(repos::set_warehouse))
        .routes(routes!(repos::get_settings, repos::update_settings))
        .routes(routes!(repos::get_identity))
        .routes(routes!(refs::list_refs, refs::create_ref))
        .routes(routes!(refs::get_ref, refs::delete_ref))
        .routes(routes!(refs::get_reflog))
        .routes(routes!(refs::list_deleted_refs))
        .routes(routes!(refs::search_refs))
        .routes(routes!(refs::reset))
        .routes(routes!(refs::get_permissions))
        .routes(routes!(history::get_log))
        .routes(routes!(history::get_graph))
        .routes(routes!(history::get_commit))
        .routes(routes!(history::get_diff))
        .routes(routes!(history::get_comparison))
        .routes(routes!(contents::list_entries))
        .routes(routes!(contents::search_entries))
        .routes(routes!(contents::get_table))
        .routes(routes!(contents::get_evolution))
        .routes(routes!(contents::get_files))
        .routes(routes!(contents::list_differing_branches))
        .routes(routes!(contents::get_view))
        .routes(routes!(contents::get_metadata))
        .routes(routes!(rows::get_table_diff))
        .routes(routes!(rows::run_sql))
        .routes(routes!(rows::export_sql))
        .routes(routes!(writes::merge))
        .routes(routes!(writes::cherry_pick))
        .routes(routes!(writes::revert))
        .routes(routes!(writes::rollback))
        .merge(large_bodies)
        .routes(routes!(imports::import_refs))
        .routes(routes!(tokens::list_tokens, tokens::create_token))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(tokens::rotate_token))
        .routes(routes!(access::list_rules, access::create_rules))
        .routes(routes!(access::delete_rule))
        .routes(routes!(access::list_subjects))
        .routes(routes!(access::get_matrix))
        .routes(routes!(access::explain))
        .routes(routes!(access::list_protections, access::protect, access::unprotect))
        .split_for_parts();
    describe_what_all_routes_share(&mut description);

    let routes = routes
        // A ref's name may also keep its slashes, which OpenAPI cannot describe.
        .route("/repos/{repo}/refs/{name}/{*rest}", get(refs::get_ref).delete(refs::delete_ref))
        .route("/openapi.json", get(async move || Json(description)))
        .method_not_allowed_fallback(no_such_route)
        .fallback(no_such_route);
    Router::new().nest("/morag/v1", routes)
}

fn describe_what_all_routes_share(description: &mut utoipa::openapi::OpenApi) {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);

    let body = Content::new(Some(Ref::from_schema_name("Problem")));
    let refusal = ResponseBuilder::new()
        .description("What went wrong")
        .content("application/json", body)
        .build();
    for path in description.paths.paths.values_mut() {
        for operation in
            [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete]
                .into_iter()
                .flatten()
        {
            operation.responses.responses.insert("default".to_owned(), refusal.clone().into());
        }
    }
}

async fn no_such_route(method: Method, OriginalUri(uri): OriginalUri) -> ApiError {
    ProblemCode::NoSuchRoute
        .because(format!("there is no {method} {}; see /morag/v1/openapi.json", uri.path()))
        .into()
}

fn page_size(limit: Option<usize>) -> Result<usize, Problem> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        size @ 1..=MAX_PAGE => Ok(size),
        _ => Err(ProblemCode::Invalid.because(format!("limit must be from 1 to {MAX_PAGE}"))),
    }
}
