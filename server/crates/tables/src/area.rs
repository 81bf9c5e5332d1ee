//! The storage that a repository's tables may use.

use morag_model::{Key, Problem, RepoName};
use uuid::Uuid;

use crate::invalid;
use crate::location::{self, OWN_FOLDER, URI_SYNTAX, is_inside};

/// Starts the folder of every repository but the default one, which has the
/// rest of the warehouse. No folder that is named after a key holds a dot.
const REPO_FOLDER: &str = "repo.";

#[derive(Clone)]
pub struct TableArea {
    warehouse: String,
    /// The repository's part of it.
    part: String,
    /// Where new tables go.
    own: String,
    also_allowed: Vec<String>,
}

impl TableArea {
    pub(crate) fn new(warehouse: &str, also_allowed: &[String], repo: &RepoName) -> Self {
        let own = if *repo == RepoName::default() {
            warehouse.to_owned()
        } else {
            format!("{warehouse}/{REPO_FOLDER}{repo}")
        };
        Self {
            warehouse: warehouse.to_owned(),
            part: own.clone(),
            own,
            also_allowed: also_allowed.to_vec(),
        }
    }

    pub(crate) fn with_warehouses(mut self, own: &[String]) -> Self {
        self.own = own.first().cloned().unwrap_or(self.own);
        self.also_allowed.extend_from_slice(own);
        self
    }

    /// `location` must be in normal form.
    pub fn allows(&self, location: &str) -> bool {
        if !is_inside(location, &self.warehouse) {
            return self.also_allowed.iter().any(|folder| is_inside(location, folder));
        }
        let in_a_repo_folder = location[self.warehouse.len() + 1..].starts_with(REPO_FOLDER);
        is_inside(location, &self.part) && in_a_repo_folder == (self.part != self.warehouse)
    }

    /// Where the tables of a namespace go, unless it names a location itself.
    pub fn namespace_location(&self, namespace: &Key) -> String {
        let folders: Vec<_> = namespace.elements().iter().map(|name| folder_for(name)).collect();
        format!("{}/{}", self.own, folders.join("/"))
    }

    /// Locations for a new table, the best first. No other table can be in the way of the last.
    pub fn fresh_locations(&self, key: &Key, namespace_location: Option<&str>) -> Vec<String> {
        let name = format!("{}_{}", folder_for(key.name()), Uuid::new_v4());
        let chosen = namespace_location.map(|folder| folder.trim_end_matches('/').to_owned());
        let usual = key.parent().map(|namespace| self.namespace_location(&namespace));
        let folders = chosen.into_iter().chain(usual).chain([self.own.clone()]);
        folders.filter_map(|folder| self.admit(&format!("{folder}/{name}")).ok()).collect()
    }

    /// Accepts a location that a client chose, as the client spells it, if it lies in this area.
    pub fn admit(&self, location: &str) -> Result<String, Problem> {
        let is_admitted = location::normal(location).is_some_and(|normal| {
            self.allows(&normal)
                && !normal.contains(URI_SYNTAX)
                && location::around_own_folder(&normal).is_none()
        });
        is_admitted.then(|| location.trim_end_matches('/').to_owned()).ok_or_else(|| {
            invalid(format!(
                "the location {location:?} is not a plain path under {}/; it may not hold '#', \
                 '?', '%', '..', '//' or a folder named {OWN_FOLDER}, nor in a bucket '*' or '$'",
                self.own
            ))
        })
    }
}

/// Readable, and unable to steer the path.
fn folder_for(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let folder: String = name.chars().take(64).map(safe).collect();
    if folder == OWN_FOLDER { format!("{folder}_") } else { folder }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn area(repo: &str) -> TableArea {
        TableArea::new("file:///lake", &["file:///old".into()], &repo.parse().unwrap())
    }

    #[test]
    fn a_name_cannot_steer_its_location() {
        let key = Key::new(vec!["..".into(), "_morag".into(), "a/b é".into()]).unwrap();
        let locations = area("default").fresh_locations(&key, Some("/elsewhere"));
        let without_uuids: Vec<_> = locations.iter().map(|path| &path[..path.len() - 36]).collect();
        assert_eq!(without_uuids, ["file:///lake/__/_morag_/a_b___", "file:///lake/a_b___"]);
    }

    #[test]
    fn a_chosen_location_must_lie_in_the_repositorys_area() {
        for inside in ["file:///lake/a/b", "file:/lake/a/b/", "/lake/a/b"] {
            assert_eq!(area("default").admit(inside).unwrap(), inside.trim_end_matches('/'));
        }
        for outside in [
            "/lake",
            "/lake2/a",
            "/lake/repo.eu/a",
            "/lake/../other/a",
            "/lake//a",
            "/lake/%2e%2e/a",
            "/lake/a\0",
            "/lake/a/_morag",
            "file://host/lake/a",
            "s3://lake/a",
            "a",
            "",
        ] {
            assert!(area("default").admit(outside).is_err(), "{outside:?}");
        }
    }

    #[test]
    fn each_repository_has_its_own_part_of_the_warehouse() {
        for (path, in_default, in_eu) in [
            ("/lake/a", true, false),
            ("/lake/repo.eu/a", false, true),
            ("/lake/repo.eu", false, false),
            ("/lake/repo.eu2/a", false, false),
            ("/old/a", true, true),
            ("/older/a", false, false),
        ] {
            let location = location::normal(path).unwrap();
            let allowed = (area("default").allows(&location), area("eu").allows(&location));
            assert_eq!(allowed, (in_default, in_eu), "{path}");
        }
    }
}
