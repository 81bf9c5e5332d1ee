//! Iceberg's `LoadTableResult`, and its ETag.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use morag_model::Properties;
use morag_tables::{MetadataFile, Presentation, Writable};
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::Reply;
use super::storage::{Access, StorageCredential};

/// The stored JSON goes out as it is, without being parsed again.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct TableResult<'a> {
    /// Absent while the table is only staged.
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata_location: Option<&'a str>,
    metadata: &'a RawValue,
    config: &'a Properties,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    storage_credentials: &'a [StorageCredential],
}

impl Access {
    pub fn reply(
        &self,
        file: &MetadataFile,
        only_referenced: bool,
        known_etags: &[String],
    ) -> Reply {
        // It covers the keys too, so that a client never keeps old ones for want of a new table.
        let identity = json!([file.pointer(), only_referenced, self.config, self.private_folder]);
        let etag = format!("\"{}\"", hex::encode(&Sha256::digest(identity.to_string())[..16]));
        let is_known =
            known_etags.iter().any(|known| known == "*" || known.trim_start_matches("W/") == etag);
        let etag = [(header::ETAG, etag)];
        if is_known {
            return Ok((StatusCode::NOT_MODIFIED, etag).into_response());
        }
        Ok((etag, self.result(file, Some(file.location()), only_referenced)?).into_response())
    }

    pub fn staged_reply(&self, file: &MetadataFile) -> Reply {
        self.result(file, None, false)
    }

    fn result(
        &self,
        file: &MetadataFile,
        metadata_location: Option<&str>,
        only_referenced_snapshots: bool,
    ) -> Reply {
        let metadata = &file.presented(Presentation {
            only_referenced_snapshots,
            private_folder: self.private_folder.as_deref(),
        })?;
        let storage_credentials = &self.credentials;
        let cookie = self.cookie.as_ref().map(|cookie| [(header::SET_COOKIE, cookie.as_str())]);
        Ok((
            cookie,
            Json(TableResult {
                metadata_location,
                metadata,
                config: &self.config,
                storage_credentials,
            }),
        )
            .into_response())
    }
}
