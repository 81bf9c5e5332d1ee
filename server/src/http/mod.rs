//! Every route. Each protocol has a folder, and holds no rule of its own.

mod credentials;
mod denials;
mod health;
mod iceberg;
pub mod morag;
pub mod nessie;
mod ui;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json, Router};
use morag_catalog::Catalog;
use morag_model::{Problem, ProblemCode};
use serde::Serialize;
use tokio::sync::watch;
use tower_http::set_header::SetResponseHeaderLayer;

pub use ui::CALLBACK_PATH;

const MAX_BODY_BYTES: usize = 16 << 20;

/// `started` holds back `/health/ready` until start-up is complete.
pub fn router(catalog: Catalog, started: Arc<AtomicBool>, is_https: bool) -> Router {
    let audited = |routes: Router<Catalog>| {
        routes
            .with_state(catalog.clone())
            .layer(middleware::from_fn_with_state(catalog.clone(), denials::record))
    };
    let api = audited(morag::router());
    let default_header =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    let routes = ui::router(catalog.clone(), api.clone())
        .merge(api)
        .merge(audited(iceberg::router()))
        .merge(audited(nessie::router()))
        .merge(health::router(catalog.clone(), started))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn(run_to_completion))
        .layer(default_header(header::CACHE_CONTROL, "no-store"))
        .layer(default_header(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        // Pages bring their own.
        .layer(default_header(
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; frame-ancestors 'none'",
        ));
    if is_https {
        routes.layer(middleware::map_response(credentials::mark_cookies_secure))
    } else {
        routes
    }
}

/// Lets a request that only reads stop when its client has gone.
#[derive(Clone)]
pub struct Hangup(watch::Receiver<()>);

impl Hangup {
    /// A request that a page makes within the server has none.
    async fn of(request: Option<Extension<Self>>) {
        match request {
            Some(Extension(Self(mut watcher))) => drop(watcher.changed().await),
            None => std::future::pending().await,
        }
    }
}

/// Gives each request a task of its own, so that a client who hangs up cannot
/// cancel a write halfway, and a fault still gets an answer.
async fn run_to_completion(mut request: Request, next: Next) -> Response {
    let (_while_connected, watcher) = watch::channel(());
    request.extensions_mut().insert(Hangup(watcher));
    let is_iceberg = request.uri().path().split('/').any(|segment| segment == "iceberg");
    tokio::spawn(next.run(request)).await.unwrap_or_else(|_| {
        let cause = "Morag failed while handling the request, which may have taken effect";
        let problem = ProblemCode::OutcomeUnknown.because(cause);
        if is_iceberg {
            iceberg::IcebergError::from(problem).into_response()
        } else {
            morag::ApiError(problem).into_response()
        }
    })
}

/// The status for a problem, in every protocol, around that protocol's body.
fn problem_response<T: Serialize>(
    problem: &Problem,
    body: impl FnOnce(StatusCode) -> T,
) -> Response {
    let status = match problem.code {
        ProblemCode::Invalid => StatusCode::BAD_REQUEST,
        ProblemCode::Unauthenticated => StatusCode::UNAUTHORIZED,
        ProblemCode::Forbidden => StatusCode::FORBIDDEN,
        ProblemCode::NoSuchRepository
        | ProblemCode::NoSuchRef
        | ProblemCode::NoSuchCommit
        | ProblemCode::NoSuchNamespace
        | ProblemCode::NoSuchTable
        | ProblemCode::NoSuchView
        | ProblemCode::NoSuchToken
        | ProblemCode::NoSuchAccount
        | ProblemCode::NoSuchGroup
        | ProblemCode::NoSuchRule
        | ProblemCode::NoSuchRoute => StatusCode::NOT_FOUND,
        ProblemCode::AlreadyExists
        | ProblemCode::NamespaceNotEmpty
        | ProblemCode::Conflict
        | ProblemCode::RefMoved => StatusCode::CONFLICT,
        ProblemCode::TooManyRequests => StatusCode::TOO_MANY_REQUESTS,
        ProblemCode::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        // A 409 would invite an engine to delete files that may have been committed.
        ProblemCode::OutcomeUnknown | ProblemCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
    };
    if status == StatusCode::INTERNAL_SERVER_ERROR {
        tracing::error!("{problem}");
    }
    let challenge =
        (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
    let pause = (status == StatusCode::TOO_MANY_REQUESTS).then_some([(header::RETRY_AFTER, "60")]);
    let denial = (status == StatusCode::FORBIDDEN)
        .then(|| Extension(denials::Denial(problem.message.clone())));
    (status, challenge, pause, denial, Json(body(status))).into_response()
}

/// Splitting first keeps an escaped slash inside its name.
fn decoded_segments(path: &str) -> Result<Vec<String>, Problem> {
    let decode =
        |segment| percent_encoding::percent_decode_str(segment).decode_utf8().map(String::from);
    let segments: Result<_, _> =
        path.split('/').filter(|segment| !segment.is_empty()).map(decode).collect();
    segments.map_err(|_| ProblemCode::Invalid.because("the path is not UTF-8"))
}

fn bad_json(rejection: JsonRejection) -> Problem {
    match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => ProblemCode::Invalid
            .because("the request body is larger than 16 MiB, or for an import 512 MiB"),
        _ => ProblemCode::Invalid.because(rejection.body_text()),
    }
}
