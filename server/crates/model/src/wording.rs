//! Numbers as people read them, the same in commit messages, the CLI and the UI.

/// `1204` as `1,204`.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// `1 row`, `1,204 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `1.2 MB`.
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog10() / 3).min(5) as usize;
    match ["", "kB", "MB", "GB", "TB", "PB"][power] {
        "" => format!("{bytes} B"),
        unit => format!("{:.1} {unit}", bytes as f64 / 1000f64.powi(power as i32)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_and_pluralises() {
        assert_eq!(counted(0, "row"), "0 rows");
        assert_eq!(counted(1, "row"), "1 row");
        assert_eq!(counted(1_002_030, "row"), "1,002,030 rows");
    }
}
