//! Temporary keys from `AssumeRole`, narrowed by a session policy.

use std::io;
use std::time::Duration;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings};
use morag_model::{Problem, ProblemCode, Timestamp};
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{S3, S3Settings, bad_setting, origin};
use crate::location::Parts;

const DEFAULT_LIFETIME: Duration = Duration::from_secs(3600);
/// Amazon's bounds.
const LIFETIME_SECONDS: std::ops::RangeInclusive<u64> = 900..=43_200;

/// The folders, in normal form, that keys open. No keys may delete.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    /// Not to list: names would lead a reader of one branch to the files of another.
    pub read: Vec<String>,
    /// To read and list too.
    pub write: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct TemporaryKeys {
    pub access_key_id: String,
    pub secret_access_key: String,
    pub session_token: String,
    pub expiration: Timestamp,
}

pub(super) struct Sts {
    endpoint: Url,
    role_arn: Option<String>,
    /// Whether the settings ask for it. Otherwise the store may well have none.
    pub is_required: bool,
    lifetime: Duration,
    pub http: reqwest::Client,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    assume_role_result: Option<Granted>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Granted {
    credentials: TemporaryKeys,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Refusal {
    message: String,
}

impl Sts {
    /// `None` on Amazon with no role to assume.
    pub fn new(
        settings: &S3Settings,
        s3_endpoint: Option<&Url>,
        region: &str,
    ) -> io::Result<Option<Self>> {
        let lifetime = settings.credential_lifetime.unwrap_or(DEFAULT_LIFETIME);
        if !LIFETIME_SECONDS.contains(&lifetime.as_secs()) {
            return Err(bad_setting("--credential-lifetime must be from 15m to 12h"));
        }
        let endpoint = match (&settings.sts_endpoint, s3_endpoint, &settings.role_arn) {
            (Some(own), ..) => origin(own)?,
            (None, Some(store), _) => store.clone(),
            (None, None, Some(_)) => origin(&format!("https://sts.{region}.amazonaws.com"))?,
            (None, None, None) => return Ok(None),
        };
        let http = reqwest::Client::builder()
            .timeout(Duration::from_secs(20))
            .redirect(reqwest::redirect::Policy::none());
        Ok(Some(Self {
            endpoint,
            role_arn: settings.role_arn.clone(),
            is_required: settings.role_arn.is_some() || settings.sts_endpoint.is_some(),
            lifetime,
            http: http.build().map_err(io::Error::other)?,
        }))
    }
}

impl S3 {
    /// `holder` shows in the store's own log.
    pub async fn vend(&self, reach: &Reach, holder: &str) -> Result<TemporaryKeys, Problem> {
        self.assume_role(reach, holder).await.map_err(|error| {
            tracing::error!(%error, "could not get temporary keys");
            ProblemCode::Unavailable
                .because("the store handed out no temporary keys; the server's log has the cause")
        })
    }

    /// Keys that others get too, with at least half of their life left.
    pub async fn vend_shared(&self, reach: &Reach) -> Result<TemporaryKeys, Problem> {
        let half_life = self.sts.as_ref().map_or(DEFAULT_LIFETIME, |sts| sts.lifetime) / 2;
        if let Some(keys) = self
            .shared_keys
            .get(reach)
            .filter(|keys| keys.expiration > Timestamp::now().after(half_life))
        {
            return Ok(keys);
        }
        let keys = self.vend(reach, "shared").await?;
        self.shared_keys.insert(reach.clone(), keys.clone());
        Ok(keys)
    }

    /// Fails with `NotConnected` if nothing answers.
    pub(super) async fn assume_role(
        &self,
        reach: &Reach,
        holder: &str,
    ) -> io::Result<TemporaryKeys> {
        let sts = self.sts.as_ref().ok_or_else(|| io::Error::other("--s3-role-arn is not set"))?;
        let partition = sts
            .role_arn
            .as_deref()
            .and_then(|arn| arn.split(':').nth(1))
            .filter(|name| name.starts_with("aws"));
        let session_name: String = format!("morag-{holder}")
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
            .chars()
            .take(64)
            .collect();
        let body = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("Action", "AssumeRole"),
                ("Version", "2011-06-15"),
                ("RoleSessionName", &session_name),
            ])
            .append_pair("DurationSeconds", &sts.lifetime.as_secs().to_string())
            .append_pair("Policy", &reach.policy(partition.unwrap_or("aws")).to_string())
            .extend_pairs(sts.role_arn.iter().map(|arn| ("RoleArn", arn)))
            .finish();

        let (keys, form) =
            (self.own_keys().await?, ("content-type", "application/x-www-form-urlencoded"));
        let signable = SignableRequest::new(
            "POST",
            sts.endpoint.as_str(),
            [form].into_iter(),
            SignableBody::Bytes(body.as_bytes()),
        );
        let signature = self.signature(
            "sts",
            keys,
            SigningSettings::default(),
            signable.map_err(io::Error::other)?,
        )?;
        let request = sts.http.post(sts.endpoint.clone()).header(form.0, form.1).body(body);
        let request = signature
            .into_iter()
            .fold(request, |request, (name, value)| request.header(name, value));

        let failed = |cause: &dyn std::fmt::Display| {
            io::Error::other(format!("AssumeRole at {} failed: {cause}", sts.endpoint))
        };
        let response = request
            .send()
            .await
            .map_err(|error| io::Error::new(io::ErrorKind::NotConnected, failed(&error)))?;
        let status = response.status();
        match quick_xml::de::from_str(&response.text().await.map_err(|error| failed(&error))?) {
            Ok(Answer { assume_role_result: Some(granted), .. }) => Ok(granted.credentials),
            Ok(Answer { error: Some(refusal), .. }) => Err(failed(&refusal.message)),
            _ => Err(failed(&format!("its answer ({status}) holds no keys"))),
        }
    }
}

impl From<TemporaryKeys> for Credentials {
    fn from(keys: TemporaryKeys) -> Self {
        Self::new(
            keys.access_key_id,
            keys.secret_access_key,
            Some(keys.session_token),
            None,
            "morag",
        )
    }
}

impl Reach {
    /// A session policy may have 2,048 characters.
    pub fn fits_a_policy(&self) -> bool {
        self.policy("aws-us-gov").to_string().len() <= 2048
    }

    fn policy(&self, partition: &str) -> Value {
        let allow = |actions: &[&str], folders: &[String]| {
            let objects = folders.iter().filter_map(|folder| Parts::of(folder));
            let objects: Vec<_> = objects
                .map(|at| format!("arn:{partition}:s3:::{}/{}/*", at.authority, at.path))
                .collect();
            (!objects.is_empty())
                .then(|| json!({"Effect": "Allow", "Action": actions, "Resource": objects}))
        };
        // Clients list a name to see that it is free.
        let listings = self.write.iter().filter_map(|folder| Parts::of(folder)).map(|at| {
            json!({
                "Effect": "Allow",
                "Action": ["s3:ListBucket"],
                "Resource": [format!("arn:{partition}:s3:::{}", at.authority)],
                "Condition": {"StringLike": {"s3:prefix": [format!("{}/*", at.path)]}},
            })
        });
        let writing = ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"];
        let statements = allow(&["s3:GetObject"], &self.read)
            .into_iter()
            .chain(allow(&writing, &self.write))
            .chain(listings);
        json!({"Version": "2012-10-17", "Statement": statements.collect::<Vec<_>>()})
    }
}
