//! The UI's files, embedded. Their path holds a hash of them all, so browsers
//! may keep them for good.

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;

pub const PATH: &str = concat!("/assets/", env!("MORAG_ASSET_VERSION"));

const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &[u8]); 4] = [
    ("morag.js", JAVASCRIPT, include_bytes!(concat!(env!("OUT_DIR"), "/morag.js"))),
    (
        "morag_bg.wasm",
        "application/wasm",
        include_bytes!(concat!(env!("OUT_DIR"), "/morag_bg.wasm")),
    ),
    (
        "morag.css",
        "text/css; charset=utf-8",
        include_bytes!(concat!(env!("OUT_DIR"), "/morag.css")),
    ),
    ("logo.svg", "image/svg+xml", include_bytes!("../../../../public/logo.svg")),
];

pub fn router() -> Router {
    let unknown = Router::new().route("/assets/{*name}", get(StatusCode::NOT_FOUND));
    FILES.into_iter().fold(unknown, |router, (name, content_type, bytes)| {
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        ];
        router.route(&format!("{PATH}/{name}"), get((headers, bytes)))
    })
}
