//! Nessie's JSON. Its clients refuse fields that they do not know, so each
//! version gets exactly its own.

mod content;
mod key_path;
mod meta;

use morag_model::{Conflict, ConflictKind, Invalid, Key, RefKind, Reference};
use serde::Deserialize;
use serde_json::{Value, json};

pub use content::{WireContent, content, content_type};
pub use key_path::{legacy_key_path, parse_key_path};
pub use meta::{WireMeta, commit_meta};

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    V1,
    V2,
}

#[derive(Deserialize)]
#[serde(try_from = "Elements")]
pub struct WireKey(pub Key);

#[derive(Deserialize)]
struct Elements {
    elements: Vec<String>,
}

impl TryFrom<Elements> for WireKey {
    type Error = Invalid;

    fn try_from(wire: Elements) -> Result<Self, Invalid> {
        Key::new(wire.elements).map(Self)
    }
}

#[derive(Deserialize)]
pub struct WireRef {
    #[serde(rename = "type")]
    pub kind: WireRefKind,
    pub name: Option<String>,
    pub hash: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum WireRefKind {
    Branch,
    Tag,
    Detached,
}

impl WireRefKind {
    pub fn named(self) -> Option<RefKind> {
        match self {
            Self::Branch => Some(RefKind::Branch),
            Self::Tag => Some(RefKind::Tag),
            Self::Detached => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "UPPERCASE")]
pub enum WireOperation {
    Put { key: WireKey, content: WireContent },
    Delete { key: WireKey },
    Unchanged { key: WireKey },
}

pub fn key(key: &Key) -> Value {
    json!({"elements": key.elements()})
}

pub fn reference(reference: &Reference) -> Value {
    json!({"type": reference.kind.as_str().to_ascii_uppercase(), "name": reference.name, "hash": reference.head})
}

pub fn conflict(conflict: &Conflict) -> Value {
    let kind = match conflict.kind {
        ConflictKind::KeyExists | ConflictKind::BothAdded => "KEY_EXISTS",
        ConflictKind::KeyMissing => "KEY_DOES_NOT_EXIST",
        ConflictKind::KindDiffers => "PAYLOAD_DIFFERS",
        ConflictKind::IdDiffers => "CONTENT_ID_DIFFERS",
        ConflictKind::ValueDiffers | ConflictKind::BothChanged => "VALUE_DIFFERS",
        ConflictKind::RemovedAndChanged
        | ConflictKind::MovedApart
        | ConflictKind::HalfRenamed
        | ConflictKind::DuplicateId => "KEY_CONFLICT",
        ConflictKind::NamespaceAbsent => "NAMESPACE_ABSENT",
        ConflictKind::NotANamespace => "NOT_A_NAMESPACE",
        ConflictKind::NamespaceNotEmpty => "NAMESPACE_NOT_EMPTY",
    };
    json!({"conflictType": kind, "key": key(&conflict.key), "message": conflict.to_string()})
}

/// A listing, with the token of its next page if there is one.
pub fn page(name: &str, items: Vec<Value>, token: Option<String>) -> Value {
    json!({name: items, "hasMore": token.is_some(), "token": token})
}
