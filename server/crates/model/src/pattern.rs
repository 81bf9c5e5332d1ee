//! Patterns over ref names and keys.

checked_string! {
    /// Text in which `*` matches any run of characters, `/` and `.` included.
    Pattern, "pattern", |text| {
        if !(1..=1024).contains(&text.len()) {
            Err("use 1 to 1,024 characters")
        } else if text.contains(char::is_control) {
            Err("it must not contain control characters")
        } else {
            Ok(())
        }
    }
}

checked_string! {
    /// A pattern that can match the names of refs.
    RefPattern, "ref pattern", |text| {
        let is_valid = (1..=1024).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "./_-*".contains(c));
        is_valid.then_some(()).ok_or("use 1 to 1,024 letters, digits, '/', '-', '_', '.' and '*'")
    }
}

impl From<RefPattern> for Pattern {
    fn from(pattern: RefPattern) -> Self {
        Self(pattern.0)
    }
}

impl Pattern {
    /// What every match starts with.
    pub fn head(&self) -> &str {
        self.0.split('*').next().unwrap_or_default()
    }

    /// False only if no text can match both.
    pub fn may_overlap(&self, other: &Self) -> bool {
        match (self.0.contains('*'), other.0.contains('*')) {
            (_, false) => self.matches(&other.0),
            (false, true) => other.matches(&self.0),
            (true, true) => self.reaches_under(other.head()),
        }
    }

    pub fn everything() -> Self {
        Self("*".to_owned())
    }

    pub fn matches_everything(&self) -> bool {
        self.0.bytes().all(|byte| byte == b'*')
    }

    pub fn matches(&self, text: &str) -> bool {
        let Some((head, pattern)) = self.0.split_once('*') else {
            return self.0 == text;
        };
        let (middle, tail) = pattern.rsplit_once('*').unwrap_or(("", pattern));
        let Some(rest) = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail)) else {
            return false;
        };
        // Taking each part at its first occurrence leaves the most for the next.
        middle.split('*').try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    }

    /// Whether this matches all that `other` matches. Only a `*` here can
    /// match a `*` there, so matching the pattern's text proves it.
    pub fn includes(&self, other: &Self) -> bool {
        self.matches(&other.0)
    }

    /// Whether this matches some text that starts with `prefix`.
    pub fn reaches_under(&self, prefix: &str) -> bool {
        match self.0.split_once('*') {
            Some((head, _)) => head.starts_with(prefix) || prefix.starts_with(head),
            None => self.0.starts_with(prefix),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn matches_by_backtracking(pattern: &[u8], text: &[u8]) -> bool {
        match pattern.split_first() {
            None => text.is_empty(),
            Some((b'*', rest)) => {
                (0..=text.len()).any(|n| matches_by_backtracking(rest, &text[n..]))
            }
            Some((byte, rest)) => {
                text.first() == Some(byte) && matches_by_backtracking(rest, &text[1..])
            }
        }
    }

    #[test]
    fn a_prefix_pattern_stops_at_its_slash() {
        let pattern: Pattern = "etl/*".parse().unwrap();
        assert!(pattern.matches("etl/today") && pattern.matches("etl/a/b"));
        assert!(
            !pattern.matches("etl") && !pattern.matches("etl2/x") && !pattern.matches("my/etl/x")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(3000) })]

        #[test]
        fn agrees_with_backtracking(pattern in "[ab*]{1,6}", text in "[ab]{0,7}") {
            let expected = matches_by_backtracking(pattern.as_bytes(), text.as_bytes());
            prop_assert_eq!(Pattern(pattern).matches(&text), expected);
        }

        #[test]
        fn inclusion_is_sound(outer in "[ab*]{1,4}", inner in "[ab*]{1,4}", text in "[ab]{0,5}") {
            let (outer, inner) = (Pattern(outer), Pattern(inner));
            if outer.includes(&inner) && inner.matches(&text) {
                prop_assert!(outer.matches(&text));
            }
        }
    }
}
