//! Rendering one page, and giving it the API as its visitor would get it.

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use leptos::nonce::use_nonce;
use leptos::prelude::{provide_context, use_context};
use leptos_axum::ResponseOptions;
use morag_app::{Answer, Host, PendingAnswer};
use morag_model::{RefName, RepoName};
use tower::ServiceExt;

use super::assets;

#[derive(Clone)]
struct Visit {
    api: Router,
    cookies: Vec<HeaderValue>,
    page: ResponseOptions,
    place: (RepoName, RefName),
    address: String,
}

/// `place` is the repository that the page is about, and its default branch.
pub async fn render(api: Router, place: Option<(RepoName, RefName)>, request: Request) -> Response {
    let place = place.unwrap_or_else(|| (RepoName::default(), RefName::main()));
    let cookies: Vec<_> = request.headers().get_all(header::COOKIE).iter().cloned().collect();
    let address = request.uri().path_and_query().map_or("/", |own| own.as_str()).to_owned();
    let provide = move || {
        let page = use_context::<ResponseOptions>().unwrap_or_default();
        set_security_headers(&page);
        provide_context::<Arc<dyn Host>>(Arc::new(Visit {
            api: api.clone(),
            cookies: cookies.clone(),
            page,
            place: place.clone(),
            address: address.clone(),
        }));
    };
    leptos_axum::render_app_async_with_context(provide, || morag_app::shell(assets::PATH))(request)
        .await
}

impl Host for Visit {
    fn get(&self, path: String, is_essential: bool) -> PendingAnswer {
        Box::pin(self.clone().call(path, is_essential))
    }

    fn address(&self) -> String {
        self.address.clone()
    }

    fn repo(&self) -> RepoName {
        self.place.0.clone()
    }

    fn default_branch(&self) -> RefName {
        self.place.1.clone()
    }

    fn set_status(&self, status: u16) {
        self.page
            .set_status(StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR));
    }
}

impl Visit {
    async fn call(self, path: String, is_essential: bool) -> Answer {
        let request = self
            .cookies
            .iter()
            .fold(Request::get(path), |request, cookie| request.header(header::COOKIE, cookie));
        let Ok(response) =
            self.api.oneshot(request.body(Body::empty()).map_err(|error| error.to_string())?).await;
        let status = response.status();
        if is_essential && !status.is_success() {
            self.page.set_status(status);
        }
        let body =
            to_bytes(response.into_body(), usize::MAX).await.map_err(|error| error.to_string())?;
        Ok((status.as_u16(), String::from_utf8_lossy(&body).into_owned()))
    }
}

/// Nothing loads from another host, and only the page's own scripts run.
fn set_security_headers(page: &ResponseOptions) {
    let nonce = use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default();
    let policy = format!(
        "default-src 'self'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; \
         base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    );
    if let Ok(policy) = HeaderValue::try_from(policy) {
        page.insert_header(header::CONTENT_SECURITY_POLICY, policy);
    }
    page.insert_header(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
}
