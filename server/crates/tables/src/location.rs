//! Locations in normal form, and the folders that Morag keeps inside a table's.

use uuid::Uuid;

/// Holds all that Morag and its clients write for a table. Trino's `remove_orphan_files`
/// ignores `gc.enabled` and empties `data` and `metadata` of what other branches use;
/// Spark's passes over a folder that starts with an underscore.
pub(crate) const OWN_FOLDER: &str = "_morag";

/// Some engines decode these in a location and some do not.
pub(crate) const URI_SYNTAX: [char; 3] = ['#', '?', '%'];

/// These have a meaning in an S3 access policy.
const POLICY_SYNTAX: [char; 3] = ['*', '?', '$'];

/// A location, taken apart. `path` has no leading slash.
pub(crate) struct Parts<'a> {
    pub scheme: &'static str,
    /// The bucket, or nothing for a local file.
    pub authority: &'a str,
    pub path: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(location: &'a str) -> Option<Self> {
        let local = location.strip_prefix("file://").or_else(|| location.strip_prefix("file:"));
        if let Some(path) = local.unwrap_or(location).strip_prefix('/') {
            return Some(Self { scheme: "file", authority: "", path });
        }
        let (scheme, rest) = location.split_once("://")?;
        let scheme = match scheme {
            "s3" | "s3a" | "s3n" => "s3",
            "gs" => "gs",
            "abfs" | "abfss" => "abfss",
            _ => return None,
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let is_plain = |c: char| {
            c.is_ascii_alphanumeric() || "-_.".contains(c) || scheme == "abfss" && c == '@'
        };
        (authority.starts_with(|c: char| c.is_ascii_alphanumeric())
            && authority.chars().all(is_plain))
        .then_some(Self { scheme, authority, path })
    }

    pub fn is_local(&self) -> bool {
        self.scheme == "file"
    }

    /// What every path of the same store starts with, less the slash.
    pub fn root(&self) -> String {
        format!("{}://{}", self.scheme, self.authority)
    }
}

/// Whether a store takes the name as it is, and so cannot be led out of a folder by it.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(|c: char| c.is_control() || c == '\\')
}

/// The one way to write a location, or `None` if it is not a plain path in a known store.
pub fn normal(location: &str) -> Option<String> {
    let parts = Parts::of(location.trim_end_matches('/'))?;
    let is_plain = parts.path.len() <= 2048
        && parts.path.split('/').all(|name| is_plain_name(name) && name.len() <= 255)
        && (parts.is_local() || !parts.path.contains(POLICY_SYNTAX));
    is_plain.then(|| format!("{}/{}", parts.root(), parts.path))
}

/// The location, in normal form, to which a metadata file belongs.
pub fn home_of(metadata_location: &str) -> Option<String> {
    let file = normal(metadata_location)?;
    let (folder, _) = file.rsplit_once('/')?;
    normal(around_own_folder(folder).or(folder.strip_suffix("/metadata")).unwrap_or(folder))
}

/// The table location that holds `path` in Morag's own folder.
pub fn around_own_folder(path: &str) -> Option<&str> {
    let marks = path.match_indices(OWN_FOLDER).map(|(start, _)| path.split_at(start));
    let mut folders = marks.filter(|(_, rest)| rest.split('/').next() == Some(OWN_FOLDER));
    folders.find_map(|(before, _)| before.strip_suffix('/'))
}

/// A folder of the table that one writer has to itself.
pub fn private_folder(table_location: &str, name: &str) -> String {
    format!("{}/w-{name}", own_folder(table_location))
}

pub fn own_folder(table_location: &str) -> String {
    format!("{}/{OWN_FOLDER}", table_location.trim_end_matches('/'))
}

pub fn overlaps(a: &str, b: &str) -> bool {
    a == b || is_inside(a, b) || is_inside(b, a)
}

pub fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

pub fn is_on_s3(location: &str) -> bool {
    Parts::of(location).is_some_and(|parts| parts.scheme == "s3")
}

/// A name that no other file has, on any branch, numbered on from `previous`.
pub(crate) fn next_metadata_file(folder: &str, previous: Option<&str>) -> String {
    let number = previous.map_or(0, |location| {
        let name = location.rsplit('/').next().unwrap_or_default();
        let digits = name.split('-').next().unwrap_or_default();
        digits.parse::<u64>().unwrap_or(0).saturating_add(1)
    });
    format!("{}/{number:05}-{}.metadata.json", folder.trim_end_matches('/'), Uuid::new_v4())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_location_has_one_spelling() {
        for (location, expected) in [
            ("/lake/a/", "file:///lake/a"),
            ("file:/lake/a", "file:///lake/a"),
            ("s3a://lake/a b/", "s3://lake/a b"),
            ("abfs://c@x.dfs.core.windows.net/a", "abfss://c@x.dfs.core.windows.net/a"),
            ("gs://lake/a", "gs://lake/a"),
        ] {
            assert_eq!(normal(location).as_deref(), Some(expected));
        }
    }

    #[test]
    fn what_could_reach_elsewhere_has_none() {
        for location in [
            "s3://lake",
            "s3://lake/*",
            "s3://lake/${aws:username}",
            "s3://lake/a/../b",
            "s3://lake/a\\..\\b",
            "s3://lake//a",
            "s3://../a",
            "s3://user@host/a",
            "s3://host:9000/a",
            "http://host/a",
            "file://host/a",
        ] {
            assert_eq!(normal(location), None, "{location}");
        }
    }

    #[test]
    fn a_metadata_file_belongs_to_the_table_around_it() {
        for (file, home) in [
            ("s3://b/t/metadata/1.json", Some("s3://b/t")),
            ("s3://b/t/_morag/metadata/1.json", Some("s3://b/t")),
            ("s3://b/t/_morag/w/x/_morag/1.json", Some("s3://b/t")),
            ("s3://b/t/_moragx/1.json", Some("s3://b/t/_moragx")),
            ("s3://b/x_morag/1.json", Some("s3://b/x_morag")),
            ("s3://b/metadata/1.json", None),
        ] {
            assert_eq!(home_of(file).as_deref(), home, "{file}");
        }
    }
}
