//! What a request that a client wants signed would do. Only what is known to be harmless passes.

use std::collections::BTreeMap;

use morag_model::{Problem, ProblemCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::Url;
use serde::Deserialize;

use super::S3;
use super::signer::UNPACK_HEADER;
use crate::invalid;
use crate::location::is_plain_name;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Amazon's headers that neither read another object nor give others access, after `x-amz-`.
const HARMLESS_HEADERS: [&str; 14] = [
    "checksum-",
    "content-sha256",
    "decoded-content-length",
    "expected-bucket-owner",
    "meta-",
    "mp-object-size",
    "request-payer",
    "sdk-checksum-algorithm",
    "server-side-encryption",
    "storage-class",
    "tagging",
    "te",
    "trailer",
    "user-agent",
];

const FILE_ENDINGS: [&str; 6] = [".avro", ".json", ".orc", ".parquet", ".puffin", ".stats"];

/// Iceberg's `RemoteSignRequest`.
#[derive(Deserialize)]
pub struct SignRequest {
    method: String,
    uri: String,
    headers: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Read,
    /// Starts, feeds or abandons an upload in parts.
    Upload,
    /// Makes the object appear.
    Create,
}

/// A request about one object. Its URI is built anew, so what is signed is what was checked.
pub struct ObjectRequest {
    /// `s3://bucket/key`.
    pub location: String,
    pub effect: Effect,
    pub(super) method: String,
    pub(super) uri: String,
    /// Amazon's own, in lower case.
    pub(super) headers: BTreeMap<String, String>,
    pub(super) has_if_none_match: bool,
}

fn refuse(what: impl std::fmt::Display) -> Problem {
    ProblemCode::Forbidden.because(format!("Morag does not sign {what}"))
}

impl S3 {
    pub fn examine(&self, request: SignRequest) -> Result<ObjectRequest, Problem> {
        let amazon = [
            format!("https://s3.{}.amazonaws.com", self.region),
            "https://s3.amazonaws.com".to_owned(),
        ];
        match self.public_endpoint() {
            Some(endpoint) => request.examine(&[endpoint.to_owned()]),
            None => request.examine(&amazon),
        }
    }
}

impl SignRequest {
    fn examine(self, endpoints: &[String]) -> Result<ObjectRequest, Problem> {
        let url: Url =
            self.uri.parse().map_err(|error| invalid(format!("the uri is not valid: {error}")))?;
        let origin = url.origin().ascii_serialization();
        let path = percent_decode_str(url.path())
            .decode_utf8()
            .map_err(|_| invalid("the uri is not UTF-8"))?;
        let bucket_in_host = |endpoint: &String| {
            let (scheme, host) = endpoint.split_once("://")?;
            origin.strip_prefix(scheme)?.strip_prefix("://")?.strip_suffix(host)?.strip_suffix('.')
        };
        let bucket_and_key = match endpoints.iter().find_map(bucket_in_host) {
            Some(bucket) => format!("{bucket}{path}"),
            None if endpoints.contains(&origin) => {
                path.strip_prefix('/').unwrap_or_default().to_owned()
            }
            None => return Err(refuse(format!("requests to {origin}, only to {}", endpoints[0]))),
        };
        let (bucket, key) = bucket_and_key.split_once('/').unwrap_or((&bucket_and_key, ""));

        let query: BTreeMap<_, _> = url.query_pairs().filter(|(name, _)| name != "x-id").collect();
        let names: Vec<&str> = query.keys().map(AsRef::as_ref).collect();
        let (key, effect) = match (self.method.as_str(), key, names.as_slice()) {
            ("GET", "", _) => {
                (listed_file(&names, query.get("prefix").map(AsRef::as_ref))?, Effect::Read)
            }
            ("GET" | "HEAD", _, [] | ["partNumber"]) => (key, Effect::Read),
            ("PUT", _, []) | ("POST", _, ["uploadId"]) => (key, Effect::Create),
            ("POST", _, ["uploads"])
            | ("PUT", _, ["partNumber", "uploadId"])
            | ("DELETE", _, ["uploadId"]) => (key, Effect::Upload),
            ("DELETE", ..) | ("POST", _, ["delete"]) => {
                return Err(refuse("deletions: other branches and commits may use the files"));
            }
            (method, ..) => {
                return Err(refuse(format!("{method:?} with the parameters {names:?}")));
            }
        };
        if key.len() > 1024 || !key.split('/').chain([bucket]).all(is_plain_name) {
            return Err(refuse(format!(
                "requests for {bucket_and_key:?}, which is not a plain path to a file"
            )));
        }

        let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
        let path: Vec<_> = path.split('/').map(escaped).collect();
        let pairs: Vec<_> = query
            .iter()
            .map(|(name, value)| format!("{}={}", escaped(name), escaped(value)))
            .collect();
        Ok(ObjectRequest {
            location: format!("s3://{bucket}/{key}"),
            effect,
            uri: format!(
                "{origin}{}{}{}",
                path.join("/"),
                if pairs.is_empty() { "" } else { "?" },
                pairs.join("&")
            ),
            headers: self.amazon_headers()?,
            has_if_none_match: self
                .headers
                .keys()
                .any(|name| name.eq_ignore_ascii_case("if-none-match")),
            method: self.method,
        })
    }

    fn amazon_headers(&self) -> Result<BTreeMap<String, String>, Problem> {
        let mut headers = BTreeMap::new();
        for (name, values) in &self.headers {
            let (name, value) = (name.to_ascii_lowercase(), values.join(","));
            let Some(kind) = name.strip_prefix("x-amz-") else { continue };
            let is_harmless = HARMLESS_HEADERS.iter().any(|known| kind.starts_with(known))
                || kind == "acl"
                    && matches!(value.as_str(), "private" | "bucket-owner-full-control");
            if !is_harmless
                || name == UNPACK_HEADER
                || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
                || !value.bytes().all(|byte| (b' '..=b'~').contains(&byte))
            {
                return Err(refuse(format!("requests with that header {name:?}")));
            }
            headers.insert(name, value);
        }
        Ok(headers)
    }
}

/// s3fs lists a file's name to see that it is no folder. A folder's listing
/// would lead a reader of one branch to the files of another.
fn listed_file<'a>(parameters: &[&str], prefix: Option<&'a str>) -> Result<&'a str, Problem> {
    let is_listing = parameters.iter().all(|name| {
        ["delimiter", "encoding-type", "list-type", "max-keys", "prefix"].contains(name)
    });
    let name = prefix.and_then(|prefix| prefix.strip_suffix('/')).filter(|_| is_listing);
    name.filter(|name| FILE_ENDINGS.iter().any(|ending| name.ends_with(ending)))
        .ok_or_else(|| refuse("listings, or other requests about a bucket"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn examine(line: &str, headers: &[(&str, &str)]) -> Result<ObjectRequest, Problem> {
        let (method, uri) = line.split_once(' ').unwrap();
        let headers = headers
            .iter()
            .map(|(name, value)| (name.to_string(), vec![value.to_string()]))
            .collect();
        SignRequest { method: method.into(), uri: uri.into(), headers }
            .examine(&["https://store.test".into()])
    }

    #[test]
    fn knows_what_each_request_of_an_engine_does() {
        for (line, location, effect) in [
            (
                "GET https://store.test/b/t/a%3Db%252F+*.parquet",
                "s3://b/t/a=b%2F+*.parquet",
                Effect::Read,
            ),
            ("HEAD https://b.store.test:443/t/f?x-id=HeadObject", "s3://b/t/f", Effect::Read),
            (
                "GET https://store.test/b?list-type=2&prefix=t%2Ff.avro%2F",
                "s3://b/t/f.avro",
                Effect::Read,
            ),
            ("PUT https://store.test/b/t/../u/f", "s3://b/u/f", Effect::Create),
            ("POST https://store.test/b/t/f?uploads", "s3://b/t/f", Effect::Upload),
            ("PUT https://store.test/b/t/f?uploadId=u&partNumber=1", "s3://b/t/f", Effect::Upload),
            ("POST https://store.test/b/t/f?uploadId=u", "s3://b/t/f", Effect::Create),
        ] {
            let request = examine(line, &[]).unwrap();
            assert_eq!((request.location.as_str(), request.effect), (location, effect), "{line}");
            let again = examine(&format!("{} {}", request.method, request.uri), &[]).unwrap();
            assert_eq!((again.location, again.uri), (request.location, request.uri));
        }
    }

    #[test]
    fn refuses_all_else() {
        for line in [
            "DELETE https://store.test/b/t/f",
            "POST https://store.test/b?delete",
            "PUT https://store.test/b/t/f?acl",
            "PUT https://store.test/b/t/f?uploadId=u",
            "PUT https://store.test/b",
            "GET https://store.test/",
            "GET https://store.test/b?list-type=2&prefix=t/",
            "GET https://store.test/b?policy&prefix=t/f.avro/",
            "GET https://store.test/b/t/f?versionId=1",
            "GET https://store.test/b/t%2F..%2Fu/f",
            "GET https://store.test/b/t//f",
            "GET https://store.test/b/t/%5C",
            "GET http://store.test/b/t/f",
            "GET https://store.test.example/b/t/f",
            "GET nonsense",
        ] {
            assert!(examine(line, &[]).is_err(), "{line}");
        }
        for header in [
            ("X-Amz-Copy-Source", "b/u/f"),
            ("x-amz-acl", "public-read"),
            ("X-Amz-Meta-Snowball-Auto-Extract", "true"),
            ("x-amz-meta-a", "\n"),
            ("x-amz-meta-é", "a"),
        ] {
            assert!(examine("PUT https://store.test/b/t/f", &[header]).is_err(), "{header:?}");
        }
    }
}
