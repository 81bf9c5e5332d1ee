//! Table metadata as a file: parsed, and as the JSON that clients receive.

use std::borrow::Cow;
use std::collections::HashSet;

use morag_model::{Payload, Problem, SnapshotId, TablePointer};
use serde_json::value::{RawValue, to_raw_value};

use super::{DATA_PATH, FORCED_OFF, MAIN, METADATA_PATH, SnapshotRef, TableMetadata, WRITE_PATHS};
use crate::location::{home_of, next_metadata_file};
use crate::{Writable, invalid};

/// Nessie's client stores the commit that it had read, which is stale at once.
const NESSIE_COMMIT_ID: &str = "nessie.commit.id";

/// A metadata file that is stored, or ready to be. It never changes.
pub struct MetadataFile {
    pub(super) metadata: TableMetadata,
    json: Box<RawValue>,
    location: String,
    /// Those of `FORCED_OFF` that are on in the stored file.
    pub(super) unsafe_properties: Vec<&'static str>,
}

/// How what a client receives differs from the file.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Presentation<'a> {
    /// Leaves out the snapshots that no table-level ref points at.
    pub only_referenced_snapshots: bool,
    /// Where this client has to write.
    pub private_folder: Option<&'a str>,
}

impl MetadataFile {
    pub(super) fn following(
        base: Option<&Self>,
        mut metadata: TableMetadata,
    ) -> Result<Self, Problem> {
        metadata.protect();
        let location =
            next_metadata_file(&metadata.properties[METADATA_PATH], base.map(Self::location));
        Self::new(metadata, location)
    }

    /// The table as a Nessie client would see it, which takes the current IDs from the pointer.
    pub(crate) fn parse(pointer: &TablePointer, text: &str) -> Result<Self, Problem> {
        let mut table = TableMetadata::parse(text)?;
        table.current_schema_id = pointer.schema_id;
        table.default_spec_id = pointer.spec_id;
        table.default_sort_order_id = pointer.sort_order_id.try_into().map_err(invalid)?;
        if let Some(SnapshotId(id)) =
            pointer.snapshot_id.filter(|id| Some(id.0) != table.current_snapshot())
        {
            table.refs.entry(MAIN.to_owned()).or_insert(SnapshotRef::branch(id)).snapshot_id = id;
            table.log_current_snapshot(id, table.last_updated_ms);
        }
        table.properties.remove(NESSIE_COMMIT_ID);
        let is_on = |name: &&str| {
            table.properties.get(*name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
        };
        let unsafe_properties = FORCED_OFF.into_iter().filter(is_on).collect();
        table.protect();
        Ok(Self { unsafe_properties, ..Self::new(table, pointer.metadata_location.clone())? })
    }

    fn new(mut metadata: TableMetadata, location: String) -> Result<Self, Problem> {
        metadata.conform()?;
        Ok(Self {
            json: to_raw_value(&metadata).map_err(invalid)?,
            metadata,
            location,
            unsafe_properties: Vec::new(),
        })
    }

    /// Whether its current IDs are the pointer's.
    pub(crate) fn suits(&self, pointer: &TablePointer) -> bool {
        self.pointer() == TablePointer { restored_from: None, ..pointer.clone() }
    }

    pub fn presented(&self, how: Presentation) -> Result<Cow<'_, RawValue>, Problem> {
        if how == Presentation::default() {
            return Ok(Cow::Borrowed(&self.json));
        }
        let mut table = self.metadata.clone();
        if how.only_referenced_snapshots {
            let referenced: HashSet<_> =
                table.refs.values().map(|target| target.snapshot_id).collect();
            table.snapshots.retain(|snapshot| referenced.contains(&snapshot.snapshot_id));
        }
        if let Some(private) = how.private_folder {
            table.properties.extend(
                WRITE_PATHS.map(|(name, folder)| (name.to_owned(), format!("{private}/{folder}"))),
            );
        }
        to_raw_value(&table).map(Cow::Owned).map_err(invalid)
    }

    /// The folders in which engines write.
    pub fn write_folders(&self) -> impl Iterator<Item = &str> {
        WRITE_PATHS
            .iter()
            .filter_map(|(name, _)| self.metadata.properties.get(*name))
            .map(String::as_str)
    }

    /// The locations in which it shows that it has had files, the latest first.
    pub fn used_locations(&self) -> Vec<String> {
        let table = &self.metadata;
        let lists =
            table.snapshots.iter().rev().filter_map(|snapshot| snapshot.manifest_list.as_deref());
        let files =
            table.metadata_log.iter().rev().filter_map(|entry| entry["metadata-file"].as_str());
        let mut seen = HashSet::new();
        lists.chain(files).filter_map(home_of).filter(|home| seen.insert(home.clone())).collect()
    }

    pub fn pointer(&self) -> TablePointer {
        TablePointer {
            metadata_location: self.location.clone(),
            snapshot_id: self.metadata.current_snapshot().map(SnapshotId),
            schema_id: self.metadata.current_schema_id,
            spec_id: self.metadata.default_spec_id,
            sort_order_id: self.metadata.default_sort_order_id.into(),
            restored_from: None,
        }
    }

    /// A copy in which nothing that hands out IDs is below `current`'s, or `None` if nothing is.
    pub fn with_counters_of(&self, current: &Self) -> Result<Option<Self>, Problem> {
        let counters = |table: &TableMetadata| {
            (
                table.last_column_id,
                table.last_partition_id,
                table.last_sequence_number,
                table.next_row_id,
            )
        };
        let (mut raised, floor) = (self.metadata.clone(), &current.metadata);
        raised.last_column_id = raised.last_column_id.max(floor.last_column_id);
        raised.last_partition_id = raised.last_partition_id.max(floor.last_partition_id);
        // An older format has no such counter.
        raised.last_sequence_number = raised
            .last_sequence_number
            .and(raised.last_sequence_number.max(floor.last_sequence_number));
        raised.next_row_id = raised.next_row_id.and(raised.next_row_id.max(floor.next_row_id));
        (counters(&raised) != counters(&self.metadata))
            .then(|| Self::following(Some(current), raised))
            .transpose()
    }
}

impl Writable for MetadataFile {
    fn location(&self) -> &str {
        &self.location
    }

    fn home(&self) -> &str {
        &self.metadata.location
    }

    fn data_folder(&self) -> Option<&str> {
        self.metadata.chosen_path(DATA_PATH)
    }

    fn json(&self) -> &RawValue {
        &self.json
    }

    fn payload(&self) -> Payload {
        Payload::Table(self.pointer())
    }

    fn as_table(self: std::sync::Arc<Self>) -> Option<std::sync::Arc<MetadataFile>> {
        Some(self)
    }
}
