//! Commit messages that say what happened to a table.

use iceberg::TableUpdate;
use iceberg::spec::{MAIN_BRANCH, Operation, Snapshot};
use morag_model::Key;
use morag_model::wording::counted;

use crate::summary::count;
use crate::{MetadataFile, TableChange};

/// One line for the most important thing that `change` did.
pub fn describe(
    key: &Key,
    change: &TableChange,
    before: Option<&MetadataFile>,
    after: &MetadataFile,
) -> String {
    let snapshots: Vec<&Snapshot> = (change.updates.iter())
        .filter_map(|update| match update {
            TableUpdate::AddSnapshot { snapshot } => Some(snapshot),
            _ => None,
        })
        .collect();
    let rows = |property| {
        let counts = snapshots.iter().filter_map(|snapshot| count(snapshot, property));
        counts.reduce(u64::saturating_add).map_or("rows".to_owned(), |total| counted(total, "row"))
    };
    let all_are = |operation: Operation| {
        snapshots.iter().all(|snapshot| snapshot.summary().operation == operation)
    };

    match before {
        None if snapshots.is_empty() => format!("Create table {key}"),
        None => format!("Create table {key} with {}", rows("added-records")),
        Some(before) if snapshots.is_empty() => {
            describe_metadata_change(key, change, before, after)
        }
        Some(_) if all_are(Operation::Append) => {
            format!("Append {} to {key}", rows("added-records"))
        }
        Some(_) if all_are(Operation::Delete) => {
            format!("Delete {} from {key}", rows("deleted-records"))
        }
        Some(_) if all_are(Operation::Replace) => format!("Compact {key}"),
        Some(_) => format!("Overwrite rows in {key}"),
    }
}

fn describe_metadata_change(
    key: &Key,
    change: &TableChange,
    before: &MetadataFile,
    after: &MetadataFile,
) -> String {
    let (old, new) = (before.metadata.current_schema(), after.metadata.current_schema());
    if old.schema_id() != new.schema_id() {
        let (old, new) = (old.as_struct().fields(), new.as_struct().fields());
        return match new.strip_prefix(old) {
            Some([added]) => format!("Add column {} to {key}", added.name.escape_debug()),
            _ => format!("Change the schema of {key}"),
        };
    }
    let action = change.updates.iter().find_map(|update| match update {
        TableUpdate::SetDefaultSpec { .. } => Some("Change the partitioning of"),
        TableUpdate::SetDefaultSortOrder { .. } => Some("Change the sort order of"),
        TableUpdate::UpgradeFormatVersion { .. } => Some("Upgrade the format of"),
        TableUpdate::RemoveSnapshots { .. } => Some("Expire snapshots of"),
        TableUpdate::SetSnapshotRef { ref_name, .. } if ref_name == MAIN_BRANCH => {
            Some("Set the current snapshot of")
        }
        TableUpdate::SetSnapshotRef { .. } | TableUpdate::RemoveSnapshotRef { .. } => {
            Some("Change the table-level refs of")
        }
        TableUpdate::SetProperties { .. } | TableUpdate::RemoveProperties { .. } => {
            Some("Change the properties of")
        }
        TableUpdate::SetStatistics { .. } => Some("Update the statistics of"),
        _ => None,
    });
    format!("{} {key}", action.unwrap_or("Update"))
}
