//! Pages, rendered on the server and then hydrated in the browser.

mod assets;
mod host;
mod sign_in;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use morag_catalog::{Catalog, Credential};
use morag_model::{ProblemCode, RefName, RepoName};

pub use sign_in::CALLBACK_PATH;

use super::credentials;
use super::morag::ApiError;

#[derive(Clone)]
struct Ui {
    catalog: Catalog,
    /// Pages read through `/morag/v1` on the server too, without a socket.
    api: Router,
}

pub fn router(catalog: Catalog, api: Router) -> Router {
    // This fails only if Leptos already has its executor.
    let _ = any_spawner::Executor::init_tokio();
    Router::new()
        .route(morag_app::SIGN_IN_PATH, get(sign_in::page_or_link))
        .route(morag_app::SINGLE_SIGN_ON_PATH, get(sign_in::go_to_provider))
        .route(CALLBACK_PATH, get(sign_in::return_from_provider))
        .fallback(page)
        .with_state(Ui { catalog, api })
        .merge(assets::router())
}

async fn page(State(ui): State<Ui>, request: Request) -> Response {
    let (method, uri) = (request.method(), request.uri().clone());
    let accept = request.headers().get(header::ACCEPT);
    let is_browser = accept.is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"));
    if !(method.is_safe() && (is_browser || morag_app::is_page(uri.path()))) {
        return ApiError(
            ProblemCode::NoSuchRoute
                .because(format!("there is nothing at {method} {}", uri.path())),
        )
        .into_response();
    }
    let session = credentials::session(request.headers()).map(Credential::Session);
    let repos = match ui.catalog.authenticate(session).await {
        Ok(caller) => ui.catalog.repositories(&caller).await.ok(),
        Err(problem) if problem.code == ProblemCode::Unauthenticated => {
            return Redirect::to(&morag_app::sign_in_then(
                uri.path_and_query().map_or("/", |wanted| wanted.as_str()),
            ))
            .into_response();
        }
        // The page itself explains any other failure.
        Err(_) => None,
    };
    let chosen = chosen_repo(&uri);
    let name = chosen.clone().unwrap_or_default();
    let shown = repos.iter().flatten().find(|repo| repo.name == name);
    if let Some(repos) = repos.as_ref().filter(|_| shown.is_none() && uri == "/") {
        return Redirect::to(&morag_app::home(repos.first().map(|repo| &repo.name)))
            .into_response();
    }
    let default_branch = shown.map_or_else(RefName::main, |repo| repo.default_branch.clone());
    host::render(ui.api, Some((name, default_branch)), request).await
}

/// The page reports a name that is not valid.
fn chosen_repo(uri: &Uri) -> Option<RepoName> {
    form_urlencoded::parse(uri.query()?.as_bytes()).find(|(name, _)| name == "repo")?.1.parse().ok()
}
