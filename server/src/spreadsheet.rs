//! CSV in which text stays text.

use morag_model::{Problem, ProblemCode, SqlResult, cell_text};

pub fn lines(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> Result<Vec<u8>, Problem> {
    let failed = |error: &dyn ToString| ProblemCode::Internal.because(error.to_string());
    let mut csv =
        csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    for row in rows {
        csv.write_record(row).map_err(|error| failed(&error))?;
    }
    csv.into_inner().map_err(|error| failed(&error))
}

/// Numbers and times stay as they are. The byte order mark makes Excel read UTF-8.
pub fn of_result(result: &SqlResult) -> Result<Vec<u8>, Problem> {
    let headings = result.columns.iter().map(|column| as_text(&column.name)).collect();
    let rows = result.rows.iter().map(|row| {
        let cells = row.iter().zip(&result.columns).map(|(value, column)| {
            let is_plain = value.is_number()
                || ["decimal", "date", "time"]
                    .iter()
                    .any(|kind| column.data_type.starts_with(kind));
            let text = cell_text(value).unwrap_or_default();
            if is_plain { text } else { as_text(&text) }
        });
        cells.collect::<Vec<_>>()
    });
    Ok(["\u{feff}".into(), lines([headings].into_iter().chain(rows))?].concat())
}

/// A spreadsheet takes a cell that starts with anything but a letter for a formula, a number or a date.
/// One that splits at semicolons or tabs does not see the quotes, and starts more cells.
pub fn as_text(text: &str) -> String {
    let guarded = |(index, cell): (usize, &str)| {
        let is_safe = match index {
            0 => cell.chars().next().is_none_or(char::is_alphabetic),
            _ => !cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']),
        };
        format!("{}{cell}", if is_safe { "" } else { "'" })
    };
    text.split_inclusive([';', '\t', '\r', '\n']).enumerate().map(guarded).collect()
}
