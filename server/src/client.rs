//! A client of `/morag/v1`, for the command line and the demo.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use morag_model::{Problem, RepoName};
use reqwest::header::HeaderValue;
use reqwest::{Method, RequestBuilder, Response, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Client {
    http: reqwest::Client,
    /// With no trailing slash.
    url: String,
    token: Option<String>,
    repo: RepoName,
}

pub fn http_client(url: &str) -> Result<reqwest::Client> {
    let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let parsed =
        parsed.with_context(|| format!("{url:?} is not a URL like http://127.0.0.1:19120"))?;
    let http = reqwest::Client::builder()
        .user_agent(concat!("morag/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        // Following one would turn a POST into a GET, and hide the wrong URL.
        .redirect(reqwest::redirect::Policy::none());
    let host = parsed.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local =
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    Ok(if is_local { http.no_proxy() } else { http }.build()?)
}

impl Client {
    pub fn new(url: &str, token: Option<&str>, repo: RepoName) -> Result<Self> {
        let token = token.map(str::trim).filter(|token| !token.is_empty());
        ensure!(
            token.is_none_or(|token| HeaderValue::from_str(token).is_ok()),
            "the token holds characters that no token has"
        );
        Ok(Self {
            http: http_client(url)?,
            url: url.trim_end_matches('/').to_owned(),
            token: token.map(str::to_owned),
            repo,
        })
    }

    pub fn http(&self) -> &reqwest::Client {
        &self.http
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn repo(&self) -> &RepoName {
        &self.repo
    }

    /// `path` follows `/morag/v1`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}/morag/v1{path}", self.url));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    /// `path` follows the repository's own, here and below.
    pub async fn get<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Result<T> {
        self.fetch(self.in_repo(Method::GET, path).query(query)).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.fetch(self.in_repo(Method::POST, path).json(body)).await
    }

    /// A POST whose answer has no body.
    pub async fn submit(&self, path: &str, body: &impl Serialize) -> Result<()> {
        self.send(self.in_repo(Method::POST, path).json(body)).await.map(drop)
    }

    pub async fn delete(&self, path: &str, query: &impl Serialize) -> Result<Response> {
        self.send(self.in_repo(Method::DELETE, path).query(query)).await
    }

    pub async fn fetch<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.send(request)
            .await?
            .json()
            .await
            .with_context(|| format!("{} did not answer as Morag does", self.url))
    }

    fn in_repo(&self, method: Method, path: &str) -> RequestBuilder {
        self.request(method, &format!("/repos/{}{path}", self.repo))
    }

    /// A refusal comes back as the server's `Problem`.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            let what = if error.is_connect() {
                "cannot reach Morag at"
            } else {
                "the request may have taken effect, but no answer came from"
            };
            anyhow!("{what} {}: {}", self.url, anyhow::Error::from(error).root_cause())
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        match response.json::<Problem>().await {
            Ok(problem) => Err(problem.into()),
            Err(_) => {
                Err(anyhow!("{} answered {status}, not as Morag does; check the URL", self.url))
            }
        }
    }
}
