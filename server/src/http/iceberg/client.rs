//! What a request's headers say about the client that sent it.

use axum::http::{HeaderMap, header};
use morag_catalog::{Credential, Writer};

use crate::http::credentials;

/// Java refreshes a table's metadata but not its keys, so it must be shown the same private
/// folder each time. It is given its own token back for that table, with this and the writer.
const WRITER_MARK: &str = "~writer-";

pub const SPARE_WRITER_COOKIE: &str = "morag_spare_writer";

pub struct Client {
    /// Without a writer.
    pub token: Option<String>,
    pub name: Option<String>,
    /// Apache's Java library, which Spark, Flink and Trino use.
    pub is_java: bool,
    /// Set if it is following up on a table for which it holds keys.
    pub writer: Option<Writer>,
    pub spare_writer: Option<Writer>,
    pub known_etags: Vec<String>,
    delegation: Option<Vec<String>>,
}

pub fn token_with_writer(token: &str, writer: &Writer) -> String {
    format!("{token}{WRITER_MARK}{writer}")
}

pub fn split_token(token: &str) -> (&str, Option<Writer>) {
    let marked = token
        .rsplit_once(WRITER_MARK)
        .and_then(|(token, writer)| Some((token, Some(writer.parse().ok()?))));
    marked.unwrap_or((token, None))
}

impl Client {
    pub fn of(headers: &HeaderMap) -> Self {
        let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let list = |name: &str| {
            text(name).map(|items| items.split(',').map(|item| item.trim().to_owned()).collect())
        };
        let (token, writer) = match credentials::bearer(headers) {
            Some(Credential::Bearer(sent)) => Some(split_token(sent)).unzip(),
            _ => (None, None),
        };
        // Its `User-Agent` names only its HTTP library.
        let java_version =
            text("x-client-version").filter(|version| version.starts_with("Apache Iceberg"));
        Self {
            token: token.map(str::to_owned),
            name: java_version.or(text(header::USER_AGENT.as_str())).map(str::to_owned),
            is_java: java_version.is_some(),
            writer: writer.flatten(),
            spare_writer: credentials::cookie(headers, SPARE_WRITER_COOKIE)
                .and_then(|writer| writer.parse().ok()),
            known_etags: list(header::IF_NONE_MATCH.as_str()).unwrap_or_default(),
            delegation: list("x-iceberg-access-delegation"),
        }
    }

    /// Java writes a space in a path as `+`, and escapes a plus. Others leave a plus as it is.
    pub fn unambiguous(&self, path: &str) -> String {
        path.replace('+', if self.is_java { "%20" } else { "%2B" })
    }

    pub fn asks_for_keys(&self) -> bool {
        self.asks_for("vended-credentials")
    }

    /// Java can always sign remotely, and asks for nothing unless it is told to.
    pub fn takes_signing(&self) -> bool {
        self.asks_for("remote-signing")
            || self.is_java && (self.delegation.is_none() || self.asks_for_keys())
    }

    fn asks_for(&self, way: &str) -> bool {
        self.delegation.iter().flatten().any(|asked| asked == way)
    }
}
