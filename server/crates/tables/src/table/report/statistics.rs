//! What data files record of each column, added up.

use std::cmp::Ordering;
use std::collections::HashMap;

use bytes::Bytes;
use morag_model::{Column, ColumnStatistics, cell_text};

use crate::manifest::{Datum, Entry, Statistics};
use crate::schema::family;
use crate::table::files::{bound, to_json};

/// `None` once a file has not recorded the figure.
struct Totals {
    values: Option<u64>,
    nulls: Option<u64>,
    bytes: Option<u64>,
    /// Lower and upper. The inner `None` is before any file has had a value.
    bounds: [Option<Option<Datum>>; 2],
}

pub(super) fn of(columns: &[Column], files: &[Entry]) -> Vec<ColumnStatistics> {
    let is_plain =
        |column: &&Column| !["struct", "list", "map"].contains(&family(&column.data_type));
    let nothing = || Totals {
        values: Some(0),
        nulls: Some(0),
        bytes: Some(0),
        bounds: [Some(None), Some(None)],
    };
    let mut totals: Vec<_> =
        columns.iter().filter(is_plain).map(|column| (column, nothing())).collect();
    for recorded in files.iter().map(Entry::statistics) {
        totals.iter_mut().for_each(|(column, totals)| totals.add(column, &recorded));
    }
    let finish = |(column, totals): (&Column, Totals)| {
        let [lower, upper] =
            totals.bounds.map(|limit| cell_text(&to_json(&column.data_type, &limit??)));
        ColumnStatistics {
            name: column.name.clone(),
            data_type: column.data_type.clone(),
            values: totals.values,
            nulls: totals.nulls,
            bytes: totals.bytes,
            lower,
            upper,
        }
    };
    totals.into_iter().map(finish).collect()
}

impl Totals {
    fn add(&mut self, column: &Column, recorded: &Statistics) {
        let count =
            |counts: &HashMap<i32, Datum>| u64::try_from(counts.get(&column.id)?.int()?).ok();
        let (values, nulls) = (count(&recorded.values), count(&recorded.nulls));
        for (total, more) in [
            (&mut self.values, values),
            (&mut self.nulls, nulls),
            (&mut self.bytes, count(&recorded.sizes)),
        ] {
            *total = total.zip(more).and_then(|(total, more)| total.checked_add(more));
        }
        if values.is_some() && values == nulls {
            return;
        }
        let sides = [(&recorded.lower, Ordering::Less), (&recorded.upper, Ordering::Greater)];
        for (limit, (limits, outward)) in self.bounds.iter_mut().zip(sides) {
            let new =
                limits.get(&column.id).and_then(|limit| decode(&column.data_type, limit.bytes()?));
            *limit = limit.take().zip(new).map(|(old, new)| match old {
                Some(old) if compare(&new, &old) != outward => Some(old),
                _ => Some(new),
            });
        }
    }
}

/// Also the types that `bound` leaves out, because nothing may be pruned by them.
fn decode(data_type: &str, bytes: &Bytes) -> Option<Datum> {
    let float = |number: f64| Some(Datum::Float(number.to_bits()));
    match (family(data_type), &bytes[..]) {
        ("boolean", [flag]) => Some(Datum::Int((*flag != 0).into())),
        ("uuid", _) => Some(Datum::Bytes(bytes.clone())),
        // By way of its text, 0.1 stays 0.1.
        ("float" | "double", &[a, b, c, d]) => {
            float(f32::from_le_bytes([a, b, c, d]).to_string().parse().ok()?)
        }
        ("double", all) => float(f64::from_le_bytes(all.try_into().ok()?)),
        _ => bound(data_type, bytes),
    }
}

fn compare(a: &Datum, b: &Datum) -> Ordering {
    match (a, b) {
        (Datum::Float(a), Datum::Float(b)) => f64::from_bits(*a).total_cmp(&f64::from_bits(*b)),
        _ => a.cmp(b),
    }
}
