//! Commit hashes, whole and abbreviated.

use std::fmt;
use std::str::FromStr;

use crate::Invalid;

/// The SHA-256 of a stored commit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommitId(pub [u8; 32]);

impl CommitId {
    /// Where every history starts: no commit, no contents. It is the SHA-256
    /// of `empty`, as in Nessie, whose clients know the value.
    pub const EMPTY: Self = Self([
        0x2e, 0x1c, 0xfa, 0x82, 0xb0, 0x35, 0xc2, 0x6c, 0xbb, 0xbd, 0xae, 0x63, 0x2c, 0xea, 0x07,
        0x05, 0x14, 0xeb, 0x8b, 0x77, 0x3f, 0x61, 0x6a, 0xae, 0xaf, 0x66, 0x8e, 0x2f, 0x0b, 0xe8,
        0xf1, 0x0d,
    ]);

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// The first digits, enough to name the commit in a command.
    pub fn short(self) -> String {
        hex::encode(&self.0[..5])
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.short())
    }
}

impl FromStr for CommitId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)
            .map_err(|_| Invalid::new("commit hash", text, "use all 64 hexadecimal digits"))?;
        Ok(Self(bytes))
    }
}

written_as_text!(CommitId);

checked_string! {
    /// The start of a commit hash, or all of it.
    CommitPrefix, "commit hash", |text| {
        looks_like_hash(text).then_some(()).ok_or("use 8 to 64 hexadecimal digits")
    }
}

impl CommitPrefix {
    /// The lowest and the highest hash that start with this prefix.
    pub fn bounds(&self) -> (CommitId, CommitId) {
        let padded = |digits: String| digits.parse().expect("64 hexadecimal digits");
        (padded(format!("{:0<64}", self.0)), padded(format!("{:f<64}", self.0)))
    }
}

impl From<CommitId> for CommitPrefix {
    fn from(id: CommitId) -> Self {
        Self(id.to_string())
    }
}

pub(crate) fn looks_like_hash(text: &str) -> bool {
    (8..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_empty_hash_is_nessies() {
        let nessie = "2e1cfa82b035c26cbbbdae632cea070514eb8b773f616aaeaf668e2f0be8f10d";
        assert_eq!(CommitId::EMPTY.to_string(), nessie);
    }

    #[test]
    fn a_prefix_of_odd_length_and_any_case_spans_its_hashes() {
        let (low, high) = "2E1CFA82B".parse::<CommitPrefix>().unwrap().bounds();
        assert_eq!(low.short(), "2e1cfa82b0");
        assert_eq!(high.short(), "2e1cfa82bf");
        assert!((low..=high).contains(&CommitId::EMPTY));
    }
}
