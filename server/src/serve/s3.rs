//! The settings for S3.

use anyhow::{Context, Result};
use clap::Args;
use morag_tables::S3Settings;

use super::config::File;

#[derive(Args)]
pub struct S3Args {
    /// The address of an S3-compatible store [default: AWS_ENDPOINT_URL, or Amazon's]
    #[arg(long, env = "MORAG_S3_ENDPOINT", value_name = "URL")]
    s3_endpoint: Option<String>,
    /// Where engines reach that store, if not at the same address
    #[arg(long, env = "MORAG_S3_PUBLIC_ENDPOINT", value_name = "URL")]
    s3_public_endpoint: Option<String>,
    /// [default: AWS_REGION, or us-east-1]
    #[arg(long, env = "MORAG_S3_REGION", value_name = "REGION")]
    s3_region: Option<String>,
    /// The role to assume for vended credentials; Amazon needs one, MinIO none
    #[arg(long, env = "MORAG_S3_ROLE_ARN", value_name = "ARN")]
    s3_role_arn: Option<String>,
    /// Where to assume it [default: the store's endpoint, or the region's STS]
    #[arg(long, env = "MORAG_STS_ENDPOINT", value_name = "URL")]
    sts_endpoint: Option<String>,
    /// How long vended credentials work, from 15m to 12h [default: 1h]
    #[arg(long, env = "MORAG_CREDENTIAL_LIFETIME", value_name = "DURATION")]
    credential_lifetime: Option<String>,
    /// Hand clients no keys, only signatures
    #[arg(long, env = "MORAG_NO_VENDING")]
    no_vending: bool,
}

impl S3Args {
    pub fn over(self, file: &File) -> Result<S3Settings> {
        let lifetime = self.credential_lifetime.or(file.credential_lifetime.clone());
        let lifetime = lifetime.as_deref().map(humantime::parse_duration).transpose();
        Ok(S3Settings {
            endpoint: self.s3_endpoint.or(file.s3_endpoint.clone()),
            public_endpoint: self.s3_public_endpoint.or(file.s3_public_endpoint.clone()),
            no_vending: self.no_vending || file.no_vending,
            region: self.s3_region.or(file.s3_region.clone()),
            role_arn: self.s3_role_arn.or(file.s3_role_arn.clone()),
            sts_endpoint: self.sts_endpoint.or(file.sts_endpoint.clone()),
            credential_lifetime: lifetime
                .context("--credential-lifetime is not a duration such as 30m")?,
        })
    }
}
