//! Signing a request on a client's behalf.

use std::collections::BTreeMap;

use aws_sigv4::http_request::{
    PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, UriPathNormalizationMode,
};
use morag_model::{Problem, ProblemCode};
use serde::Serialize;

use super::{Effect, ObjectRequest, Reach, S3};

const PAYLOAD_HASH: &str = "x-amz-content-sha256";

/// Makes MinIO unpack an upload to the names in it. Once it is signed as false, no one can add it.
pub(super) const UNPACK_HEADER: &str = "x-amz-meta-snowball-auto-extract";

/// Iceberg's `RemoteSignResult`.
#[derive(Serialize)]
pub struct SignedRequest {
    uri: String,
    /// Only those to add: PyIceberg would send the others twice.
    headers: BTreeMap<String, [String; 1]>,
}

impl S3 {
    /// The caller must have checked that the client may do this in `folder`.
    pub async fn sign(
        &self,
        request: ObjectRequest,
        folder: &str,
    ) -> Result<SignedRequest, Problem> {
        let failed = |error: &dyn std::fmt::Display| {
            tracing::error!(%error, "could not sign a request");
            ProblemCode::Unavailable
                .because("the request could not be signed; the server's log has the cause")
        };
        // Some stores obey headers that were added after signing, such as one that
        // copies from elsewhere. Keys that open only this folder make that harmless.
        let reach = Reach { read: Vec::new(), write: vec![folder.to_owned()] };
        let keys = if self.has_sts() {
            self.vend_shared(&reach).await?.into()
        } else {
            self.own_keys().await.map_err(|error| failed(&error))?
        };

        let ObjectRequest { method, uri, mut headers, .. } = request;
        let mut added = Vec::new();
        if !headers.contains_key(PAYLOAD_HASH) {
            added.push((PAYLOAD_HASH.to_owned(), "UNSIGNED-PAYLOAD".to_owned()));
        }
        // The store then refuses a second use of the signature, too.
        if request.effect == Effect::Create {
            let only_if_absent = ("if-none-match".to_owned(), "*".to_owned());
            added.extend((!request.has_if_none_match).then(|| only_if_absent.clone()));
            headers.extend([only_if_absent]);
        }
        if request.effect == Effect::Create && method == "PUT" && self.endpoint.is_some() {
            added.push((UNPACK_HEADER.to_owned(), "false".to_owned()));
        }
        headers.extend(added.clone());

        let settings = object_signing();
        let pairs = headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let signable = SignableRequest::new(
            &method,
            uri.as_str(),
            pairs,
            SignableBody::Precomputed(headers[PAYLOAD_HASH].clone()),
        );
        let signable = signable
            .map_err(|error| crate::invalid(format!("the request cannot be signed: {error}")))?;
        added.extend(
            self.signature("s3", keys, settings, signable).map_err(|error| failed(&error))?,
        );
        Ok(SignedRequest {
            uri,
            headers: added.into_iter().map(|(name, value)| (name, [value])).collect(),
        })
    }
}

/// S3, unlike Amazon's other services, signs a path as it is.
pub(super) fn object_signing() -> SigningSettings {
    let mut settings = SigningSettings::default();
    settings.percent_encoding_mode = PercentEncodingMode::Single;
    settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    settings
}
