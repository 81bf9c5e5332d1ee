//! Merging all of a table's metadata but its snapshots.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use morag_model::Problem;

use super::field_ids::NewIds;
use super::lineage::Lineage;
use super::work::Work;
use super::{columns, conflict, pick};
use crate::table::layout::{PartitionSpec, SortOrder, Term};
use crate::table::{MAIN, Snapshot, TableMetadata, WRITE_PATHS};

/// The merged table's IDs for the source's specs and sort orders that its files use.
#[derive(Default)]
pub(super) struct Ids {
    pub specs: HashMap<i32, i32>,
    pub sort_orders: HashMap<i64, i64>,
}

pub(super) fn merge(
    base: &TableMetadata,
    target: &Work,
    source: &Work,
    lineage: &Lineage,
) -> Result<(TableMetadata, Ids), Problem> {
    let (ours, theirs) = (target.now.table, source.now.table);
    let mut merged = ours.clone();
    if theirs.format_version > base.format_version {
        merged.format_version = merged.format_version.max(theirs.format_version);
    } else if theirs.format_version > ours.format_version && source.written().next().is_some() {
        return Err(conflict(format!(
            "the source's files are of format {}, and the target is of format {}",
            theirs.format_version, ours.format_version
        )));
    }
    merged.last_partition_id = ours.last_partition_id.max(theirs.last_partition_id);
    merged.last_sequence_number = ours
        .last_sequence_number
        .max(theirs.last_sequence_number)
        .filter(|_| merged.format_version > 1);

    let new_ids = columns::merge(&mut merged, base, target, source, lineage)?;
    let ids = merge_layout(&mut merged, base, source, &new_ids)?;

    let location = pick(&base.location, &ours.location, &theirs.location);
    merged.location = location.ok_or_else(|| conflict("both sides moved the table"))?.clone();
    let [a, b, c] = [base, ours, theirs].map(|table| {
        let is_morags = |name: &str| {
            WRITE_PATHS.iter().any(|(path, _)| *path == name) && table.chosen_path(name).is_none()
        };
        table.properties.clone().into_iter().filter(|(name, _)| !is_morags(name)).collect()
    });
    merged.properties = merge_maps("property", &a, &b, &c)?;
    merged.protect();
    const NAME_MAPPING: &str = "schema.name-mapping.default";
    if !new_ids.is_empty() && a.get(NAME_MAPPING) != c.get(NAME_MAPPING) {
        return Err(conflict(
            "both sides used the same new field ID, and the source's name mapping has it",
        ));
    }
    let [a, b, c] = [base, ours, theirs].map(|table| {
        let is_derived = |name: &str| matches!(name, "schema" | "partition-spec");
        table.other.clone().into_iter().filter(|(name, _)| !is_derived(name)).collect()
    });
    merged.other = merge_maps("metadata field", &a, &b, &c)?.into_iter().collect();
    merge_refs(&mut merged, base, theirs, &new_ids)?;
    merged.conform()?;
    Ok((merged, ids))
}

fn merge_maps<T: Clone + PartialEq>(
    what: &str,
    base: &BTreeMap<String, T>,
    target: &BTreeMap<String, T>,
    source: &BTreeMap<String, T>,
) -> Result<BTreeMap<String, T>, Problem> {
    let mut merged = BTreeMap::new();
    for name in target.keys().chain(source.keys()) {
        let value = pick(base.get(name), target.get(name), source.get(name));
        let value =
            value.ok_or_else(|| conflict(format!("both sides changed the {what} {name}")))?;
        merged.extend(value.map(|value| (name.clone(), value.clone())));
    }
    Ok(merged)
}

fn renumber(term: &mut Term, new_ids: &NewIds) {
    term.source_id = term.source_id.map(|id| new_ids.get(&id).copied().unwrap_or(id));
}

