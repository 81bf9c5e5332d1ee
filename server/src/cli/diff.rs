//! `morag diff`.

use anyhow::{Context, Result, ensure};
use clap::Args;
use morag_model::wording::{counted, grouped};
use morag_model::{
    Change, ContentKind, Depth, Diff, FileCounts, Key, Revision, RowDiff, TableDiff,
};
use serde::Serialize;

use super::Exit;
use super::output::{Output, cell, change_lines, columns};
use crate::client::Client;
use crate::http::morag::history::DiffParams;
use crate::http::morag::rows::TableDiffParams;

#[derive(Args)]
pub struct DiffArgs {
    from: Revision,
    to: Revision,
    /// Compare only this table or view, as with --summary
    #[arg(long, value_name = "KEY")]
    table: Option<Key>,
    /// Compare schemas, partitioning, properties and views' SQL
    #[arg(long)]
    metadata: bool,
    /// And count rows, files and bytes by partition, from manifests alone
    #[arg(long)]
    summary: bool,
    /// And compare the rows, in the files that differ
    #[arg(long)]
    rows: bool,
    /// The columns that identify a row [default: the table's identifier fields]
    #[arg(long, value_name = "COLUMNS", requires = "rows")]
    by: Option<String>,
    /// How many rows to show for each table; all are counted
    #[arg(short = 'n', long, default_value_t = 20)]
    limit: usize,
    /// Exit with 1 if they differ, and with 2 on an error; with --rows, only data counts
    #[arg(long)]
    pub exit_code: bool,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    keys: Diff,
    tables: Vec<TableDiff>,
    differs: bool,
}

impl DiffArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let report = self.compare(client).await?;
        // A reader that has had enough must not change the verdict.
        let shown = out.show(&report, |report| self.lines(report));
        ensure!(!(self.exit_code && report.differs), Exit(1));
        shown
    }

    fn depth(&self) -> Option<Depth> {
        let asked = [
            (self.rows, Depth::Rows),
            (self.summary, Depth::Summary),
            (self.metadata, Depth::Metadata),
            (self.table.is_some(), Depth::Summary),
        ];
        asked.into_iter().find_map(|(is_asked, depth)| is_asked.then_some(depth))
    }

    async fn compare(&self, client: &Client) -> Result<Report> {
        let mut keys: Diff = client
            .get("/diff", &DiffParams { from: self.from.clone(), to: self.to.clone() })
            .await?;
        keys.changes.retain(|change| self.table.as_ref().is_none_or(|key| change.key == *key));
        let opens = |change: &&Change| {
            let kind = change.content_kind();
            matches!(kind, ContentKind::Table | ContentKind::View)
                && change.before.iter().all(|before| before.kind() == kind)
        };
        let wanted = match &self.table {
            Some(key) => vec![key],
            None => keys
                .changes
                .iter()
                .filter(opens)
                .filter(|_| self.depth().is_some())
                .map(|change| &change.key)
                .collect(),
        };
        let mut tables: Vec<TableDiff> = Vec::new();
        for key in wanted {
            let params = TableDiffParams {
                from: self.from.at(keys.from),
                to: self.to.at(keys.to),
                key: key.clone(),
                depth: self.depth(),
                by: self.by.clone(),
                limit: Some(self.limit),
            };
            let table: TableDiff = client
                .get("/table-diff", &params)
                .await
                .with_context(|| format!("cannot compare {key}"))?;
            // A renamed table comes up under both its names.
            if !tables
                .iter()
                .any(|known| known.from_key == table.from_key && known.to_key == table.to_key)
            {
                tables.push(table);
            }
        }
        let differs = match self.rows {
            true => {
                tables.iter().any(TableDiff::data_differs)
                    || keys.changes.iter().any(|change| !opens(&change) && !change.is_namespace())
            }
            false => !keys.changes.is_empty(),
        };
        ensure!(
            differs || !keys.is_partial || self.table.is_some() || !self.exit_code,
            "the tables that you may read do not differ, but a rule may hide others; name one with --table"
        );
        Ok(Report { keys, tables, differs })
    }

    fn lines(&self, report: &Report) -> Vec<String> {
        let mut lines = change_lines(&report.keys.changes);
        for table in &report.tables {
            let details = details(table);
            if !details.is_empty() {
                lines.extend([
                    String::new(),
                    table.to_key.as_ref().unwrap_or(&table.key).to_string(),
                ]);
                lines.extend(details.into_iter().map(|line| format!("  {line}")));
            }
        }
        if self.rows && !report.differs {
            lines.extend([
                String::new(),
                format!(
                    "{} and {} hold the same data{}",
                    self.from.abbreviated(),
                    self.to.abbreviated(),
                    match &self.table {
                        Some(key) => format!(" in {key}"),
                        None if report.keys.is_partial =>
                            " in the tables that you may read".to_owned(),
                        None => String::new(),
                    }
                ),
            ]);
        }
        lines.into_iter().skip_while(String::is_empty).collect()
    }
}

