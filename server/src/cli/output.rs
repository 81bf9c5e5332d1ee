//! Printing results, for people or as JSON.

use std::io::{self, Write};

use anyhow::Result;
use morag_model::{Change, ChangeKind};
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn show<T: Serialize>(
        self,
        value: &T,
        lines: impl FnOnce(&T) -> Vec<String>,
    ) -> Result<()> {
        let mut stdout = io::BufWriter::new(io::stdout().lock());
        if self.json {
            writeln!(stdout, "{}", serde_json::to_string_pretty(value)?)?;
        } else {
            lines(value).iter().try_for_each(|line| writeln!(stdout, "{}", printable(line)))?;
        }
        Ok(stdout.flush()?)
    }
}

/// Keeps other people's text from steering the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// A row's value, on one line.
pub fn cell(value: &serde_json::Value) -> String {
    morag_model::cell_text(value).map_or("NULL".to_owned(), |text| text.replace('\n', "\\n"))
}

/// Pads every column but the last to its widest cell.
pub fn columns<R: AsRef<[String]>>(rows: impl IntoIterator<Item = R>) -> Vec<String> {
    let rows = Vec::from_iter(rows);
    let width = |index: usize| {
        rows.iter().map(|row| row.as_ref()[index].chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.first().map_or(0, |row| row.as_ref().len())).map(width).collect();
    let line = |row: &R| {
        let cells: Vec<_> = row
            .as_ref()
            .iter()
            .zip(&widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()))
            .collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

pub fn change_lines(changes: &[Change]) -> Vec<String> {
    columns(changes.iter().map(|change| {
        let mark = match change.kind() {
            ChangeKind::Added => "A",
            ChangeKind::Modified => "M",
            ChangeKind::Removed => "D",
        };
        [mark.to_owned(), change.content_kind().to_string(), change.key.to_string()]
    }))
}
