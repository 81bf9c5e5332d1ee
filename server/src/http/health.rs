//! Probes for an orchestrator. They need no token and reveal nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use morag_catalog::Catalog;

pub fn router(catalog: Catalog, started: Arc<AtomicBool>) -> Router {
    let ready = async move || {
        if !started.load(Ordering::Acquire) {
            (StatusCode::SERVICE_UNAVAILABLE, "starting\n")
        } else if catalog.check_ready().await.is_err() {
            (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n")
        } else {
            (StatusCode::OK, "ready\n")
        }
    };
    Router::new().route("/health/live", get(async || "live\n")).route("/health/ready", get(ready))
}
