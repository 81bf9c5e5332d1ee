//! An Iceberg REST commit to one table: its requirements, and its updates as a whole.

use morag_model::Problem;
use serde::Deserialize;

use super::update::{Draft, Update};
use super::{MetadataFile, Snapshot, TableMetadata};
use crate::location::{is_plain_name, private_folder};
use crate::{TableArea, Writable, requirement_failed};

/// Iceberg's `CommitTableRequest`, less the table's name.
#[derive(Clone, Debug, Deserialize)]
pub struct TableChange {
    requirements: Vec<Requirement>,
    pub(super) updates: Vec<Update>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all_fields = "kebab-case")]
enum Requirement {
    #[serde(rename = "assert-create")]
    Absent,
    #[serde(rename = "assert-table-uuid")]
    Uuid { uuid: String },
    #[serde(rename = "assert-ref-snapshot-id")]
    Ref { r#ref: String, snapshot_id: Option<i64> },
    #[serde(rename = "assert-last-assigned-field-id")]
    LastFieldId { last_assigned_field_id: i32 },
    #[serde(rename = "assert-current-schema-id")]
    Schema { current_schema_id: i32 },
    #[serde(rename = "assert-last-assigned-partition-id")]
    LastPartitionId { last_assigned_partition_id: i32 },
    #[serde(rename = "assert-default-spec-id")]
    Spec { default_spec_id: i32 },
    #[serde(rename = "assert-default-sort-order-id")]
    SortOrder { default_sort_order_id: i32 },
}

impl TableChange {
    /// Whether this finishes a staged create.
    pub fn creates_table(&self) -> bool {
        self.requirements.contains(&Requirement::Absent)
    }

    /// The file that follows `base`, or `None` if the change only has requirements.
    pub fn apply(
        &self,
        base: &MetadataFile,
        area: &TableArea,
    ) -> Result<Option<MetadataFile>, Problem> {
        self.requirements.iter().try_for_each(|requirement| requirement.check(&base.metadata))?;
        (!self.updates.is_empty()).then(|| self.build(Draft::after(base, area))).transpose()
    }

    /// The first file of a staged table. It keeps the field IDs with which the client has written data.
    pub fn create(
        &self,
        default_location: String,
        area: &TableArea,
    ) -> Result<MetadataFile, Problem> {
        if self.requirements.iter().any(|requirement| *requirement != Requirement::Absent) {
            return Err(requirement_failed("the table does not exist yet"));
        }
        let version = self.updates.iter().find_map(|update| match update {
            Update::UpgradeFormatVersion { format_version } => Some(*format_version),
            _ => None,
        });
        self.build(Draft::blank(version.unwrap_or(2), default_location, area)?)
    }

    fn build(&self, mut draft: Draft) -> Result<MetadataFile, Problem> {
        self.updates.iter().try_for_each(|update| draft.apply(update.clone()))?;
        draft.finish()
    }

    /// Whether the table shows that this very change has been committed, or `None` if
    /// the change leaves no such mark. A client repeats a commit whose answer it has lost.
    pub fn has_landed_in(&self, file: &MetadataFile) -> Option<bool> {
        let table = &file.metadata;
        let snapshots = self.snapshots().map(|sent| {
            table
                .snapshot(sent.snapshot_id)
                .is_some_and(|own| own.manifest_list == sent.manifest_list)
        });
        snapshots.reduce(|a, b| a && b)
    }

    /// Whether the refs and the properties that it sets exist, as they would after it.
    pub fn has_left_its_names_in(&self, file: &MetadataFile) -> bool {
        self.updates.iter().all(|update| match update {
            Update::SetSnapshotRef { ref_name, .. } => file.metadata.refs.contains_key(ref_name),
            Update::SetProperties { updates } => {
                updates.keys().all(|name| file.metadata.properties.contains_key(name))
            }
            _ => true,
        })
    }

    /// The engine that the snapshots say they come from, such as `spark 3.5.1`.
    pub fn engine(&self) -> Option<String> {
        self.snapshots().find_map(|snapshot| crate::engine_in(snapshot.summary.as_ref()?))
    }

    /// The private folder in which the client has written its snapshots, if it had one.
    pub fn private_folder(&self, table: &MetadataFile) -> Option<String> {
        let list = self.snapshots().last()?.manifest_list.as_deref()?;
        let name =
            list.strip_prefix(&private_folder(table.home(), ""))?.split_once("/metadata/")?.0;
        is_plain_name(name).then(|| private_folder(table.home(), name))
    }

    pub(super) fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        self.updates.iter().filter_map(|update| match update {
            Update::AddSnapshot { snapshot } => Some(&**snapshot),
            _ => None,
        })
    }
}

impl Requirement {
    fn check(&self, table: &TableMetadata) -> Result<(), Problem> {
        let (what, expected, actual) = match self {
            Self::Absent => return Err(requirement_failed("table already exists")),
            Self::Uuid { uuid } => {
                return match table.table_uuid.as_ref().filter(|own| !own.eq_ignore_ascii_case(uuid))
                {
                    Some(own) => Err(requirement_failed(format!(
                        "UUID does not match: it is {own}, not {uuid}"
                    ))),
                    None => Ok(()),
                };
            }
            Self::Ref { r#ref: name, snapshot_id } => {
                let expected = snapshot_id.filter(|&id| id != super::NO_SNAPSHOT);
                let actual = table.refs.get(name).map(|target| target.snapshot_id);
                let at = |id: Option<i64>| id.map_or("absent".to_owned(), |id| format!("at {id}"));
                return (actual == expected).then_some(()).ok_or_else(|| {
                    requirement_failed(format!(
                        "branch or tag {name} has changed: it is {}, not {}",
                        at(actual),
                        at(expected)
                    ))
                });
            }
            Self::LastFieldId { last_assigned_field_id: id } => {
                ("last assigned field id", id, table.last_column_id)
            }
            Self::Schema { current_schema_id: id } => {
                ("current schema", id, table.current_schema_id)
            }
            Self::LastPartitionId { last_assigned_partition_id: id } => {
                ("last assigned partition id", id, table.last_partition_id)
            }
            Self::Spec { default_spec_id: id } => {
                ("default partition spec", id, table.default_spec_id)
            }
            Self::SortOrder { default_sort_order_id: id } => {
                ("default sort order", id, table.default_sort_order_id)
            }
        };
        (actual == *expected).then_some(()).ok_or_else(|| {
            requirement_failed(format!("{what} changed: it is {actual}, not {expected}"))
        })
    }
}
