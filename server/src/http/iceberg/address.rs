//! What an Iceberg REST path addresses:
//! `[/repos/{repo}]/iceberg[/{ref}]/v1[/{prefix}]/{resource}`.
//!
//! Clients differ on escaping a prefix, so it has only characters that need
//! none: `~` stands for `/`, and `~~` for `@`. No ref name holds `//`.

use morag_model::{Problem, ProblemCode, RepoName, Revision};

use crate::http::decoded_segments;

#[derive(Debug, PartialEq)]
pub struct Address {
    pub repo: RepoName,
    /// `None` is the default branch.
    pub revision: Option<Revision>,
    /// Decoded segments.
    pub resource: Vec<String>,
}

const RESOURCES: [&str; 5] = ["namespaces", "tables", "transactions", "views", "oauth"];

/// `revision` must have no steps.
pub fn prefix_for(revision: &Revision) -> String {
    revision.to_string().replace('/', "~").replace('@', "~~")
}

fn parse_prefix(prefix: &str) -> Result<Revision, Problem> {
    Ok(prefix.replace("~~", "@").replace('~', "/").parse()?)
}

impl Address {
    pub fn parse(path: &str) -> Result<Self, Problem> {
        let segments = decoded_segments(path)?;
        let (repo, rest) = match segments.as_slice() {
            [repos, repo, _iceberg, rest @ ..] if repos == "repos" => (repo.parse()?, rest),
            all => (RepoName::default(), all.get(1..).unwrap_or_default()),
        };
        let (revision, resource) = split(rest)?;
        Ok(Self { repo, revision, resource: resource.to_vec() })
    }
}

/// `v1` may also be part of a ref's name or a table's, so each reading is
/// tried, the one that a configured client produces first.
fn split(segments: &[String]) -> Result<(Option<Revision>, &[String]), Problem> {
    const MAX_REF_SEGMENTS: usize = 128;
    let in_url =
        |v1: usize| (v1 > 0).then(|| segments[..v1].join("/").parse::<Revision>()).transpose();
    let is_resource =
        |index: usize| segments.get(index).is_some_and(|word| RESOURCES.contains(&word.as_str()));
    let prefixed = |v1: usize| Ok((Some(parse_prefix(&segments[v1 + 1])?), &segments[v1 + 2..]));
    let marks =
        || (0..segments.len().min(MAX_REF_SEGMENTS + 1)).filter(|&index| segments[index] == "v1");

    if let [before @ .., v1, config] = segments
        && v1 == "v1"
        && config == "config"
    {
        return Ok((in_url(before.len())?, &segments[before.len() + 1..]));
    }
    let repeats_the_url = |&v1: &usize| match (in_url(v1), parse_prefix(&segments[v1 + 1])) {
        (Ok(Some(url)), Ok(prefix)) => url.ref_name() == prefix.ref_name(),
        _ => false,
    };
    if let Some(v1) = marks().filter(|&v1| is_resource(v1 + 2)).rfind(repeats_the_url) {
        return prefixed(v1);
    }
    for v1 in marks() {
        if is_resource(v1 + 2) && (v1 == 0 || !is_resource(v1 + 1)) {
            return prefixed(v1);
        } else if is_resource(v1 + 1) {
            return Ok((in_url(v1)?, &segments[v1 + 1..]));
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
            "{repo} {} {}",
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
            let prefix = prefix_for(&branch.parse().unwrap());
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
