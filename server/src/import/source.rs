//! Reading from the other catalog's HTTP API.

use anyhow::{Context, Result, anyhow, bail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::StatusCode;
use serde::de::DeserializeOwned;

use crate::client::http_client;

pub struct Source {
    http: reqwest::Client,
    url: String,
    token: Option<String>,
}

/// One segment of a path.
pub fn escaped(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, ESCAPED).to_string()
}

impl Source {
    pub fn new(url: &str, token: Option<String>) -> Result<Self> {
        Ok(Self { http: http_client(url)?, url: url.trim_end_matches('/').to_owned(), token })
    }

    /// Follows a catalog's `uri` setting, but never takes the token to another host.
    pub fn moved_to(self, uri: &str) -> Self {
        let origin = |url: &str| reqwest::Url::parse(url).ok().map(|url| url.origin());
        if origin(uri) == origin(&self.url) {
            Self { url: uri.trim_end_matches('/').to_owned(), ..self }
        } else {
            self
        }
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, Option<&str>)],
    ) -> Result<T> {
        self.get_if_served(path, query)
            .await?
            .with_context(|| format!("{}{path} does not exist; check the URL", self.url))
    }

    /// `None` if there is no such thing, or the catalog does not offer the call.
    pub async fn get_if_served<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, Option<&str>)],
    ) -> Result<Option<T>> {
        let url = format!("{}{path}", self.url);
        let mut request =
            self.http.get(&url).query(query).timeout(std::time::Duration::from_secs(300));
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let unreadable =
            |error| anyhow!("cannot read {url}: {}", anyhow::Error::from(error).root_cause());
        let response = request.send().await.map_err(unreadable)?;
        let (status, body) = (response.status(), response.bytes().await.map_err(unreadable)?);
        match status {
            StatusCode::OK => serde_json::from_slice(&body)
                .with_context(|| format!("{url} did not answer as expected")),
            StatusCode::NOT_FOUND
            | StatusCode::METHOD_NOT_ALLOWED
            | StatusCode::NOT_ACCEPTABLE
            | StatusCode::NOT_IMPLEMENTED => Ok(None),
            StatusCode::UNAUTHORIZED => bail!("{url} needs a valid token; set MORAG_SOURCE_TOKEN"),
            _ => bail!(
                "{url} answered {status}: {}",
                String::from_utf8_lossy(&body).chars().take(300).collect::<String>()
            ),
        }
    }
}
