//! Who may do what.

use std::fmt;
use std::str::FromStr;

use crate::{Invalid, Pattern, RefPattern};

word_enum! {
    /// Each role may do all that the ones before it may.
    Role, "role", {
        Reader => "reader",
        Writer => "writer",
        Maintainer => "maintainer",
        Admin => "admin",
    }
}

/// A role on the matching refs and keys, written `ROLE:REFS[:KEYS]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub role: Role,
    pub refs: Pattern,
    pub keys: Pattern,
}

impl Grant {
    pub fn new(role: Role, refs: &str, keys: &str) -> Result<Self, Invalid> {
        Ok(Self { role, refs: refs.parse::<RefPattern>()?.into(), keys: keys.parse()? })
    }

    /// Whether it gives at least `role` on every key of every ref.
    pub fn is_unlimited(&self, role: Role) -> bool {
        self.role >= role && self.refs.matches_everything() && self.keys.matches_everything()
    }
}

impl FromStr for Grant {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let shape =
            || Invalid::new("grant", text, "write it as ROLE:REFS[:KEYS], like writer:etl/*");
        let (role, patterns) = text.split_once(':').ok_or_else(shape)?;
        let (refs, keys) = patterns.split_once(':').unwrap_or((patterns, "*"));
        Self::new(role.parse()?, refs, keys)
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.role, self.refs)?;
        if !self.keys.matches_everything() {
            write!(f, ":{}", self.keys)?;
        }
        Ok(())
    }
}

written_as_text!(Grant);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_with_and_without_keys() {
        for text in ["writer:etl/*", "reader:main:sales.*", "admin:*:a:b"] {
            assert_eq!(text.parse::<Grant>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn names_what_is_wrong() {
        for (text, reason) in [
            ("writer", "ROLE:REFS"),
            ("owner:main", "reader, writer, maintainer, admin"),
            ("reader:", "1 to 1,024"),
            ("reader:main:", "1 to 1,024"),
            ("reader:main,dev", "ref pattern"),
        ] {
            let message = text.parse::<Grant>().unwrap_err().to_string();
            assert!(message.contains(reason), "{text:?}: {message}");
        }
    }
}
