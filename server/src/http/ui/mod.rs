//! Pages, rendered on the server and then hydrated in the browser.

mod assets;
mod host;

use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{Method, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use morag_catalog::{Catalog, Credential};
use morag_model::{ProblemCode, RefName, RepoName};
use serde::Deserialize;

use super::credentials;
use super::morag::ApiError;

#[derive(Clone)]
struct Ui {
    catalog: Catalog,
    /// Pages read through `/morag/v1` on the server too, without a socket.
    api: Router,
}

#[derive(Deserialize)]
struct SignInLink {
    code: String,
}

pub fn router(catalog: Catalog, api: Router) -> Router {
    // This fails only if Leptos already has its executor.
    let _ = any_spawner::Executor::init_tokio();
    Router::new()
        .route(morag_app::SIGN_IN_PATH, get(sign_in))
        .fallback(page)
        .with_state(Ui { catalog, api })
        .merge(assets::router())
}

async fn page(State(ui): State<Ui>, request: Request) -> Response {
    let (method, path) = (request.method(), request.uri().path());
    let accept = request.headers().get(header::ACCEPT);
    let is_browser = accept.is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"));
    if !(method.is_safe() && (is_browser || morag_app::is_page(path))) {
        return ApiError(
            ProblemCode::NoSuchRoute.because(format!("there is nothing at {method} {path}")),
        )
        .into_response();
    }
    let session = credentials::session(request.headers()).map(Credential::Session);
    match ui.catalog.authenticate(session).await {
        Err(problem) if problem.code == ProblemCode::Unauthenticated => {
            let wanted = request.uri().path_and_query().map_or("/", |wanted| wanted.as_str());
            Redirect::to(&morag_app::sign_in_then(wanted)).into_response()
        }
        // The page itself explains any other failure.
        caller => {
            let repo = async { ui.catalog.open(caller?, &RepoName::default()).await }.await;
            let default_branch =
                repo.map_or_else(|_| RefName::main(), |repo| repo.info().default_branch.clone());
            host::render(ui.api, default_branch, request).await
        }
    }
}

async fn sign_in(State(ui): State<Ui>, request: Request) -> Response {
    // A HEAD, as from a link checker, must not use the link up.
    let link = Query::<SignInLink>::try_from_uri(request.uri())
        .ok()
        .filter(|_| request.method() == Method::GET);
    let Some(Query(link)) = link else {
        return host::render(ui.api, RefName::main(), request).await;
    };
    match ui.catalog.sign_in(&link.code).await {
        Ok(session) => {
            (credentials::set_session(request.headers(), Some(&session)), Redirect::to("/"))
                .into_response()
        }
        Err(problem) if problem.code == ProblemCode::Unauthenticated => {
            let session = credentials::session(request.headers()).map(Credential::Session);
            let is_signed_in = ui.catalog.authenticate(session).await.is_ok();
            Redirect::to(if is_signed_in { "/" } else { morag_app::SPENT_LINK_PATH })
                .into_response()
        }
        Err(problem) => ApiError(problem).into_response(),
    }
}
