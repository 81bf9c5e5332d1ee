//! Keys in paths and queries. Dots join the elements. An inner dot is either
//! the byte 0x1D, or, if the path starts with a dot, an escape with `*`.

use morag_model::{Key, Problem, ProblemCode};

pub fn parse_key_path(path: &str) -> Result<Key, Problem> {
    let Some(escaped) = path.strip_prefix('.') else {
        return Ok(Key::new(
            path.split('.').map(|element| element.replace(['\u{1d}', '\0'], ".")).collect(),
        )?);
    };
    let (mut elements, mut element, mut chars) = (Vec::new(), String::new(), escaped.chars());
    while let Some(c) = chars.next() {
        match c {
            '.' => elements.push(std::mem::take(&mut element)),
            '*' => element.push(match chars.next() {
                Some(same @ ('.' | '*')) => same,
                Some('{') => '/',
                Some('}') => '\\',
                Some('[') => '%',
                _ => {
                    return Err(ProblemCode::Invalid
                        .because(format!("the key {path:?} has an unknown escape after '*'")));
                }
            }),
            _ => element.push(c),
        }
    }
    elements.push(element);
    Ok(Key::new(elements)?)
}

pub fn legacy_key_path(elements: &[String]) -> String {
    elements.iter().map(|element| element.replace('.', "\u{1d}")).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_encodings() {
        for (path, elements) in [
            ("a.b*c", ["a", "b*c"]),
            ("a\u{1d}b.c\0d", ["a.b", "c.d"]),
            (".a*.b.***{*}*[", ["a.b", "*/\\%"]),
        ] {
            let key = parse_key_path(path).unwrap();
            assert_eq!(key.elements(), elements);
            assert_eq!(parse_key_path(&legacy_key_path(key.elements())).unwrap(), key);
        }
        for path in ["", ".", "a..b", ".a*", ".a*x"] {
            assert!(parse_key_path(path).is_err(), "{path:?}");
        }
    }
}