fn details(table: &TableDiff) -> Vec<String> {
    let mut lines = Vec::new();
    for change in &table.definition {
        let text = match (&change.before, &change.after) {
            (Some(before), Some(after)) => format!("~ {}: {before} -> {after}", change.subject()),
            (None, after) => {
                format!("+ {}: {}", change.subject(), after.as_deref().unwrap_or_default())
            }
            (Some(before), None) => format!("- {}: {before}", change.subject()),
        };
        lines.push(text.replace('\n', "\n      "));
    }
    if let Some(partitions) = table.partitions.as_ref().filter(|all| !all.is_empty()) {
        let measures: [fn(&FileCounts) -> u64; 4] =
            [|of| of.rows, |of| of.data_files, |of| of.delete_files, |of| of.bytes];
        let rows = partitions.iter().map(|change| {
            let name =
                if change.partition.is_empty() { "(whole table)" } else { &change.partition };
            let [a, b, c, d] = measures.map(|measure| {
                format!(
                    "+{} -{}",
                    grouped(measure(&change.added)),
                    grouped(measure(&change.removed))
                )
            });
            [name.replace('\n', " "), a, b, c, d]
        });
        lines.extend(columns(
            [["partition", "rows in files", "data files", "delete files", "bytes"]
                .map(str::to_owned)]
            .into_iter()
            .chain(rows),
        ));
    }
    lines.extend(table.rows.iter().flat_map(row_lines));
    lines
}

fn row_lines(diff: &RowDiff) -> Vec<String> {
    let mut lines =
        vec![format!("{} ({} read)", diff.in_words(), counted(diff.files_read, "file"))];
    lines.extend(
        (!diff.left_out.is_empty()).then(|| format!("Not compared: {}", diff.left_out.join(", "))),
    );
    let headings = [String::new()]
        .into_iter()
        .chain(diff.columns.iter().map(|column| column.name.clone()))
        .collect();
    let rows = diff.sample.iter().map(|change| {
        let (mark, cells): (_, Vec<_>) = match (&change.before, &change.after) {
            (Some(before), Some(after)) => (
                "~",
                before
                    .iter()
                    .zip(after)
                    .map(
                        |(a, b)| {
                            if a == b { cell(a) } else { format!("{} -> {}", cell(a), cell(b)) }
                        },
                    )
                    .collect(),
            ),
            (None, row) => ("+", row.iter().flatten().map(cell).collect()),
            (row, None) => ("-", row.iter().flatten().map(cell).collect()),
        };
        [
            vec![if change.count > 1 {
                format!("{mark}{}", change.count)
            } else {
                mark.to_owned()
            }],
            cells,
        ]
        .concat()
    });
    if !diff.sample.is_empty() {
        lines.extend(columns([headings].into_iter().chain(rows)));
    }
    lines.extend(diff.has_more.then(|| "… and more; see --limit".to_owned()));
    lines
}
