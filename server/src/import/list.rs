//! A CSV file of names and metadata locations, as a query on a Hive, Glue or JDBC catalog gives.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use morag_model::{Key, Registered, Registration};

pub fn read(path: &Path) -> Result<Vec<Registration>> {
    parse(&decode(&std::fs::read(path)?)?)
}

/// Spreadsheets and PowerShell start a file with a mark that names its encoding.
fn decode(bytes: &[u8]) -> Result<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).ok()
    };
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).to_vec()).ok(),
    };
    text.context("it is not text in UTF-8 or UTF-16")
}

fn parse(text: &str) -> Result<Vec<Registration>> {
    let first_line = text
        .lines()
        .find(|line| !line.trim().is_empty() && !line.starts_with('#'))
        .unwrap_or_default();
    let delimiter = first_line.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new();
    reader
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .comment(Some(b'#'))
        .trim(csv::Trim::All);

    let (mut entries, mut may_be_header) = (Vec::new(), true);
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record?;
        let line = record.position().map_or(0, csv::Position::line);
        let is_first = may_be_header;
        match record.iter().filter(|field| !field.is_empty()).collect::<Vec<_>>()[..] {
            [] => continue,
            [_, location] if is_first && !location.contains('/') => {}
            [name, location] => {
                let key: Key = name.parse().with_context(|| format!("line {line}"))?;
                ensure!(
                    key.parent().is_some(),
                    "line {line}: {key} needs a namespace, as in sales.{key}"
                );
                entries.push(Registration {
                    key,
                    source: Registered::MetadataLocation(location.to_owned()),
                });
            }
            _ => bail!(
                "line {line}: write a name and a metadata location, as in sales.orders,/lake/orders/metadata/v3.metadata.json"
            ),
        }
        may_be_header = false;
    }
    ensure!(!entries.is_empty(), "it lists no table");
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_list_as_people_save_it() {
        let plain = "a.é,/x/1.json\na.u,\"/x/2,b.json\"\n";
        let utf16: Vec<u8> =
            format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [
            "\u{feff}Name;Location\r\na.é;/x/1.json;\r\n;\r\na.u;/x/2,b.json".as_bytes(),
            "# from Glue\n\n a.é \t/x/1.json\na.u\t/x/2,b.json\n".as_bytes(),
            &utf16,
        ] {
            assert_eq!(parse(&decode(bytes).unwrap()).unwrap(), parse(plain).unwrap());
        }
        assert_eq!(parse(plain).unwrap().len(), 2);
    }

    #[test]
    fn names_the_line_that_is_wrong() {
        for (text, cause) in [
            ("a.t,/1\na.u\n", "line 2: write a name"),
            ("t,/1", "needs a namespace"),
            ("", "no table"),
        ] {
            assert!(parse(text).unwrap_err().to_string().contains(cause), "{text:?}");
        }
    }
}
