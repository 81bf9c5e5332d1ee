//! The stored form of objects: a version byte, a kind byte, then postcard.
//!
//! Postcard is positional, so the `Stored*` types *are* the format. To change
//! one, raise `FORMAT_VERSION` and keep reading the old form.

use std::collections::BTreeMap;
use std::sync::Arc;

use morag_model::{
    ChangeCounts, Commit, CommitId, CommitMeta, Content, Key, Origin, Payload, SnapshotId,
    TablePointer, Timestamp, ViewPointer,
};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use crate::commit::{CommitNode, Lineage};
use crate::contents::Roots;
use crate::history::{Hash, Object};
use crate::tree::{Node, Slot};
use crate::{Result, StoreError};

const FORMAT_VERSION: u8 = 1;
const COMMIT: u8 = b'c';
const NODE: u8 = b'n';

/// How every commit's bytes begin.
pub(crate) const COMMIT_HEADER: [u8; 2] = [FORMAT_VERSION, COMMIT];

/// Joins a key's elements. It is below every character that an element may
/// hold, so the bytes sort as the keys do.
pub(crate) const KEY_SEPARATOR: u8 = 1;

#[derive(Serialize, Deserialize)]
struct StoredNode<'a> {
    level: u8,
    /// Bytes shared with the previous key, the rest of the key, and the value.
    #[serde(borrow)]
    slots: Vec<(u32, &'a Bytes, &'a Bytes)>,
}

#[derive(Serialize, Deserialize)]
struct StoredCommit {
    parent: Hash,
    merged: Option<Hash>,
    keys_root: Option<Hash>,
    ids_root: Option<Hash>,
    generation: u64,
    depth: u64,
    ancestors: u64,
    step_floor: u64,
    skip: Hash,
    skip_floor: u64,
    time: i64,
    message: String,
    committer: String,
    authors: Vec<String>,
    author_time: Option<i64>,
    signed_off_by: Vec<String>,
    properties: BTreeMap<String, Vec<String>>,
    origin: Option<StoredOrigin>,
    added_modified_removed: [u64; 3],
}

#[derive(Serialize, Deserialize)]
enum StoredOrigin {
    CherryPick(Hash),
    Revert(Hash),
    Rollback(Hash),
    Import(Hash, i64),
}

#[derive(Serialize, Deserialize)]
enum StoredPayload {
    Namespace(BTreeMap<String, String>),
    Table {
        location: String,
        snapshot: Option<i64>,
        schema: i32,
        spec: i32,
        sort_order: i64,
        restored_from: Option<String>,
    },
    View {
        location: String,
        version: i64,
        schema: i32,
        sql: Option<String>,
        dialect: Option<String>,
    },
    Other {
        type_name: String,
        json: String,
    },
}

fn encode(header: &[u8], value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, header.to_vec()).expect("plain data always serializes into a Vec")
}

fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(StoreError::damaged)
}

pub(crate) fn decode_object(hash: Hash, bytes: &[u8]) -> Result<Object> {
    match bytes {
        [FORMAT_VERSION, NODE, body @ ..] => Ok(Object::Node(Arc::new(decode_node(body)?))),
        [FORMAT_VERSION, COMMIT, body @ ..] => {
            Ok(Object::Commit(Arc::new(decode_commit(CommitId(hash), body)?)))
        }
        [version, ..] if *version > FORMAT_VERSION => {
            Err(StoreError::NewerRelease(format!("it holds objects of format {version}")))
        }
        _ => Err(StoreError::damaged("an object is of no known kind")),
    }
}

pub(crate) fn encode_node(node: &Node) -> Vec<u8> {
    let mut previous: &[u8] = &[];
    let slots = node.slots.iter().map(|slot| {
        let shared = previous.iter().zip(&*slot.key).take_while(|(a, b)| a == b).count();
        previous = &slot.key;
        (shared as u32, Bytes::new(&slot.key[shared..]), Bytes::new(&slot.value))
    });
    encode(&[FORMAT_VERSION, NODE], &StoredNode { level: node.level, slots: slots.collect() })
}

fn decode_node(bytes: &[u8]) -> Result<Node> {
    let stored: StoredNode = decode(bytes)?;
    let mut key = Vec::new();
    let slots = stored.slots.into_iter().map(|(shared, rest, value)| {
        key.truncate(shared as usize);
        key.extend_from_slice(rest);
        Slot { key: key.as_slice().into(), value: (**value).into() }
    });
    Ok(Node { level: stored.level, slots: slots.collect() })
}

