//! What an Iceberg REST path addresses:
//! `[/repos/{repo}]/iceberg[/{ref}]/v1[/{prefix}]/{resource}`.
//!
//! Clients differ on escaping a prefix, so it has only characters that need
//! none: `~` stands for `/`, and `~~` for `@`. No ref name holds `//`. A prefix that
//! starts with `~` names its repository first: `~eu~etl~today`.

use std::fmt::Display;

use morag_model::{Problem, ProblemCode, RepoName, Revision};

use crate::http::decoded_segments;

#[derive(Debug, PartialEq)]
pub struct Address {
    /// `None` is the default repository.
    pub repo: Option<RepoName>,
    /// `None` is the default branch.
    pub revision: Option<Revision>,
    /// Decoded segments.
    pub resource: Vec<String>,
}

const RESOURCES: [&str; 5] = ["namespaces", "tables", "transactions", "views", "oauth"];

/// `revision` must have no steps.
pub fn prefix_for(repo: &RepoName, revision: &Revision) -> String {
    let revision = revision.to_string().replace('/', "~").replace('@', "~~");
    if *repo == RepoName::default() { revision } else { format!("~{repo}~{revision}") }
}

fn parse_prefix(prefix: &str) -> Result<(Option<RepoName>, Revision), Problem> {
    let (repo, revision) = match prefix.strip_prefix('~').and_then(|rest| rest.split_once('~')) {
        Some((repo, revision)) => (Some(repo.parse()?), revision),
        None => (None, without_warehouse(prefix)),
    };
    Ok((repo, revision.replace("~~", "@").replace('~', "/").parse()?))
}

/// Nessie's clients may follow a ref with `|` and the name of a warehouse.
fn without_warehouse(text: &str) -> &str {
    text.split_once('|').map_or(text, |(revision, _)| revision)
}

/// The one choice that the URI and another setting make between them.
pub fn agreed<T: PartialEq + Display>(
    in_uri: Option<T>,
    other: Option<T>,
) -> Result<Option<T>, Problem> {
    match (in_uri, other) {
        (Some(a), Some(b)) if a != b => Err(ProblemCode::Invalid
            .because(format!("the URI chooses {a}, but the warehouse or the prefix chooses {b}"))),
        (a, b) => Ok(a.or(b)),
    }
}

impl Address {
    pub fn parse(path: &str) -> Result<Self, Problem> {
        let segments = decoded_segments(path)?;
        let (repo, rest) = match segments.as_slice() {
            [repos, repo, _iceberg, rest @ ..] if repos == "repos" => (Some(repo.parse()?), rest),
            all => (None, all.get(1..).unwrap_or_default()),
        };
        let address = split(rest)?;
        Ok(Self { repo: agreed(repo, address.repo)?, ..address })
    }
}

/// `v1` may also be part of a ref's name or a table's, so each reading is
/// tried, the one that a configured client produces first.
fn split(segments: &[String]) -> Result<Address, Problem> {
    const MAX_REF_SEGMENTS: usize = 128;
    let in_url = |v1: usize| {
        let text = segments[..v1].join("/");
        Some(without_warehouse(&text))
            .filter(|text| !text.is_empty())
            .map(str::parse::<Revision>)
            .transpose()
    };
    let unprefixed = |v1: usize| {
        Ok(Address { repo: None, revision: in_url(v1)?, resource: segments[v1 + 1..].to_vec() })
    };
    let is_resource =
        |index: usize| segments.get(index).is_some_and(|word| RESOURCES.contains(&word.as_str()));
    let prefixed = |v1: usize| {
        let (repo, revision) = parse_prefix(&segments[v1 + 1])?;
        Ok(Address { repo, revision: Some(revision), resource: segments[v1 + 2..].to_vec() })
    };
    let marks =
        || (0..segments.len().min(MAX_REF_SEGMENTS + 1)).filter(|&index| segments[index] == "v1");

    if let [before @ .., v1, config] = segments
        && v1 == "v1"
        && config == "config"
    {
        return unprefixed(before.len());
    }
    let repeats_the_url = |&v1: &usize| match (in_url(v1), parse_prefix(&segments[v1 + 1])) {
        (Ok(Some(url)), Ok((_, prefix))) => url.ref_name() == prefix.ref_name(),
        _ => false,
    };
    if let Some(v1) = marks().filter(|&v1| is_resource(v1 + 2)).rfind(repeats_the_url) {
        return prefixed(v1);
    }
    for v1 in marks() {
        if is_resource(v1 + 2) && (v1 == 0 || !is_resource(v1 + 1)) {
            return prefixed(v1);
        } else if is_resource(v1 + 1) {
            return unprefixed(v1);
        }
    }
    Err(ProblemCode::NoSuchRoute.because(
        "this is not an Iceberg REST path; set a client's URI to /iceberg or /iceberg/{ref}",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str) -> String {
        let Address { repo, revision, resource } = Address::parse(path).unwrap();
        format!(
            "{} {} {}",
            repo.unwrap_or_default(),
            revision.map_or("-".into(), |revision| revision.to_string()),
            resource.join("|")
        )
    }

    #[test]
    fn reads_each_way_to_name_a_ref() {
        for (path, expected) in [
            ("/iceberg/v1/config", "default - config"),
            ("/iceberg/etl%2Ftoday//v1/config", "default etl/today config"),
            ("/repos/eu/iceberg/main~2/v1/config", "eu main~2 config"),
            ("/iceberg/v1/etl~today/namespaces/a%2Fb", "default etl/today namespaces|a/b"),
            ("/iceberg/main~2/v1/main~~1f2e3d4c/namespaces", "default main@1f2e3d4c namespaces"),
            ("/iceberg/main/v1/dev/namespaces", "default dev namespaces"),
            ("/iceberg/etl/today/v1/namespaces/tables", "default etl/today namespaces|tables"),
            ("/iceberg/v1/~eu~etl~today/namespaces", "eu etl/today namespaces"),
            ("/iceberg/dev%7Clake/v1/config", "default dev config"),
            ("/iceberg/v1/etl%2Fx%7Clake/namespaces", "default etl/x namespaces"),
            ("/iceberg/dev/v1/oauth/tokens", "default dev oauth|tokens"),
            ("/iceberg/v1/tables/rename", "default - tables|rename"),
        ] {
            assert_eq!(read(path), expected, "{path}");
        }
    }

    #[test]
    fn no_name_makes_a_client_reach_another_ref() {
        let words = ["v1", "tables", "namespaces", "config", "x"];
        let mut branches: Vec<String> = words.map(String::from).into();
        for _ in 0..3 {
            let longer: Vec<_> = branches
                .iter()
                .flat_map(|name| words.map(|word| format!("{name}/{word}")))
                .collect();
            branches.extend(longer);
        }
        for branch in branches {
            assert_eq!(
                read(&format!("/iceberg/{branch}/v1/config")),
                format!("default {branch} config")
            );
            let prefix = prefix_for(&RepoName::default(), &branch.parse().unwrap());
            for resource in [
                "namespaces",
                "tables/rename",
                "namespaces/v1/tables",
                "namespaces/v1/tables/namespaces",
            ] {
                let expected = format!("default {branch} {}", resource.replace('/', "|"));
                assert_eq!(read(&format!("/iceberg/{branch}/v1/{prefix}/{resource}")), expected);
                assert_eq!(read(&format!("/iceberg/v1/{prefix}/{resource}")), expected);
            }
        }
    }
}
