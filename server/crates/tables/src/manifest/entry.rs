//! A manifest's entries. What an entry says of its file is copied byte for byte.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};

use super::avro::{Container, Datum, Decoder, Encoder, Fields, Result};
use super::list::{ById, ManifestFile, nested, optional, required};

const DATA_FILE: i64 = 2;
const CONTENT: i64 = 134;
const PARTITION: i64 = 102;
const SORT_ORDER: i64 = 140;
const FIRST_ROW_ID: i64 = 142;
/// Sizes, counts of values, nulls and NaNs, and bounds: each a map from field IDs.
const STATISTICS: [i64; 6] = [108, 109, 110, 137, 125, 128];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Existing,
    Added,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Data,
    PositionDeletes,
    EqualityDeletes,
}

/// With all that it inherits from its manifest filled in.
#[derive(Clone)]
pub(crate) struct Entry {
    pub status: Status,
    pub snapshot_id: i64,
    pub sequence: i64,
    pub file_sequence: Option<i64>,
    pub first_row_id: Option<i64>,
    pub sort_order_id: Option<i64>,
    pub kind: FileKind,
    pub path: Arc<str>,
    /// Of a deletion vector, which shares its file with others.
    pub offset: Option<i64>,
    pub rows: i64,
    pub bytes: i64,
    pub origin: Arc<Origin>,
    pub partition: Datum,
    pub data_file: Bytes,
}

/// The manifest that an entry was read from.
pub(crate) struct Origin {
    pub manifest: ManifestFile,
    metadata: BTreeMap<String, Bytes>,
    schema: Value,
    fields: Fields,
}

/// What the writer has recorded of each column, by field ID.
pub(crate) struct Statistics {
    pub sizes: HashMap<i32, Datum>,
    pub values: HashMap<i32, Datum>,
    pub nulls: HashMap<i32, Datum>,
    pub lower: HashMap<i32, Datum>,
    pub upper: HashMap<i32, Datum>,
    nans: HashMap<i32, Datum>,
}

impl Statistics {
    pub fn mention(&self, id: i32) -> bool {
        [&self.sizes, &self.values, &self.nulls, &self.nans, &self.lower, &self.upper]
            .iter()
            .any(|map| map.contains_key(&id))
    }
}

impl Entry {
    /// `position` serves where an old writer has left out the field ID.
    pub fn partition_value(&self, field_id: i32, position: usize) -> Option<&Datum> {
        let fields = nested(&self.origin.fields, PARTITION)?;
        let index = fields.iter().position(|(id, _)| *id == Some(field_id.into()));
        self.partition.items().get(index.unwrap_or(position))
    }

    /// In lower case.
    pub fn format(&self) -> String {
        self.field(101).text().unwrap_or_default().to_ascii_lowercase()
    }

    pub fn is_encrypted(&self) -> bool {
        self.field(131) != Datum::Null
    }

    pub fn equality_ids(&self) -> Vec<i32> {
        self.field(135).items().iter().filter_map(|id| id.int()?.try_into().ok()).collect()
    }

    pub fn referenced_file(&self) -> Option<String> {
        self.field(143).text().map(str::to_owned)
    }

    pub fn vector_bytes(&self) -> Option<i64> {
        self.field(145).int()
    }

    /// A deletion vector's share of its file, or else the whole file.
    pub fn own_bytes(&self) -> i64 {
        self.offset.and_then(|_| self.vector_bytes()).unwrap_or(self.bytes)
    }

    pub fn statistics(&self) -> Statistics {
        let [sizes, values, nulls, nans, lower, upper] = STATISTICS.map(|id| {
            let pair = |pair: &Datum| match pair.items() {
                [Datum::Int(id), value] => Some((*id as i32, value.clone())),
                _ => None,
            };
            self.field(id).items().iter().filter_map(pair).collect()
        });
        Statistics { sizes, values, nulls, lower, upper, nans }
    }

    fn field(&self, wanted: i64) -> Datum {
        // These very bytes have been decoded once, so they cannot fail now.
        let mut decoder = Decoder::new(self.data_file.clone());
        for (id, kind) in self.origin.fields.iter() {
            if *id == Some(wanted) {
                return decoder.read(kind).unwrap_or(Datum::Null);
            }
            drop(decoder.raw(kind));
        }
        Datum::Null
    }
}

/// Returns the size in memory too.
pub(super) fn parse(manifest: &ManifestFile, bytes: Bytes) -> Result<(Vec<Entry>, usize)> {
    let file = Container::parse(bytes)?;
    let fields = nested(&file.fields, DATA_FILE).ok_or("it is not a manifest")?;
    let schemas = file.schema["fields"].as_array().into_iter().flatten();
    let schema =
        schemas.filter(|field| field["field-id"] == DATA_FILE).map(|field| &field["type"]).next();
    let origin = Arc::new(Origin {
        manifest: manifest.clone(),
        metadata: file.metadata.clone(),
        schema: schema
            .filter(|schema| schema["fields"].is_array())
            .ok_or("it is not a manifest")?
            .clone(),
        fields: fields.clone(),
    });
    let mut next_row_id = manifest.first_row_id;
    let entries = file.records(|decoder| {
        let (mut outer, mut data_file) = (Vec::new(), Bytes::new());
        for (id, kind) in file.fields.iter() {
            if *id == Some(DATA_FILE) {
                data_file = decoder.raw(kind)?;
            }
            outer.push(if *id == Some(DATA_FILE) { Datum::Null } else { decoder.read(kind)? });
        }
        let mut entry = read_entry(&ById(&file.fields, &outer), data_file, &origin)?;
        if entry.status != Status::Deleted
            && entry.kind == FileKind::Data
            && entry.first_row_id.is_none()
        {
            entry.first_row_id = next_row_id;
            next_row_id = next_row_id.map(|id| id.saturating_add(entry.rows));
        }
        Ok(entry)
    })?;
    // Avro takes a file that ends between two blocks for a whole one.
    if let [Some(existing), Some(added), _] = manifest.files
        && (entries.len() as i64) < existing.saturating_add(added)
    {
        return Err("it has fewer entries than its list says".to_owned());
    }
    let size = file.unpacked_len() + entries.len() * 400;
    Ok((entries, size))
}

