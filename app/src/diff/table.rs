//! What differs inside one table or view.

use leptos::prelude::*;
use morag_model::wording::{grouped, size};
use morag_model::{FileCounts, Key, PartitionChange, Revision, TableDiff};

use super::definition_changes;
use super::rows::changed_rows;
use crate::api;
use crate::components::{loaded_later, nothing, table};

#[derive(Clone)]
pub struct TableComparison {
    pub from: Revision,
    pub to: Revision,
    pub key: Key,
}

impl TableComparison {
    pub fn path(&self, more: &[(&str, &dyn ToString)]) -> String {
        let sides: [(&str, &dyn ToString); 3] =
            [("from", &self.from), ("to", &self.to), ("key", &self.key)];
        api::path("/table-diff", &[&sides, more].concat())
    }

    /// Everything that differs, in brief, fetched when it is shown.
    pub fn brief(self) -> AnyView {
        loaded_later((self.path(&[]), None), "Reading the table…", move |diff: TableDiff| {
            let partitions = diff.partitions.as_deref().unwrap_or_default();
            if diff.definition.is_empty() && partitions.is_empty() {
                return nothing("Its definition and its files are the same.");
            }
            let data = (!partitions.is_empty())
                .then(|| (Self::files(partitions, 10), self.rows(&diff, "", 10)));
            (definition_changes(&diff.definition), data).into_any()
        })
    }

    pub fn files(partitions: &[PartitionChange], most: usize) -> AnyView {
        if partitions.is_empty() {
            return nothing("Both sides have the same files.");
        }
        let row = |change: &PartitionChange| {
            let figure = |measure: fn(&FileCounts) -> u64, format: fn(u64) -> String| {
                let part = |counts, class: &'static str, sign| {
                    (measure(counts) > 0).then(|| view! { <span class=class>{format!("{sign}{}", format(measure(counts)))}</span> })
                };
                view! { <td class="figure">{part(&change.added, "gained", '+')}" "{part(&change.removed, "lost", '−')}</td> }
            };
            let name =
                if change.partition.is_empty() { "The whole table" } else { &change.partition };
            view! {
                <tr>
                    <td class="key wide">{name.to_owned()}</td>
                    {[figure(|of| of.rows, grouped), figure(|of| of.data_files, grouped), figure(|of| of.delete_files, grouped), figure(|of| of.bytes, size)]}
                </tr>
            }
            .into_any()
        };
        let headings = ["Partition", "Rows in files", "Data files", "Delete files", "Size"];
        let cut = (partitions.len() > most).then(|| {
            view! { <p class="hint">{format!("{most} of {} partitions are shown.", grouped(partitions.len() as u64))}</p> }
        });
        (table("Files", &headings, partitions.iter().take(most).map(row)), cut).into_any()
    }

    /// Between the very commits that `diff` is of.
    pub fn rows(&self, diff: &TableDiff, by: &str, most: usize) -> AnyView {
        let pinned =
            Self { from: self.from.at(diff.from), to: self.to.at(diff.to), key: self.key.clone() };
        let path = pinned.path(&[("depth", &"rows"), ("by", &by), ("limit", &most)]);
        loaded_later((path, None), "Reading the files that differ…", |diff: TableDiff| {
            changed_rows(&diff.rows.unwrap_or_default())
        })
    }
}
