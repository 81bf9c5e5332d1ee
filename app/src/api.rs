//! Calls to `/morag/v1`: over HTTP in the browser, and in process on the server.

use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;

use gloo_net::http::{Method, RequestBuilder};
use leptos::prelude::*;
use morag_model::{Problem, ProblemCode, RefName, RepoName};
use send_wrapper::SendWrapper;
use serde::Serialize;
use serde::de::DeserializeOwned;
use web_sys::AbortController;

use crate::links;

/// Writes that rely on the session cookie must carry this header.
pub const CSRF_HEADER: &str = "x-morag-csrf";

/// A status and a body, or why there is none.
pub type Answer = Result<(u16, String), String>;
pub type PendingAnswer = Pin<Box<dyn Future<Output = Answer> + Send>>;

/// What the server lends to a page while it renders it.
pub trait Host: Send + Sync {
    /// Answers a GET with the visitor's own credentials. If it `is_essential`, a refusal becomes the page's status too.
    fn get(&self, path: String, is_essential: bool) -> PendingAnswer;
    fn set_status(&self, status: u16);
    /// The path and the query that were asked for.
    fn address(&self) -> String;
    fn repo(&self) -> RepoName;
    fn default_branch(&self) -> RefName;
}

/// Does nothing in the browser.
pub fn set_page_status(status: u16) {
    if let Some(host) = use_context::<Arc<dyn Host>>() {
        host.set_status(status);
    }
}

/// Holds the answer as text, so that one kind of resource serves every type.
pub struct Fetched<T> {
    pub answer: Resource<Answer>,
    holds: PhantomData<fn() -> T>,
}

impl<T> Clone for Fetched<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Fetched<T> {}

impl<T: DeserializeOwned> Fetched<T> {
    pub fn get(self) -> Option<Result<T, Problem>> {
        self.answer.get().map(decode)
    }

    pub fn refetch(self) {
        self.answer.refetch();
    }
}

pub const SESSION: &str = "/morag/v1/session";

/// A path in the repository that the UI shows. Empty parameters are left out.
pub fn path(route: &str, query: &[(&str, &dyn ToString)]) -> String {
    global(&format!("/repos/{}{route}", links::repo()), query)
}

/// A path that is about the whole installation.
pub fn global(route: &str, query: &[(&str, &dyn ToString)]) -> String {
    links::with_query(&format!("/morag/v1{route}"), query)
}

pub fn fetch<T>(path: String) -> Fetched<T> {
    Fetched { answer: resource(path, true), holds: PhantomData }
}

/// For a part that the page can do without.
pub fn fetch_extra<T>(path: String) -> Fetched<T> {
    Fetched { answer: resource(path, false), holds: PhantomData }
}

fn resource(path: String, is_essential: bool) -> Resource<Answer> {
    let host = use_context::<Arc<dyn Host>>();
    Resource::new(
        || (),
        move |()| -> PendingAnswer {
            match &host {
                Some(host) => host.get(path.clone(), is_essential),
                None => Box::pin(SendWrapper::new(send(Method::GET, path.clone(), None))),
            }
        },
    )
}

/// Only for the browser, as are the other methods below.
pub async fn get<T: DeserializeOwned>(path: String) -> Result<T, Problem> {
    decode(send(Method::GET, path, None).await)
}

pub fn post<T: DeserializeOwned, B: Serialize>(
    path: String,
    body: &B,
) -> impl Future<Output = Result<T, Problem>> + use<T, B> {
    call(Method::POST, path, body)
}

pub fn call<T: DeserializeOwned, B: Serialize>(
    method: Method,
    path: String,
    body: &B,
) -> impl Future<Output = Result<T, Problem>> + use<T, B> {
    let body = serde_json::to_string(body).ok();
    async { decode(send(method, path, body).await) }
}

/// A path, and a body that is JSON already.
pub async fn post_json<T: DeserializeOwned>(
    (path, body): (String, Option<String>),
) -> Result<T, Problem> {
    decode(send(Method::POST, path, body).await)
}

pub async fn delete<T: DeserializeOwned>(path: String) -> Result<T, Problem> {
    decode(send(Method::DELETE, path, None).await)
}

/// A request that ends when it is cancelled, or when the user leaves the page.
#[derive(Clone, Copy)]
pub struct Cancellable(StoredValue<Option<SendWrapper<AbortController>>>);

impl Cancellable {
    pub fn new() -> Self {
        let request = Self(StoredValue::new(None));
        on_cleanup(move || request.cancel());
        request
    }

    /// A POST if it has a body. `None` if it was cancelled.
    pub fn send(self, path: String, body: Option<String>) -> impl Future<Output = Option<Answer>> {
        self.cancel();
        let controller = AbortController::new().ok();
        let signal = controller.as_ref().map(AbortController::signal);
        self.0.set_value(controller.map(SendWrapper::new));
        async move {
            let method = if body.is_some() { Method::POST } else { Method::GET };
            let answer = exchange(
                RequestBuilder::new(&path).method(method).abort_signal(signal.as_ref()),
                body,
            )
            .await;
            signal.is_none_or(|signal| !signal.aborted()).then_some(answer)
        }
    }

    pub fn cancel(self) {
        self.0.try_with_value(|controller| {
            controller.iter().for_each(|controller| controller.abort())
        });
    }
}

async fn send(method: Method, path: String, body: Option<String>) -> Answer {
    exchange(RequestBuilder::new(&path).method(method), body).await
}

async fn exchange(request: RequestBuilder, body: Option<String>) -> Answer {
    let request = request.header(CSRF_HEADER, "1");
    let request = match body {
        Some(json) => request.header("content-type", "application/json").body(json),
        None => request.build(),
    };
    let exchange = async {
        let response = request?.send().await?;
        Ok((response.status(), response.text().await?))
    };
    exchange.await.map_err(|error: gloo_net::Error| error.to_string())
}

/// Whether asking again would get the same refusal, and only fill the audit log.
pub fn is_final(problem: &Problem) -> bool {
    !matches!(
        problem.code,
        ProblemCode::Unavailable | ProblemCode::Internal | ProblemCode::OutcomeUnknown
    )
}

pub fn decode<T: DeserializeOwned>(answer: Answer) -> Result<T, Problem> {
    let failed = |cause: String| ProblemCode::Unavailable.because(cause);
    let (status, body) = answer.map_err(|cause| {
        failed(format!("Morag did not answer ({cause}); reload to see where things stand"))
    })?;
    let unexpected =
        |_| failed(format!("the answer (status {status}) was not Morag's; reload the page"));
    match status {
        204 => serde_json::from_str("null").map_err(unexpected),
        200..300 => serde_json::from_str(&body).map_err(unexpected),
        _ => Err(serde_json::from_str(&body).unwrap_or_else(unexpected)),
    }
}
