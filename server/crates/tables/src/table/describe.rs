//! Commit messages that say what happened to a table.

use morag_model::Key;
use morag_model::wording::counted;

use super::update::Update;
use super::{MAIN, MetadataFile, Snapshot, TableChange};

/// One line for the most important thing that `change` did.
pub fn describe(
    key: &Key,
    change: &TableChange,
    before: Option<&MetadataFile>,
    after: &MetadataFile,
) -> String {
    let snapshots: Vec<&Snapshot> = change.snapshots().collect();
    let rows = |properties: &[&str]| {
        let counts = snapshots
            .iter()
            .flat_map(|snapshot| properties.iter().filter_map(|name| snapshot.count(name)));
        counts.reduce(u64::saturating_add).map_or("rows".to_owned(), |total| counted(total, "row"))
    };
    let all_are = |operation| snapshots.iter().all(|snapshot| snapshot.operation() == operation);
    let added = rows(&["added-records"]);
    let with_rows = if snapshots.is_empty() { String::new() } else { format!(" with {added}") };
    let replaces = |update: &Update| matches!(update, Update::RemoveSnapshotRef { ref_name } if ref_name == MAIN);

    let Some(before) = before else { return format!("Create table {key}{with_rows}") };
    // A replacement starts a new line of snapshots, and Java does not always say so.
    let starts_anew = snapshots.first().is_some_and(|first| first.parent_snapshot_id.is_none())
        && before
            .metadata
            .current_snapshot()
            .is_some_and(|id| Some(id) != after.metadata.current_snapshot());
    if starts_anew || change.updates.iter().any(replaces) {
        return format!("Replace table {key}{with_rows}");
    }
    let Some(last) = snapshots.last() else {
        return describe_metadata_change(key, change, before, after);
    };
    let action = if all_are("append") {
        format!("Append {added} to {key}")
    } else if all_are("delete") {
        format!("Delete {} from {key}", rows(&["deleted-records", "added-position-deletes"]))
    } else if all_are("replace") {
        format!("Compact {key}")
    } else {
        format!("Overwrite rows in {key}")
    };
    let mut refs =
        after.metadata.refs.iter().filter(|(_, target)| target.snapshot_id == last.snapshot_id);
    match refs.next() {
        _ if after.metadata.current_snapshot() == Some(last.snapshot_id) => action,
        Some((name, _)) => format!("{action}, on its ref {}", name.escape_debug()),
        None => format!("{action}, in a staged snapshot"),
    }
}

fn describe_metadata_change(
    key: &Key,
    change: &TableChange,
    before: &MetadataFile,
    after: &MetadataFile,
) -> String {
    if before.metadata.current_schema_id != after.metadata.current_schema_id {
        let columns = |file: &MetadataFile| {
            file.metadata.schema().and_then(|schema| schema.columns()).unwrap_or_default()
        };
        return match columns(after).strip_prefix(columns(before).as_slice()) {
            Some([added, parts @ ..]) if parts.iter().all(|part| part.depth > added.depth) => {
                format!("Add column {} to {key}", added.name.escape_debug())
            }
            _ => format!("Change the schema of {key}"),
        };
    }
    let action = change.updates.iter().find_map(|update| match update {
        Update::SetDefaultSpec { .. } => Some("Change the partitioning of"),
        Update::SetDefaultSortOrder { .. } => Some("Change the sort order of"),
        Update::UpgradeFormatVersion { .. } => Some("Upgrade the format of"),
        Update::RemoveSnapshots { .. } => Some("Expire snapshots of"),
        Update::SetSnapshotRef { ref_name, .. } if ref_name == MAIN => {
            Some("Set the current snapshot of")
        }
        Update::SetSnapshotRef { .. } | Update::RemoveSnapshotRef { .. } => {
            Some("Change the table-level refs of")
        }
        Update::SetProperties { .. } | Update::RemoveProperties { .. } => {
            Some("Change the properties of")
        }
        Update::SetLocation { .. } => Some("Change the location of"),
        Update::SetStatistics { .. } | Update::SetPartitionStatistics { .. } => {
            Some("Update the statistics of")
        }
        _ => None,
    });
    format!("{} {key}", action.unwrap_or("Update"))
}
