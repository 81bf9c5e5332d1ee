//! A request's query, headers and body.

use std::io::Read;

use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use morag_model::{Key, ProblemCode};
use serde::de::DeserializeOwned;

use super::Result;
use super::error::{NessieError, bad_request};
use super::wire;
use crate::http::MAX_BODY_BYTES;

pub struct Call {
    parts: Parts,
    query: Vec<(String, String)>,
    /// Gunzipped.
    body: Vec<u8>,
}

/// What a listing's caller has asked for.
pub struct Paging<'a> {
    pub limit: usize,
    pub token: Option<&'a str>,
}

impl Call {
    pub async fn read(request: Request) -> Result<Self> {
        let too_large = || bad_request("the request body is incomplete, or larger than 16 MiB");
        let (parts, body) = request.into_parts();
        let mut body = Vec::from(to_bytes(body, MAX_BODY_BYTES).await.map_err(|_| too_large())?);
        match parts.headers.get(header::CONTENT_ENCODING).map(|encoding| encoding.as_bytes()) {
            _ if body.is_empty() => {}
            None | Some(b"identity") => {}
            Some(b"gzip") => {
                let zipped = std::mem::take(&mut body);
                let mut unzipped =
                    flate2::read::GzDecoder::new(&*zipped).take(MAX_BODY_BYTES as u64 + 1);
                unzipped
                    .read_to_end(&mut body)
                    .map_err(|error| bad_request(format!("the body is not gzip: {error}")))?;
            }
            Some(_) => {
                return Err(NessieError::unsupported_media_type(
                    "the only content encoding is gzip",
                ));
            }
        }
        if body.len() > MAX_BODY_BYTES {
            return Err(too_large());
        }
        let query = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes())
            .into_owned()
            .collect();
        Ok(Self { parts, query, body })
    }

    /// A HEAD is answered as a GET.
    pub fn method(&self) -> &str {
        if self.parts.method == "HEAD" { "GET" } else { self.parts.method.as_str() }
    }

    pub fn headers(&self) -> &HeaderMap {
        &self.parts.headers
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.query
            .iter()
            .filter(move |(known, value)| known == name && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn key(&self, name: &str) -> Result<Option<Key>> {
        Ok(self.get(name).map(wire::parse_key_path).transpose()?)
    }

    pub fn keys(&self, name: &str) -> Result<Vec<Key>> {
        self.all(name).map(|path| Ok(wire::parse_key_path(path)?)).collect()
    }

    /// `None` for zero and below too, which Nessie takes to mean "not set".
    pub fn count(&self, name: &str) -> Result<Option<usize>> {
        let number = self.get(name).map(str::parse::<i64>).transpose();
        let number = number.map_err(|_| bad_request(format!("{name} must be a whole number")))?;
        Ok(number.and_then(|number| usize::try_from(number).ok()).filter(|&number| number > 0))
    }

    pub fn fetches_all(&self) -> Result<bool> {
        match self.get("fetch").map(str::to_ascii_uppercase).as_deref() {
            None | Some("MINIMAL") => Ok(false),
            Some("ALL") => Ok(true),
            Some(_) => Err(bad_request("fetch must be MINIMAL or ALL")),
        }
    }

    /// With no limit a listing is whole, since some clients read only one page.
    pub fn paging(&self, limit: &str, token: &str) -> Result<Paging<'_>> {
        Ok(Paging { limit: self.count(limit)?.unwrap_or(usize::MAX), token: self.get(token) })
    }

    pub fn has_body(&self) -> bool {
        !self.body.is_empty()
    }

    pub fn optional_json<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let media_type =
            self.parts.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        if !self.has_body() {
            return Ok(None);
        } else if !media_type.is_some_and(|media_type| {
            media_type.to_ascii_lowercase().starts_with("application/json")
        }) {
            return Err(NessieError::unsupported_media_type("the body must be application/json"));
        }
        serde_json::from_slice(&self.body)
            .map_err(|error| bad_request(format!("the request body is not valid: {error}")))
    }

    pub fn json<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        self.optional_json()?.ok_or_else(|| bad_request(format!("body.{what}: must not be null")))
    }

    pub fn unsupported(&self) -> NessieError {
        ProblemCode::NoSuchRoute
            .because(format!("Nessie's API has no {} {}", self.parts.method, self.parts.uri.path()))
            .into()
    }
}
