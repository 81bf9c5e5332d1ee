//! Names of refs, repositories, tokens, accounts and groups.

use crate::commit_id::looks_like_hash;

checked_string! {
    /// A branch or tag name. The rules are Nessie's, so that its clients can
    /// address every ref; branches and tags share one name space.
    RefName, "ref name", check_ref_name
}

checked_string! {
    /// A repository's name, which is also its folder in the warehouse.
    RepoName, "repository name", |name| {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        check_shape(name, 63, allowed, "use 1 to 63 lower-case letters, digits, '-' and '_', starting with a letter")
    }
}

checked_string! {
    /// A token's name, which commits record as their committer.
    TokenName, "token name", |name| {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        check_shape(name, 100, allowed, "use 1 to 100 letters, digits, '-', '_' and '.', starting with a letter")
    }
}

checked_string! {
    /// The name of a user or a service account. It may be an email address.
    AccountName, "account name", |name| {
        let allowed = |c: char| c.is_alphanumeric() || "-_.@+".contains(c);
        if !(name.starts_with(char::is_alphanumeric) && name.len() <= 200 && name.chars().all(allowed)) {
            Err("use 1 to 200 letters, digits, '-', '_', '.', '@' and '+', starting with a letter or a digit")
        } else if ["everyone", "anonymous"].iter().any(|word| name.eq_ignore_ascii_case(word)) {
            Err("the name is reserved")
        } else {
            Ok(())
        }
    }
}

checked_string! {
    /// A group's name. Identity providers use all sorts, such as `/data/Sales EU`.
    GroupName, "group name", |name| {
        let is_valid = (1..=200).contains(&name.len()) && name.trim() == name && !name.contains(char::is_control) && !matches!(name, "." | "..");
        is_valid.then_some(()).ok_or("use 1 to 200 characters, with no space at either end, and not only dots")
    }
}

impl RefName {
    /// The default branch of a new repository.
    pub fn main() -> Self {
        Self("main".to_owned())
    }
}

impl Default for RepoName {
    /// The repository that every installation starts with.
    fn default() -> Self {
        Self("default".to_owned())
    }
}

fn check_shape(
    name: &str,
    max_len: usize,
    allowed: impl Fn(char) -> bool,
    rule: &'static str,
) -> Result<(), &'static str> {
    let starts_with_letter = name.starts_with(|c: char| c.is_ascii_alphabetic());
    if starts_with_letter && name.len() <= max_len && name.chars().all(allowed) {
        Ok(())
    } else {
        Err(rule)
    }
}

fn check_ref_name(name: &str) -> Result<(), &'static str> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "./_-".contains(c);
    let rule = "use 1 to 255 letters, digits, '/', '-', '_' and '.', starting with a letter";
    check_shape(name, 255, allowed, rule)?;
    if name.contains("..") {
        Err("it must not contain '..'")
    } else if name.ends_with(['.', '/']) {
        Err("it must not end with '.' or '/'")
    } else if name.split('/').any(|part| part.is_empty() || part == ".") {
        // HTTP clients and proxies rewrite such paths, which would address another ref.
        Err("it must not contain '//' or '/./'")
    } else if name.eq_ignore_ascii_case("HEAD") || name.eq_ignore_ascii_case("DETACHED") {
        Err("the name is reserved")
    } else if looks_like_hash(name) {
        Err("it could be mistaken for a commit hash")
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_what_nessie_accepts() {
        for name in ["main", "etl/today", "v1.2.3", "a", "Feature_x-1/2", "cafe", "deadbee"] {
            assert_eq!(name.parse::<RefName>().unwrap().as_str(), name);
        }
    }

    #[test]
    fn names_the_rule_that_a_ref_name_breaks() {
        let long = "x".repeat(256);
        for (name, reason) in [
            ("", "starting with a letter"),
            ("1st", "starting with a letter"),
            ("a b", "letters, digits"),
            ("naïve", "letters, digits"),
            ("a@b", "letters, digits"),
            (long.as_str(), "1 to 255"),
            ("a..b", "'..'"),
            ("a/", "end with"),
            ("a.", "end with"),
            ("a//b", "'//'"),
            ("a/./b", "'/./'"),
            ("head", "reserved"),
            ("Detached", "reserved"),
            ("deadbeef", "commit hash"),
        ] {
            let message = name.parse::<RefName>().unwrap_err().to_string();
            assert!(message.contains(reason), "{name:?}: {message}");
        }
    }

    #[test]
    fn deserialization_checks_too() {
        assert!(serde_json::from_str::<RefName>("\"a..b\"").is_err());
        assert!(serde_json::from_str::<RepoName>("\"../etc\"").is_err());
    }
}
