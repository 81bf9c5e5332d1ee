//! Commit metadata, which each version spells differently.

use std::collections::BTreeMap;

use morag_model::{Commit, CommitId, CommitMeta, Properties, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Version;

/// Takes both spellings.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WireMeta {
    pub hash: Option<String>,
    pub committer: Option<String>,
    pub commit_time: Option<Timestamp>,
    pub parent_commit_hashes: Option<Vec<CommitId>>,
    message: Option<String>,
    author: Option<String>,
    authors: Option<Vec<String>>,
    author_time: Option<Timestamp>,
    signed_off_by: Option<String>,
    all_signed_off_by: Option<Vec<String>>,
    properties: Option<Properties>,
    all_properties: Option<BTreeMap<String, Vec<String>>>,
}

impl WireMeta {
    pub fn into_meta(self) -> CommitMeta {
        let many = |all: Option<Vec<String>>, one: Option<String>| {
            all.filter(|all| !all.is_empty()).unwrap_or(Vec::from_iter(one))
        };
        let single = self.properties.into_iter().flatten().map(|(name, value)| (name, vec![value]));
        CommitMeta {
            message: self.message.unwrap_or_default(),
            committer: self.committer.unwrap_or_default(),
            authors: many(self.authors, self.author),
            author_time: self.author_time,
            signed_off_by: many(self.all_signed_off_by, self.signed_off_by),
            properties: single.chain(self.all_properties.into_iter().flatten()).collect(),
        }
    }
}

pub fn commit_meta(commit: &Commit, version: Version) -> Value {
    let meta = &commit.meta;
    let mut json = json!({
        "hash": commit.id,
        "committer": meta.committer,
        "message": meta.message,
        "commitTime": commit.original_time(),
        "authorTime": commit.author_time(),
    });
    match version {
        Version::V1 => {
            let first =
                meta.properties.iter().filter_map(|(name, values)| Some((name, values.first()?)));
            json["author"] = json!(commit.authors().first());
            json["signedOffBy"] = json!(meta.signed_off_by.first());
            json["properties"] = json!(first.collect::<BTreeMap<_, _>>());
        }
        Version::V2 => {
            json["authors"] = json!(commit.authors());
            json["allSignedOffBy"] = json!(meta.signed_off_by);
            json["allProperties"] = json!(meta.properties);
            json["parentCommitHashes"] =
                json!(std::iter::once(commit.parent).chain(commit.merged).collect::<Vec<_>>());
        }
    }
    json
}
