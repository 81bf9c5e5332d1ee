//! The name of a namespace, table or view.

use std::fmt::{self, Write};
use std::str::FromStr;

use crate::Invalid;

/// One to twenty elements, ordered element by element. The limits are Nessie's.
///
/// As text, dots join the elements. An element that holds a dot or a backtick
/// is quoted as in Spark SQL: ``sales.`v1.2` ``.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Vec<String>);

impl Key {
    const MAX_ELEMENTS: usize = 20;
    const MAX_UTF16_UNITS: usize = 500;

    pub fn new(elements: Vec<String>) -> Result<Self, Invalid> {
        let units: usize = elements.iter().map(|element| element.encode_utf16().count()).sum();
        let reason = if elements.is_empty() || elements.iter().any(String::is_empty) {
            "no part of it may be empty"
        } else if elements.len() > Self::MAX_ELEMENTS {
            "it may have at most 20 parts"
        } else if units > Self::MAX_UTF16_UNITS {
            "it may have at most 500 characters"
        } else if elements.iter().any(|element| element.contains(|c: char| c.is_ascii_control())) {
            "it must not contain control characters"
        } else {
            return Ok(Self(elements));
        };
        Err(Invalid::new("name", &elements.join("."), reason))
    }

    pub fn elements(&self) -> &[String] {
        &self.0
    }

    /// The last element.
    pub fn name(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The namespace that holds this key, unless it is at the top.
    pub fn parent(&self) -> Option<Self> {
        self.ancestors().next_back()
    }

    /// Every namespace above this key, outermost first.
    pub fn ancestors(&self) -> impl DoubleEndedIterator<Item = Self> {
        (1..self.0.len()).map(|len| Self(self.0[..len].to_vec()))
    }

    pub fn child(&self, name: &str) -> Result<Self, Invalid> {
        Self::new([self.0.as_slice(), &[name.to_owned()]].concat())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, element) in self.0.iter().enumerate() {
            if index > 0 {
                f.write_char('.')?;
            }
            if element.contains(['.', '`']) {
                write!(f, "`{}`", element.replace('`', "``"))?;
            } else {
                f.write_str(element)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Key {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut elements = Vec::new();
        let mut element = String::new();
        let mut quoted = false;
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '`' if quoted && chars.next_if_eq(&'`').is_some() => element.push('`'),
                '`' => quoted = !quoted,
                '.' if !quoted => elements.push(std::mem::take(&mut element)),
                _ => element.push(c),
            }
        }
        if quoted {
            return Err(Invalid::new("name", text, "a backtick is not closed"));
        }
        elements.push(element);
        Self::new(elements)
    }
}

written_as_text!(Key);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn quotes_only_where_it_must() {
        let key = Key::new(vec!["sales eu".into(), "v1.2".into(), "a`b".into()]).unwrap();
        assert_eq!(key.to_string(), "sales eu.`v1.2`.`a``b`");
    }

    #[test]
    fn refuses_what_nessie_refuses() {
        let deep = vec!["a"; 21].join(".");
        let long = "😀".repeat(251);
        for text in ["", "a..b", "a.", "a\u{1f}b", "a\u{7f}", "`a", &deep, &long] {
            assert!(text.parse::<Key>().is_err(), "{text:?}");
        }
        assert!("😀".repeat(250).parse::<Key>().is_ok());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_round_trips(elements in prop::collection::vec("[a.`é %/]{1,5}", 1..5)) {
            let key = Key::new(elements).unwrap();
            prop_assert_eq!(key.to_string().parse::<Key>(), Ok(key));
        }
    }
}