fn read_entry(outer: &ById, data_file: Bytes, origin: &Arc<Origin>) -> Result<Entry> {
    let (mut decoder, mut values) = (Decoder::new(data_file.clone()), Vec::new());
    for (id, kind) in origin.fields.iter() {
        let is_large = id.is_some_and(|id| STATISTICS.contains(&id));
        values.push(if is_large {
            decoder.raw(kind).map(|_| Datum::Null)
        } else {
            decoder.read(kind)
        }?);
    }
    let (field, manifest) = (ById(&origin.fields, &values), &origin.manifest);
    let status = match outer.required(0)? {
        0 => Status::Existing,
        1 => Status::Added,
        2 => Status::Deleted,
        other => return Err(format!("an entry has the status {other}")),
    };
    let kind = match (field.get(CONTENT).int().unwrap_or(0), manifest.holds_deletes) {
        (0, false) => FileKind::Data,
        (1, true) => FileKind::PositionDeletes,
        (2, true) => FileKind::EqualityDeletes,
        _ => return Err("it mixes data files and delete files".to_owned()),
    };
    let inherited =
        Some(manifest.sequence).filter(|&number| status == Status::Added || number == 0);
    let size = |id| {
        Some(field.required(id)?)
            .filter(|size| (0..1 << 48).contains(size))
            .ok_or_else(|| format!("field {id} is out of range"))
    };
    Ok(Entry {
        status,
        snapshot_id: outer.get(1).int().unwrap_or(manifest.snapshot_id),
        sequence: (outer.get(3).int().or(inherited))
            .or((status == Status::Deleted).then_some(manifest.sequence))
            .ok_or("an entry has no sequence number")?,
        file_sequence: outer.get(4).int().or(inherited),
        first_row_id: field.get(FIRST_ROW_ID).int(),
        sort_order_id: field.get(SORT_ORDER).int(),
        kind,
        path: field.get(100).text().ok_or("a file has no path")?.into(),
        offset: field.get(144).int(),
        rows: size(103)?,
        bytes: size(104)?,
        origin: origin.clone(),
        partition: field.get(PARTITION).clone(),
        data_file,
    })
}

/// The entries must all come from `origin`.
pub(super) fn encode(
    origin: &Origin,
    entries: &[Entry],
    spec_id: i32,
    version: u8,
) -> Result<Bytes> {
    let is_replaced = |id: Option<i64>| matches!(id, Some(CONTENT | SORT_ORDER | FIRST_ROW_ID));
    let mut out = Encoder::default();
    for entry in entries {
        out.long(entry.status as i64);
        if version == 1 {
            out.long(entry.snapshot_id);
        } else {
            out.optional(Some(entry.snapshot_id), Encoder::long);
            out.optional(Some(entry.sequence), Encoder::long);
            out.optional(entry.file_sequence, Encoder::long);
            out.long(entry.kind as i64);
        }
        let mut decoder = Decoder::new(entry.data_file.clone());
        for (id, kind) in origin.fields.iter() {
            let raw = decoder.raw(kind)?;
            if !is_replaced(*id) {
                out.0.extend(raw);
            }
        }
        out.optional(entry.sort_order_id, Encoder::long);
        if version > 2 {
            out.optional(entry.first_row_id, Encoder::long);
        }
    }

    let own = origin.schema["fields"].as_array().into_iter().flatten();
    let mut inner: Vec<_> =
        own.filter(|field| !is_replaced(field["field-id"].as_i64())).cloned().collect();
    inner.push(optional(SORT_ORDER, "sort_order_id", "int"));
    inner.extend((version > 2).then(|| optional(FIRST_ROW_ID, "first_row_id", "long")));
    let mut outer = vec![required(0, "status", "int")];
    if version == 1 {
        outer.push(required(1, "snapshot_id", "long"));
    } else {
        inner.insert(0, required(CONTENT, "content", "int"));
        let numbers = [(1, "snapshot_id"), (3, "sequence_number"), (4, "file_sequence_number")];
        outer.extend(numbers.map(|(id, name)| optional(id, name, "long")));
    }
    outer.push(required(
        DATA_FILE,
        "data_file",
        json!({"type": "record", "name": "r2", "fields": inner}),
    ));

    let mut metadata = origin.metadata.clone();
    // It describes the Avro schema, which has changed.
    metadata.remove("iceberg.schema");
    metadata.insert("format-version".to_owned(), version.to_string().into());
    metadata.insert("partition-spec-id".to_owned(), spec_id.to_string().into());
    if version > 1 {
        let content = if origin.manifest.holds_deletes { "deletes" } else { "data" };
        metadata.insert("content".to_owned(), content.into());
    }
    let schema = json!({"type": "record", "name": "manifest_entry", "fields": outer});
    Ok(out.into_file(entries.len(), &schema, metadata))
}
