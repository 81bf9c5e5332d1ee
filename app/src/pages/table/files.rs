//! A snapshot's manifests and files. A click on one narrows the page to it.

use leptos::prelude::*;
use morag_model::wording::{counted, grouped, size};
use morag_model::{
    ColumnStatistics, FileReport, FileSummary, ManifestSummary, Problem, SmallFiles,
};

use super::{Query, Subject};
use crate::api;
use crate::components::{
    Cell, copyable_fact, facts, heading, listing, loaded, next_page, nothing, warning,
};

pub(super) fn tab(subject: Subject, query: &Query) -> Result<AnyView, Problem> {
    let (manifest, file) = (query.text("manifest"), query.text("file"));
    let asked =
        [query.kept(&["snapshot", "manifest", "file", "offset"]), vec![("limit", "50".to_owned())]]
            .concat();
    Ok(loaded(api::fetch(subject.path("/table/files", &asked)), move |report: FileReport| {
        let Some(snapshot) = report.snapshot_id else {
            return nothing("Nothing has been written yet.");
        };
        let link = |more: &[(&'static str, String)]| {
            subject.link("files", &[&[("snapshot", snapshot.to_string())], more].concat())
        };
        let narrowed = [("Manifest", &manifest), ("File", &file)]
            .into_iter()
            .filter(|(_, path)| !path.is_empty());
        let narrowed: Vec<_> = narrowed.map(|(name, path)| copyable_fact(name, path)).collect();
        let (place, manifests) = if narrowed.is_empty() {
            (None, Some((heading("Manifests"), manifests(&report.manifests, &link))))
        } else {
            (
                Some(
                    view! { {facts(narrowed)}<p class="hint"><a href=link(&[])>"All files of the snapshot"</a></p> },
                ),
                None,
            )
        };
        let extent = if report.is_partial {
            ", in its first manifests. Choose a manifest to see the others."
        } else {
            "."
        };
        let next = report
            .next
            .map(|offset| link(&[("manifest", manifest.clone()), ("offset", offset.to_string())]));
        let of_some = report.are_statistics_partial.then(|| {
            view! { <p class="hint">{format!("Of the first {} only.", counted(report.files_in_statistics, "data file"))}</p> }
        });
        view! {
            {report.small_files.as_ref().map(small_files)}
            <p class="lead">{counted(report.file_count, "file")}" of snapshot "<code>{snapshot.to_string()}</code>{extent}</p>
            {place}
            {files(&report.files, &link)}
            {next_page(next)}
            {heading("Column statistics")}
            {of_some}
            {statistics(&report.statistics)}
            {manifests}
        }
        .into_any()
    }))
}

type Link<'a> = &'a dyn Fn(&[(&'static str, String)]) -> String;

fn small_files(&SmallFiles { files, partitions, under_bytes }: &SmallFiles) -> AnyView {
    let place = if partitions == 1 {
        String::new()
    } else {
        format!(" in {}", counted(partitions, "partition"))
    };
    let text = format!(
        "{}{place} are under {}. A compaction would make reads faster.",
        counted(files, "data file"),
        size(under_bytes)
    );
    warning("Many small files".to_owned(), text, ().into_any())
}

fn name_of(path: &str) -> Cell {
    Cell::new("mono clipped", path.rsplit('/').next().unwrap_or(path))
}

fn files(all: &[FileSummary], link: Link) -> AnyView {
    let row = |file: &FileSummary| {
        vec![
            name_of(&file.path)
                .linked(link(&[("manifest", file.manifest.clone()), ("file", file.path.clone())])),
            Cell::new("", file.content.as_str().replace('_', " ")),
            Cell::new("wide", if file.partition.is_empty() { "–" } else { &file.partition }),
            Cell::number(Some(file.rows), grouped),
            Cell::number(Some(file.bytes), size),
        ]
    };
    listing(
        "Files",
        &["File", "Holds", "Partition", "#Rows", "#Size"],
        all.iter().map(row).collect(),
    )
}

fn manifests(all: &[ManifestSummary], link: Link) -> AnyView {
    let row = |manifest: &ManifestSummary| {
        vec![
            name_of(&manifest.path).linked(link(&[("manifest", manifest.path.clone())])),
            Cell::new("", if manifest.holds_deletes { "deletes" } else { "data" }),
            Cell::new("mono", manifest.added_in),
            Cell::new("number", manifest.spec_id),
            Cell::number(manifest.files, grouped),
            Cell::number(manifest.rows, grouped),
        ]
    };
    listing(
        "Manifests",
        &["Manifest", "Holds", "Added in", "#Spec", "#Files", "#Rows"],
        all.iter().map(row).collect(),
    )
}

fn statistics(all: &[ColumnStatistics]) -> AnyView {
    let bound = |value: &Option<String>| Cell::new("mono clipped", value.as_deref().unwrap_or("–"));
    let row = |column: &ColumnStatistics| {
        vec![
            Cell::new("key wide", &column.name),
            Cell::new("mono", &column.data_type),
            bound(&column.lower),
            bound(&column.upper),
            Cell::number(column.values, grouped),
            Cell::number(column.nulls, grouped),
            Cell::number(column.bytes, size),
        ]
    };
    let headings = ["Column", "Type", "Lower bound", "Upper bound", "#Values", "#Nulls", "#Size"];
    listing("Column statistics", &headings, all.iter().map(row).collect())
}
