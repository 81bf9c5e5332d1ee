//! Finding out, once, whether the store hands out keys, and whether it holds them to their policy.

use std::io;

use aws_sigv4::http_request::{PayloadChecksumKind, SignableBody, SignableRequest};
use object_store::ObjectStoreExt;
use object_store::path::Path;

use super::signer::{UNPACK_HEADER, object_signing};
use super::{Reach, S3, TemporaryKeys};
use crate::location::Parts;

impl S3 {
    /// `folder` is a place in which Morag may leave a file for a moment.
    pub(crate) async fn connect(&self, folder: &str) -> io::Result<()> {
        self.has_sts.get_or_try_init(|| self.probe(folder)).await.map(drop)
    }

    async fn probe(&self, folder: &str) -> io::Result<bool> {
        let Some(sts) = &self.sts else { return Ok(false) };
        let scratch = format!("{folder}/.morag-probe-{}", uuid::Uuid::new_v4().simple());
        let reach = Reach { read: Vec::new(), write: vec![format!("{scratch}/own")] };
        let keys = match self.assume_role(&reach, "start-up").await {
            Ok(keys) => keys,
            Err(error) if sts.is_required || error.kind() == io::ErrorKind::NotConnected => {
                return Err(error);
            }
            Err(error) => {
                tracing::warn!(%error, "the store hands out no temporary keys; clients need remote signing or keys of their own");
                return Ok(false);
            }
        };
        if self.vends_to_clients && self.lets_keys_escape(keys, &scratch).await.unwrap_or(false) {
            tracing::warn!(
                "this store lets vended keys write anywhere in the bucket, as MinIO did before February 2025, \
                 so a writer of any branch could overwrite main's files; upgrade it, or start with --no-vending"
            );
        }
        Ok(true)
    }

    /// Such a store unpacks an uploaded tar file, and does not ask the policy about the names in it.
    async fn lets_keys_escape(&self, keys: TemporaryKeys, scratch: &str) -> io::Result<bool> {
        let (Some(endpoint), Some(sts), Some(at)) = (&self.endpoint, &self.sts, Parts::of(scratch))
        else {
            return Ok(false);
        };
        let escaped = format!("{}/escaped", at.path);
        let mut header = tar::Header::new_gnu();
        header.set_size(0);
        let mut archive = tar::Builder::new(Vec::new());
        archive.append_data(&mut header, &escaped, io::empty())?;
        let archive = archive.into_inner()?;

        let url = endpoint
            .join(&format!("{}/{}/own/probe.tar", at.authority, at.path))
            .map_err(io::Error::other)?;
        let (unpack, mut settings) = ((UNPACK_HEADER, "true"), object_signing());
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
        let signable = SignableRequest::new(
            "PUT",
            url.as_str(),
            [unpack].into_iter(),
            SignableBody::UnsignedPayload,
        );
        let signature =
            self.signature("s3", keys.into(), settings, signable.map_err(io::Error::other)?)?;
        let request = sts.http.put(url).header(unpack.0, unpack.1).body(archive);
        let request = signature
            .into_iter()
            .fold(request, |request, (name, value)| request.header(name, value));
        request.send().await.map_err(io::Error::other)?;

        let bucket = self.bucket(at.authority)?;
        let [escaped, upload] = [escaped, format!("{}/own/probe.tar", at.path)]
            .map(|path| Path::parse(path).map_err(io::Error::other));
        let (escaped, upload) = (escaped?, upload?);
        let has_escaped = bucket.head(&escaped).await.is_ok();
        bucket
            .delete(if has_escaped { &escaped } else { &upload })
            .await
            .map_or_else(|error| tracing::debug!(%error, "a probe stays"), drop);
        Ok(has_escaped)
    }
}
