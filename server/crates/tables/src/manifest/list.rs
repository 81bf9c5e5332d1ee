//! A snapshot's manifest list.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};

use super::avro::{Container, Datum, Encoder, Fields, Result, Type};

/// One manifest, as a list describes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ManifestFile {
    pub path: String,
    pub length: i64,
    pub spec_id: i32,
    pub holds_deletes: bool,
    pub sequence: i64,
    pub min_sequence: i64,
    pub snapshot_id: i64,
    /// By status: existing, added, deleted. Format 1 may leave them out.
    pub files: [Option<i64>; 3],
    pub rows: [Option<i64>; 3],
    /// One for each field of the spec.
    pub partitions: Option<Arc<[Summary]>>,
    pub first_row_id: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Summary {
    pub has_null: bool,
    has_nan: Option<bool>,
    pub lower: Option<Bytes>,
    pub upper: Option<Bytes>,
}

/// The fields of a record, by their IDs.
pub(super) struct ById<'a>(pub &'a Fields, pub &'a [Datum]);

impl ById<'_> {
    pub fn get(&self, id: i64) -> &Datum {
        let index = self.0.iter().position(|(own, _)| *own == Some(id));
        index.and_then(|index| self.1.get(index)).unwrap_or(&Datum::Null)
    }

    pub fn required(&self, id: i64) -> Result<i64> {
        self.get(id).int().ok_or_else(|| format!("field {id} is missing"))
    }
}

/// The fields of the record that the field with this ID is, or may hold.
pub(super) fn nested(fields: &Fields, id: i64) -> Option<&Fields> {
    fn within(kind: &Type) -> Option<&Fields> {
        match kind {
            Type::Record(fields) => Some(fields),
            Type::Array(item) => within(item),
            Type::Union(branches) => branches.iter().find_map(within),
            _ => None,
        }
    }
    within(&fields.iter().find(|(own, _)| *own == Some(id))?.1)
}

impl ManifestFile {
    pub fn may_have_live_files(&self) -> bool {
        self.files[..2] != [Some(0), Some(0)]
    }
}

pub(super) fn parse(bytes: Bytes) -> Result<Vec<ManifestFile>> {
    let file = Container::parse(bytes)?;
    let (record, summary_fields) = (Type::Record(file.fields.clone()), nested(&file.fields, 507));
    file.records(|decoder| {
        let values = decoder.read(&record)?;
        let field = ById(&file.fields, values.items());
        if *field.get(519) != Datum::Null {
            return Err("its manifests are encrypted".to_owned());
        }
        let summaries = summary_fields.filter(|_| *field.get(507) != Datum::Null).map(|fields| {
            let summary = |values: &Datum| {
                let field = ById(fields, values.items());
                Summary {
                    has_null: field.get(509).int() != Some(0),
                    has_nan: field.get(518).int().map(|flag| flag != 0),
                    lower: field.get(510).bytes().cloned(),
                    upper: field.get(511).bytes().cloned(),
                }
            };
            field.get(507).items().iter().map(summary).collect()
        });
        Ok(ManifestFile {
            path: field.get(500).text().ok_or("a manifest has no path")?.to_owned(),
            length: field.required(501)?,
            spec_id: field.required(502)? as i32,
            holds_deletes: field.get(517).int() == Some(1),
            sequence: field.get(515).int().unwrap_or(0),
            min_sequence: field.get(516).int().unwrap_or(0),
            snapshot_id: field.required(503)?,
            files: [505, 504, 506].map(|id| field.get(id).int()),
            rows: [513, 512, 514].map(|id| field.get(id).int()),
            partitions: summaries,
            first_row_id: field.get(520).int(),
        })
    })
}

pub(super) fn required(id: i64, name: &str, kind: impl Into<Value>) -> Value {
    json!({"name": name, "type": kind.into(), "field-id": id})
}

pub(super) fn optional(id: i64, name: &str, kind: impl Into<Value>) -> Value {
    json!({"name": name, "type": ["null", kind.into()], "default": null, "field-id": id})
}

/// From format 2 on, every manifest must have its counts.
pub(super) fn encode(
    manifests: &[ManifestFile],
    version: u8,
    metadata: BTreeMap<String, Bytes>,
) -> Bytes {
    let mut out = Encoder::default();
    for manifest in manifests {
        out.bytes(manifest.path.as_bytes());
        out.long(manifest.length);
        out.long(manifest.spec_id.into());
        if version > 1 {
            out.long(manifest.holds_deletes.into());
            out.long(manifest.sequence);
            out.long(manifest.min_sequence);
        }
        out.long(manifest.snapshot_id);
        for [existing, added, deleted] in [manifest.files, manifest.rows] {
            for count in [added, existing, deleted] {
                match version {
                    1 => out.optional(count, Encoder::long),
                    _ => out.long(count.unwrap_or_default()),
                }
            }
        }
        out.optional(manifest.partitions.as_deref(), |out, summaries| {
            if !summaries.is_empty() {
                out.long(summaries.len() as i64);
            }
            for summary in summaries {
                out.0.push(summary.has_null.into());
                out.optional(summary.has_nan, |out, flag| out.0.push(flag.into()));
                out.optional(summary.lower.as_deref(), Encoder::bytes);
                out.optional(summary.upper.as_deref(), Encoder::bytes);
            }
            out.long(0);
        });
        out.optional(None, Encoder::bytes);
        if version > 2 {
            out.optional(manifest.first_row_id, Encoder::long);
        }
    }
    out.into_file(manifests.len(), &schema(version), metadata)
}

fn schema(version: u8) -> Value {
    let count = if version == 1 { optional } else { required };
    let summary = json!({"type": "record", "name": "r508", "fields": [
        required(509, "contains_null", "boolean"),
        optional(518, "contains_nan", "boolean"),
        optional(510, "lower_bound", "bytes"),
        optional(511, "upper_bound", "bytes"),
    ]});
    let since = [
        (1, required(500, "manifest_path", "string")),
        (1, required(501, "manifest_length", "long")),
        (1, required(502, "partition_spec_id", "int")),
        (2, required(517, "content", "int")),
        (2, required(515, "sequence_number", "long")),
        (2, required(516, "min_sequence_number", "long")),
        (1, required(503, "added_snapshot_id", "long")),
        (1, count(504, "added_files_count", "int")),
        (1, count(505, "existing_files_count", "int")),
        (1, count(506, "deleted_files_count", "int")),
        (1, count(512, "added_rows_count", "long")),
        (1, count(513, "existing_rows_count", "long")),
        (1, count(514, "deleted_rows_count", "long")),
        (
            1,
            optional(
                507,
                "partitions",
                json!({"type": "array", "items": summary, "element-id": 508}),
            ),
        ),
        (1, optional(519, "key_metadata", "bytes")),
        (3, optional(520, "first_row_id", "long")),
    ];
    let fields: Vec<_> =
        since.into_iter().filter(|(first, _)| *first <= version).map(|(_, field)| field).collect();
    json!({"type": "record", "name": "manifest_file", "fields": fields})
}