fn merge_layout(
    merged: &mut TableMetadata,
    base: &TableMetadata,
    source: &Work,
    new_ids: &NewIds,
) -> Result<Ids, Problem> {
    let (theirs, mut ids) = (source.now.table, Ids::default());
    let old_layout = (merged.default_spec_id, merged.default_sort_order_id);
    let their_spec = |id| {
        let mut spec = theirs.spec_by_id(id)?.clone();
        spec.fields.iter_mut().for_each(|field| renumber(&mut field.term, new_ids));
        Ok::<_, Problem>(spec)
    };
    let their_order = |mut order: SortOrder| {
        order.fields.iter_mut().for_each(|field| renumber(&mut field.term, new_ids));
        order
    };

    let new_files = || {
        source
            .steps
            .iter()
            .map(|step| &step.delta)
            .chain([&source.net])
            .flat_map(|delta| delta.added.values())
    };
    for id in new_files().map(|file| file.spec_id()).collect::<BTreeSet<_>>() {
        ids.specs.insert(id, adopt_spec(merged, their_spec(id)?, true)?);
    }
    let used: BTreeSet<_> = new_files().filter_map(|file| file.entry.sort_order_id).collect();
    for order in theirs.sort_orders.iter().filter(|order| used.contains(&order.order_id.into())) {
        ids.sort_orders.insert(
            order.order_id.into(),
            merged.add_sort_order(their_order(order.clone()))?.into(),
        );
    }

    let spec = their_spec(theirs.default_spec_id)?;
    let shape = |spec: &PartitionSpec| {
        spec.fields.iter().map(|field| (field.name.clone(), field.term.clone())).collect::<Vec<_>>()
    };
    let own = shape(merged.spec()?);
    if *pick(&shape(base.spec()?), &own, &shape(&spec))
        .ok_or_else(|| conflict("both sides changed the partitioning"))?
        != own
    {
        merged.default_spec_id = adopt_spec(merged, spec, false)?;
    }
    let (order, own) = (their_order(theirs.sort_order()?), merged.sort_order()?);
    if *pick(&base.sort_order()?.fields, &own.fields, &order.fields)
        .ok_or_else(|| conflict("both sides changed the sort order"))?
        != own.fields
    {
        merged.default_sort_order_id = merged.add_sort_order(order)?;
    }
    if old_layout != (merged.default_spec_id, merged.default_sort_order_id)
        || merged.schema()?.fields != base.schema()?.fields
    {
        merged
            .check_layout()
            .map_err(|fault| conflict(format!("the merged table would not be valid: {fault}")))?;
    }
    Ok(ids)
}

/// Returns the ID that it has in `merged`. Manifests fix the field IDs of a spec that `has_files`.
fn adopt_spec(
    merged: &mut TableMetadata,
    mut spec: PartitionSpec,
    has_files: bool,
) -> Result<i32, Problem> {
    for field in &mut spec.fields {
        // Format 1 drops a field by making it void.
        let differs = |own: &Term| {
            own.source_id != field.term.source_id
                || *own != field.term && own.transform != "void" && field.term.transform != "void"
        };
        let mut known = merged.partition_specs.iter().flat_map(|spec| &spec.fields);
        if let Some(own) = known.find(|own| own.field_id == field.field_id && differs(&own.term)) {
            if has_files || merged.format_version == 1 {
                return Err(conflict(format!(
                    "the two sides use one partition field ID for {} and for {}",
                    own.name, field.name
                )));
            }
            field.field_id = None;
        }
    }
    merged.add_spec(spec)
}

/// A tag or a branch of the table keeps exactly its snapshot, so that one comes along as it is.
fn merge_refs(
    merged: &mut TableMetadata,
    base: &TableMetadata,
    source: &TableMetadata,
    new_ids: &NewIds,
) -> Result<(), Problem> {
    let [a, b, c] = [base, &*merged, source]
        .map(|table| table.refs.clone().into_iter().filter(|(name, _)| name != MAIN).collect());
    let mut refs = merge_maps("table-level ref", &a, &b, &c)?;
    for (name, target) in &refs {
        let Some(snapshot) = source
            .snapshot(target.snapshot_id)
            .filter(|_| merged.snapshot(target.snapshot_id).is_none())
        else {
            continue;
        };
        let mut keeps_its_ids =
            new_ids.is_empty() && source.format_version == merged.format_version;
        for spec in &source.partition_specs {
            keeps_its_ids &= adopt_spec(merged, spec.clone(), true)? == spec.spec_id;
        }
        if !keeps_its_ids {
            return Err(conflict(format!(
                "the source's table-level ref {name} depends on IDs that differ on the target"
            )));
        }
        let schema =
            source.schemas.iter().find(|schema| Some(schema.schema_id) == snapshot.schema_id);
        let schema_id =
            schema.map(|schema| schema.clone().add_to(&mut merged.schemas)).transpose()?;
        merged.snapshots.push(Arc::new(Snapshot { schema_id, ..snapshot.clone() }));
    }
    if let Some(mut main) = merged.refs.remove(MAIN) {
        let retention = |table: &TableMetadata| {
            table.refs.get(MAIN).map(|main| main.other.clone()).unwrap_or_default()
        };
        main.other = pick(retention(base), main.other, retention(source))
            .ok_or_else(|| conflict("both sides changed the retention of snapshots"))?;
        refs.insert(MAIN.to_owned(), main);
    }
    merged.refs = refs;
    Ok(())
}