/// Leaves out the commit's ID, which is the hash of the result.
pub(crate) fn encode_commit(node: &CommitNode) -> Vec<u8> {
    let CommitNode { commit, roots, lineage } = node;
    let meta = commit.meta.clone();
    let stored = StoredCommit {
        parent: commit.parent.0,
        merged: commit.merged.map(|id| id.0),
        keys_root: roots.keys,
        ids_root: roots.ids,
        generation: lineage.generation,
        depth: lineage.depth,
        ancestors: lineage.ancestors,
        step_floor: lineage.step_floor,
        skip: lineage.skip.0,
        skip_floor: lineage.skip_floor,
        time: commit.time.micros(),
        message: meta.message,
        committer: meta.committer,
        authors: meta.authors,
        author_time: meta.author_time.map(Timestamp::micros),
        signed_off_by: meta.signed_off_by,
        properties: meta.properties,
        origin: commit.origin.map(|origin| match origin {
            Origin::CherryPick(id) => StoredOrigin::CherryPick(id.0),
            Origin::Revert(id) => StoredOrigin::Revert(id.0),
            Origin::Rollback(id) => StoredOrigin::Rollback(id.0),
            Origin::Import { hash, time } => StoredOrigin::Import(hash.0, time.micros()),
        }),
        added_modified_removed: [
            commit.changes.added,
            commit.changes.modified,
            commit.changes.removed,
        ],
    };
    encode(&COMMIT_HEADER, &stored)
}

fn decode_commit(id: CommitId, bytes: &[u8]) -> Result<CommitNode> {
    let stored: StoredCommit = decode(bytes)?;
    let [added, modified, removed] = stored.added_modified_removed;
    Ok(CommitNode {
        commit: Commit {
            id,
            parent: CommitId(stored.parent),
            merged: stored.merged.map(CommitId),
            time: Timestamp::from_micros(stored.time),
            meta: CommitMeta {
                message: stored.message,
                committer: stored.committer,
                authors: stored.authors,
                author_time: stored.author_time.map(Timestamp::from_micros),
                signed_off_by: stored.signed_off_by,
                properties: stored.properties,
            },
            origin: stored.origin.map(|origin| match origin {
                StoredOrigin::CherryPick(hash) => Origin::CherryPick(CommitId(hash)),
                StoredOrigin::Revert(hash) => Origin::Revert(CommitId(hash)),
                StoredOrigin::Rollback(hash) => Origin::Rollback(CommitId(hash)),
                StoredOrigin::Import(hash, time) => {
                    Origin::Import { hash: CommitId(hash), time: Timestamp::from_micros(time) }
                }
            }),
            changes: ChangeCounts { added, modified, removed },
        },
        roots: Roots { keys: stored.keys_root, ids: stored.ids_root },
        lineage: Lineage {
            generation: stored.generation,
            depth: stored.depth,
            ancestors: stored.ancestors,
            step_floor: stored.step_floor,
            skip: CommitId(stored.skip),
            skip_floor: stored.skip_floor,
        },
    })
}

pub(crate) fn encode_key(key: &Key) -> Vec<u8> {
    key.elements().iter().map(String::as_bytes).collect::<Vec<_>>().join(&KEY_SEPARATOR)
}

pub(crate) fn decode_key(bytes: &[u8]) -> Result<Key> {
    let text = std::str::from_utf8(bytes).map_err(StoreError::damaged)?;
    Key::new(text.split(char::from(KEY_SEPARATOR)).map(str::to_owned).collect())
        .map_err(StoreError::damaged)
}

pub(crate) fn encode_content(content: &Content) -> Vec<u8> {
    let payload = match content.payload.clone() {
        Payload::Namespace { properties } => StoredPayload::Namespace(properties),
        Payload::Table(table) => StoredPayload::Table {
            location: table.metadata_location,
            snapshot: table.snapshot_id.map(|id| id.0),
            schema: table.schema_id,
            spec: table.spec_id,
            sort_order: table.sort_order_id,
            restored_from: table.restored_from,
        },
        Payload::View(view) => StoredPayload::View {
            location: view.metadata_location,
            version: view.version_id,
            schema: view.schema_id,
            sql: view.sql_text,
            dialect: view.dialect,
        },
        Payload::Other { type_name, json } => StoredPayload::Other { type_name, json },
    };
    encode(&[], &(content.id.as_str(), payload))
}

pub(crate) fn decode_content(bytes: &[u8]) -> Result<Content> {
    let (id, payload): (&str, StoredPayload) = decode(bytes)?;
    let payload = match payload {
        StoredPayload::Namespace(properties) => Payload::Namespace { properties },
        StoredPayload::Table { location, snapshot, schema, spec, sort_order, restored_from } => {
            Payload::Table(TablePointer {
                metadata_location: location,
                snapshot_id: snapshot.map(SnapshotId),
                schema_id: schema,
                spec_id: spec,
                sort_order_id: sort_order,
                restored_from,
            })
        }
        StoredPayload::View { location, version, schema, sql, dialect } => {
            Payload::View(ViewPointer {
                metadata_location: location,
                version_id: version,
                schema_id: schema,
                sql_text: sql,
                dialect,
            })
        }
        StoredPayload::Other { type_name, json } => Payload::Other { type_name, json },
    };
    Ok(Content { id: id.parse().map_err(StoreError::damaged)?, payload })
}

#[cfg(test)]
#[path = "encoding_tests.rs"]
mod tests;
