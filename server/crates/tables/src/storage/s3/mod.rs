//! S3 and its compatibles, and the two ways to let a client at them: temporary keys and signatures.

mod probe;
mod request;
mod signer;
mod sts;

use std::io;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey, AwsCredentialProvider};
use quick_cache::sync::Cache;
use reqwest::Url;
use tokio::sync::OnceCell;

pub use request::{Effect, ObjectRequest, SignRequest};
pub use signer::SignedRequest;
pub use sts::{Reach, TemporaryKeys};

/// What is left out comes from the `AWS_*` variables.
#[derive(Clone, Default)]
pub struct S3Settings {
    pub endpoint: Option<String>,
    /// Where engines reach the store, if not where Morag does.
    pub public_endpoint: Option<String>,
    pub region: Option<String>,
    pub role_arn: Option<String>,
    pub sts_endpoint: Option<String>,
    pub credential_lifetime: Option<Duration>,
    /// Clients then get signatures only.
    pub no_vending: bool,
}

pub struct S3 {
    builder: AmazonS3Builder,
    own_keys: AwsCredentialProvider,
    region: String,
    /// `None` for Amazon's own.
    endpoint: Option<Url>,
    public_endpoint: Option<Url>,
    sts: Option<sts::Sts>,
    has_sts: OnceCell<bool>,
    vends_to_clients: bool,
    shared_keys: Cache<Reach, TemporaryKeys>,
}

fn bad_setting(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, cause.into())
}

impl S3 {
    pub(super) fn new(settings: &S3Settings, first_bucket: &str) -> io::Result<Self> {
        use AmazonS3ConfigKey::{
            AccessKeyId, ContainerCredentialsFullUri, ContainerCredentialsRelativeUri, Endpoint,
            Region, S3Endpoint, WebIdentityTokenFile,
        };
        let mut builder = AmazonS3Builder::from_env().with_retry(super::retries());
        let from_env = |key| builder.get_config_value(&key);
        let key_sources = [
            AccessKeyId,
            WebIdentityTokenFile,
            ContainerCredentialsRelativeUri,
            ContainerCredentialsFullUri,
        ];
        if key_sources.into_iter().all(|key| from_env(key).is_none())
            && std::env::var("AWS_EC2_METADATA_DISABLED")
                .is_ok_and(|value| value.eq_ignore_ascii_case("true"))
        {
            return Err(bad_setting(
                "there are no keys for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        }
        let region = settings
            .region
            .clone()
            .or_else(|| from_env(Region))
            .unwrap_or_else(|| "us-east-1".to_owned());
        if region.is_empty()
            || !region.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        {
            return Err(bad_setting(format!("{region:?} is not the name of a region")));
        }
        let endpoint = settings
            .endpoint
            .clone()
            .or_else(|| from_env(S3Endpoint))
            .or_else(|| from_env(Endpoint));
        let endpoint = endpoint.as_deref().map(origin).transpose()?;
        if let Some(endpoint) = &endpoint {
            builder = builder
                .with_config(S3Endpoint, endpoint.as_str())
                .with_allow_http(endpoint.scheme() == "http");
        }
        let builder = builder.with_region(&region);
        Ok(Self {
            own_keys: builder.clone().with_bucket_name(first_bucket).build()?.credentials().clone(),
            sts: sts::Sts::new(settings, endpoint.as_ref(), &region)?,
            public_endpoint: settings
                .public_endpoint
                .as_deref()
                .map(origin)
                .transpose()?
                .or(endpoint.clone()),
            endpoint,
            has_sts: OnceCell::new(),
            vends_to_clients: !settings.no_vending,
            shared_keys: Cache::new(4096),
            builder,
            region,
        })
    }

    pub(super) fn bucket(&self, name: &str) -> io::Result<AmazonS3> {
        Ok(self
            .builder
            .clone()
            .with_credentials(self.own_keys.clone())
            .with_bucket_name(name)
            .build()?)
    }

    pub fn region(&self) -> &str {
        &self.region
    }

    /// Where engines reach the store, unless it is Amazon's.
    pub fn public_endpoint(&self) -> Option<&str> {
        self.public_endpoint.as_ref().map(|url| url.as_str().trim_end_matches('/'))
    }

    pub fn can_vend(&self) -> bool {
        self.vends_to_clients && self.has_sts()
    }

    fn has_sts(&self) -> bool {
        self.has_sts.get() == Some(&true)
    }

    async fn own_keys(&self) -> io::Result<Credentials> {
        let keys = self.own_keys.get_credential().await?;
        Ok(Credentials::new(&keys.key_id, &keys.secret_key, keys.token.clone(), None, "morag"))
    }

    /// The headers that carry a version 4 signature.
    fn signature(
        &self,
        service: &str,
        keys: Credentials,
        settings: SigningSettings,
        request: SignableRequest,
    ) -> io::Result<Vec<(String, String)>> {
        let identity = keys.into();
        let params =
            SigningParams::builder().identity(&identity).region(&self.region).name(service);
        let params =
            params.time(SystemTime::now()).settings(settings).build().map_err(io::Error::other)?;
        let (instructions, _) =
            sign(request, &params.into()).map_err(io::Error::other)?.into_parts();
        Ok(instructions
            .headers()
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect())
    }
}

fn origin(text: &str) -> io::Result<Url> {
    let is_bare = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.as_str() == format!("{}/", url.origin().ascii_serialization())
    };
    // The text may hold a password, so the error does not repeat it.
    text.parse().ok().filter(is_bare).ok_or_else(|| {
        bad_setting("an S3 or STS endpoint must be like https://host:port, with no path or user")
    })
}
