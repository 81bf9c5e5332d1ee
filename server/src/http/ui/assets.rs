//! The UI's files, embedded and already compressed. Their path holds a hash of them all, so
//! browsers may keep them for good.

use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;

pub const PATH: &str = concat!("/assets/", env!("MORAG_ASSET_VERSION"));

#[derive(Clone, Copy)]
struct Asset {
    name: &'static str,
    content_type: &'static str,
    bytes: &'static [u8],
    /// By encoding, the best first. An empty one was not made.
    compressed: &'static [(&'static str, &'static [u8])],
}

macro_rules! built {
    ($name:literal, $content_type:literal) => {
        Asset {
            name: $name,
            content_type: $content_type,
            bytes: include_bytes!(concat!(env!("OUT_DIR"), "/", $name)),
            compressed: &[
                ("br", include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".br"))),
                ("gzip", include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".gz"))),
            ],
        }
    };
}

static ASSETS: [Asset; 4] = [
    built!("morag.js", "text/javascript; charset=utf-8"),
    built!("morag_bg.wasm", "application/wasm"),
    built!("morag.css", "text/css; charset=utf-8"),
    Asset {
        name: "logo.svg",
        content_type: "image/svg+xml",
        bytes: include_bytes!("../../../../public/logo.svg"),
        compressed: &[],
    },
];

pub fn router() -> Router {
    let unknown = Router::new().route("/assets/{*name}", get(StatusCode::NOT_FOUND));
    ASSETS.into_iter().fold(unknown, |router, asset| {
        let serve = async move |request: HeaderMap| asset.serve(&request);
        router.route(&format!("{PATH}/{}", asset.name), get(serve))
    })
}

impl Asset {
    fn serve(self, request: &HeaderMap) -> impl IntoResponse + use<> {
        let headers = [
            (header::CONTENT_TYPE, self.content_type),
            (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
            (header::VARY, "accept-encoding"),
        ];
        let mut forms = self.compressed.iter();
        let chosen =
            forms.find(|(encoding, bytes)| !bytes.is_empty() && accepts(request, encoding));
        let encoding = chosen.map(|&(encoding, _)| [(header::CONTENT_ENCODING, encoding)]);
        (headers, encoding, chosen.map_or(self.bytes, |(_, bytes)| bytes))
    }
}

fn accepts(request: &HeaderMap, encoding: &str) -> bool {
    let lines =
        request.get_all(header::ACCEPT_ENCODING).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|offer| {
        let (name, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
        let weight = weight.split('=').nth(1).and_then(|number| number.trim().parse::<f32>().ok());
        name.trim().eq_ignore_ascii_case(encoding) && weight > Some(0.0)
    })
}
