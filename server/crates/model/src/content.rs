//! What a key points at.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::{Invalid, Key};

pub type Properties = BTreeMap<String, String>;

checked_string! {
    /// The identity of a table, view or namespace, kept through renames.
    ContentId, "content ID", |id| {
        let valid = (1..=128).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic());
        valid.then_some(()).ok_or("use 1 to 128 printable ASCII characters")
    }
}

word_enum! {
    ContentKind, "content kind", {
        Namespace => "namespace",
        Table => "table",
        View => "view",
        Other => "other",
    }
}

api_types! {
    pub struct Entry {
        pub key: Key,
        pub content: Content,
    }

    pub struct Content {
        pub id: ContentId,
        pub payload: Payload,
    }

    #[serde(rename_all = "snake_case")]
    pub enum Payload {
        Namespace { properties: BTreeMap<String, String> },
        Table(TablePointer),
        View(ViewPointer),
        /// Versioned but never interpreted, such as Nessie's `UDF` type.
        Other { type_name: String, json: String },
    }

    /// An Iceberg table's metadata file, and the IDs that are current in it.
    pub struct TablePointer {
        pub metadata_location: String,
        pub snapshot_id: Option<SnapshotId>,
        pub schema_id: i32,
        pub spec_id: i32,
        pub sort_order_id: i64,
        /// The earlier file of which this one is a copy with higher ID counters.
        pub restored_from: Option<String>,
    }

    /// An Iceberg view's metadata file, and the IDs that are current in it.
    pub struct ViewPointer {
        pub metadata_location: String,
        pub version_id: i64,
        pub schema_id: i32,
        pub sql_text: Option<String>,
        pub dialect: Option<String>,
    }
}

impl TablePointer {
    /// The file in which the table first had this state.
    pub fn state(&self) -> &str {
        self.restored_from.as_deref().unwrap_or(&self.metadata_location)
    }
}

impl Content {
    /// Whether both mean the same, so that a merge need not choose.
    ///
    /// A namespace is only its properties: two branches that each create `sales`
    /// give it different IDs. A restored table is the table that it restores.
    pub fn same(a: Option<&Self>, b: Option<&Self>) -> bool {
        let (Some(a), Some(b)) = (a, b) else { return a == b };
        match (&a.payload, &b.payload) {
            (Payload::Namespace { .. }, _) => a.payload == b.payload,
            (Payload::Table(x), Payload::Table(y)) => {
                let ids =
                    |t: &TablePointer| (t.snapshot_id, t.schema_id, t.spec_id, t.sort_order_id);
                a.id == b.id && x.state() == y.state() && ids(x) == ids(y)
            }
            _ => a == b,
        }
    }

    pub fn kind(&self) -> ContentKind {
        match self.payload {
            Payload::Namespace { .. } => ContentKind::Namespace,
            Payload::Table(_) => ContentKind::Table,
            Payload::View(_) => ContentKind::View,
            Payload::Other { .. } => ContentKind::Other,
        }
    }

    pub fn is_namespace(&self) -> bool {
        self.kind() == ContentKind::Namespace
    }

    pub fn namespace_properties(&self) -> Option<&Properties> {
        match &self.payload {
            Payload::Namespace { properties } => Some(properties),
            _ => None,
        }
    }

    pub fn table(&self) -> Option<&TablePointer> {
        match &self.payload {
            Payload::Table(pointer) => Some(pointer),
            _ => None,
        }
    }

    /// Of a table or a view.
    pub fn metadata_location(&self) -> Option<&str> {
        match &self.payload {
            Payload::Table(table) => Some(&table.metadata_location),
            Payload::View(view) => Some(&view.metadata_location),
            Payload::Namespace { .. } | Payload::Other { .. } => None,
        }
    }
}

/// An Iceberg snapshot ID. It is a string in JSON, because JavaScript rounds
/// 64-bit numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SnapshotId(pub i64);

impl fmt::Display for SnapshotId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for SnapshotId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.parse().map(Self).map_err(|_| Invalid::new("snapshot ID", text, "use a whole number"))
    }
}

written_as_text!(SnapshotId);
