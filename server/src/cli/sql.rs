//! `morag sql`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use clap::Args;
use morag_model::wording::counted;
use morag_model::{Key, MAX_RESULT_ROWS, Revision, Sql, SqlResult};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::output::{Output, cell, columns};
use crate::client::Client;
use crate::spreadsheet;

#[derive(Args)]
pub struct SqlArgs {
    /// One statement, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// For tables that name no ref, as "orders@dev" does [default: the default branch]
    #[arg(long = "ref", value_name = "REF")]
    revision: Option<Revision>,
    /// For tables that name no namespace
    #[arg(long)]
    namespace: Option<Key>,
    /// Stop after this many rows; without it, a result over 100,000 rows fails
    #[arg(short = 'n', long)]
    limit: Option<usize>,
    /// Print CSV, in which text stays text in a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

/// An object whose members keep the order of the columns.
struct Row<'a>(&'a [String], &'a [Value]);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}

impl SqlArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let Self { query, revision, namespace, limit, csv } = self;
        let query = if query == "-" { io::read_to_string(io::stdin())? } else { query };
        let result: SqlResult = client
            .post(
                "/sql",
                &Sql { query, revision, namespace, limit: limit.or(Some(MAX_RESULT_ROWS)) },
            )
            .await?;
        // A script must not take part of a result for all of it.
        ensure!(
            !result.has_more || limit == Some(result.rows.len()),
            "the result is over the limit of 100,000 rows or 32 MB; narrow the query, or give a lower --limit"
        );
        if csv {
            return Ok(io::stdout().write_all(&spreadsheet::of_result(&result)?)?);
        }
        let mut names: Vec<String> = Vec::new();
        for column in &result.columns {
            // A join can give two columns one name.
            let mut spellings = [column.name.clone()]
                .into_iter()
                .chain((2..).map(|number| format!("{}_{number}", column.name)));
            names.extend(spellings.find(|name| !names.contains(name)));
        }
        out.show(&result.rows.iter().map(|row| Row(&names, row)).collect::<Vec<_>>(), |rows| {
            let lines = columns(
                [names.clone()]
                    .into_iter()
                    .chain(rows.iter().map(|row| row.1.iter().map(cell).collect())),
            );
            let more = if result.has_more { ", and more" } else { "" };
            [lines, vec![format!("({}{more})", counted(rows.len() as u64, "row"))]].concat()
        })
    }
}
