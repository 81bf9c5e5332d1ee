//! Partitions, in a form that compares across specs and branches.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::DateTime;
use morag_model::Problem;

use super::values::{ColumnTypes, bound, to_json};
use crate::invalid;
use crate::manifest::{Datum, Entry, ManifestFile};
use crate::table::TableMetadata;
use crate::table::layout::PartitionSpec;

/// A source column's ID and a transform.
type Term = (i32, String);

/// Empty for a table that is not partitioned.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::table) struct Partition(Vec<(Term, Datum)>);

/// With each field's position and ID. A void field tells no rows apart.
fn terms(spec: &PartitionSpec) -> impl Iterator<Item = (usize, i32, Term)> {
    let fields = spec.fields.iter().enumerate().filter(|(_, field)| field.term.transform != "void");
    fields.map(|(position, field)| {
        let id = field.field_id.unwrap_or_default();
        // A transform of several columns equals only itself.
        (position, id, (field.term.source_id.unwrap_or(-id), field.term.transform.clone()))
    })
}

fn result_type<'a>((source, transform): &Term, columns: &'a ColumnTypes) -> &'a str {
    match transform.split('[').next() {
        Some("identity" | "truncate") => columns.data_type(*source),
        Some("day") => "date",
        Some("bucket" | "year" | "month" | "hour") => "int",
        _ => "",
    }
}

impl Partition {
    pub fn of(table: &TableMetadata, entry: &Entry) -> Result<Self, Problem> {
        let values =
            terms(table.spec_by_id(entry.origin.manifest.spec_id)?).map(|(position, id, term)| {
                let absent =
                    || invalid(format!("the partition of {} does not fit its spec", entry.path));
                Ok((term, entry.partition_value(id, position).ok_or_else(absent)?.clone()))
            });
        values.collect::<Result<_, _>>().map(Self)
    }

    pub fn is_whole_table(&self) -> bool {
        self.0.is_empty()
    }

    /// The columns that have one value throughout.
    pub fn constants(&self) -> impl Iterator<Item = (i32, &Datum)> {
        self.0
            .iter()
            .filter(|((_, transform), _)| transform == "identity")
            .map(|((id, _), value)| (*id, value))
    }

    /// False only if the manifest's summaries rule it out.
    pub fn may_be_in(
        &self,
        manifest: &ManifestFile,
        table: &TableMetadata,
        columns: &ColumnTypes,
    ) -> bool {
        let (Ok(spec), Some(summaries)) =
            (table.spec_by_id(manifest.spec_id), &manifest.partitions)
        else {
            return true;
        };
        terms(spec).all(|(position, _, term)| {
            let (Some(value), Some(summary)) = (self.value(&term), summaries.get(position)) else {
                return true;
            };
            let limit = |bytes: &Option<_>| bound(result_type(&term, columns), bytes.as_ref()?);
            match (value, limit(&summary.lower), limit(&summary.upper)) {
                (Datum::Null, ..) => summary.has_null,
                (_, Some(lower), Some(upper)) => (&lower..=&upper).contains(&value),
                _ => true,
            }
        })
    }

    /// Such as `region=eu/day(placed_at)=2026-03-01`.
    pub fn describe(&self, columns: &ColumnTypes) -> String {
        let part = |(term, value): &(Term, Datum)| {
            let column = columns.0.get(&term.0).map_or("?", |column| &column.name);
            let text = match (term.1.as_str(), value) {
                ("year", Datum::Int(years)) => years.saturating_add(1970).to_string(),
                ("month", Datum::Int(months)) => {
                    format!("{}-{:02}", 1970 + months.div_euclid(12), months.rem_euclid(12) + 1)
                }
                ("hour", Datum::Int(hours)) => {
                    DateTime::from_timestamp(hours.saturating_mul(3600), 0)
                        .map_or(hours.to_string(), |time| time.format("%Y-%m-%d-%H").to_string())
                }
                _ => match to_json(result_type(term, columns), value) {
                    serde_json::Value::String(text) => text,
                    other => other.to_string(),
                },
            };
            match term.1.as_str() {
                "identity" => format!("{column}={text}"),
                transform => format!("{transform}({column})={text}"),
            }
        };
        self.0.iter().map(part).collect::<Vec<_>>().join("/")
    }

    fn value(&self, term: &Term) -> Option<&Datum> {
        self.0.iter().find(|(own, _)| own == term).map(|(_, value)| value)
    }
}

/// The finer one of the first pair that may hold the same row.
pub(in crate::table) fn overlap<'a>(
    ours: impl IntoIterator<Item = &'a Partition>,
    theirs: impl IntoIterator<Item = &'a Partition>,
) -> Option<&'a Partition> {
    type ByTerms<'a> = BTreeMap<Vec<&'a Term>, BTreeSet<&'a Partition>>;
    fn by_terms<'a>(partitions: impl IntoIterator<Item = &'a Partition>) -> ByTerms<'a> {
        let mut groups = ByTerms::new();
        for partition in partitions {
            groups
                .entry(partition.0.iter().map(|(term, _)| term).collect())
                .or_default()
                .insert(partition);
        }
        groups
    }
    let theirs = by_terms(theirs);
    for (our_terms, ours) in by_terms(ours) {
        for (their_terms, theirs) in &theirs {
            let shared: Vec<_> =
                our_terms.iter().filter(|term| their_terms.contains(term)).collect();
            let values = |partition: &'a Partition| -> Vec<_> {
                shared.iter().map(|term| partition.value(term)).collect()
            };
            let taken: HashMap<_, _> =
                theirs.iter().map(|&theirs| (values(theirs), theirs)).collect();
            if let Some((ours, &theirs)) =
                ours.iter().find_map(|&ours| Some((ours, taken.get(&values(ours))?)))
            {
                return Some(if ours.0.len() >= theirs.0.len() { ours } else { theirs });
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partition(values: &[(i32, &str, i64)]) -> Partition {
        Partition(
            values
                .iter()
                .map(|&(id, transform, value)| ((id, transform.to_owned()), Datum::Int(value)))
                .collect(),
        )
    }

    #[test]
    fn partitions_overlap_unless_a_shared_field_differs() {
        let ours = partition(&[(1, "day", 5), (2, "identity", 1)]);
        for (theirs, overlaps) in [
            (partition(&[]), true),
            (partition(&[(1, "day", 5)]), true),
            (partition(&[(1, "day", 6)]), false),
            (partition(&[(1, "month", 6)]), true),
            (partition(&[(2, "identity", 2), (1, "day", 5)]), false),
        ] {
            assert_eq!(overlap([&ours], [&theirs]).is_some(), overlaps, "{theirs:?}");
        }
    }
}
