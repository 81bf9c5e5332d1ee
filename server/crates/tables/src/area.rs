//! The storage that a repository's tables may use, and locations in normal form.

use morag_model::{Key, Problem, ProblemCode, RepoName};
use uuid::Uuid;

/// Starts the folder of every repository but the default one, which has the
/// rest of the warehouse. No folder that is named after a key holds a dot.
const REPO_FOLDER: &str = "repo.";

/// Some engines decode these in a location and some do not.
pub(crate) const URI_SYNTAX: [char; 3] = ['#', '?', '%'];

#[derive(Clone)]
pub struct TableArea {
    warehouse: String,
    /// Where new tables go. This and the others end with a slash.
    own: String,
    also_allowed: Vec<String>,
}

/// The absolute path in `file:///path`, `file:/path` or `/path`.
pub(crate) fn local_path(uri: &str) -> Option<&str> {
    let path = uri.strip_prefix("file://").or_else(|| uri.strip_prefix("file:")).unwrap_or(uri);
    path.starts_with('/').then_some(path)
}

/// The one way to write a folder, or `None` if it is not a plain local path.
pub fn normal_location(location: &str) -> Option<String> {
    let is_plain = |name: &str| {
        !matches!(name, "" | "." | "..") && name.len() <= 255 && !name.contains(char::is_control)
    };
    let path = local_path(location.trim_end_matches('/'))?;
    (path.len() <= 2048 && path[1..].split('/').all(is_plain)).then(|| format!("file://{path}"))
}

/// The table location, in normal form, to which a metadata file belongs.
pub fn home_of(metadata_location: &str) -> Option<String> {
    let file = normal_location(metadata_location)?;
    let (folder, _) = file.rsplit_once('/')?;
    normal_location(folder.strip_suffix("/metadata").unwrap_or(folder))
}

impl TableArea {
    pub(crate) fn new(warehouse: &str, also_allowed: &[String], repo: &RepoName) -> Self {
        let warehouse = format!("{warehouse}/");
        let own = if *repo == RepoName::default() {
            warehouse.clone()
        } else {
            format!("{warehouse}{REPO_FOLDER}{repo}/")
        };
        Self {
            warehouse,
            own,
            also_allowed: also_allowed.iter().map(|folder| format!("{folder}/")).collect(),
        }
    }

    /// `location` must be in normal form.
    pub fn allows(&self, location: &str) -> bool {
        match location.strip_prefix(&self.warehouse) {
            Some(inside) => {
                location.starts_with(&self.own)
                    && inside.starts_with(REPO_FOLDER) == (self.own != self.warehouse)
            }
            None => self.also_allowed.iter().any(|folder| location.starts_with(folder)),
        }
    }

    /// Readable, and unique through the UUID. Names cannot steer the path.
    pub(crate) fn fresh_location(&self, key: &Key, uuid: Uuid) -> String {
        let folder = |element: &String| -> String {
            let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
            element.chars().take(64).map(safe).collect()
        };
        let folders: Vec<_> = key.elements().iter().map(folder).collect();
        format!("{}{}_{uuid}", self.own, folders.join("/"))
    }

    /// Accepts a location that a client chose, if it lies in this area.
    pub(crate) fn admit(&self, location: &str) -> Result<String, Problem> {
        normal_location(location)
            .filter(|normal| self.allows(normal) && !normal.contains(URI_SYNTAX))
            .ok_or_else(|| {
                ProblemCode::Invalid.because(format!(
                    "the table location {location:?} is not a plain path under {}",
                    self.own
                ))
            })
    }
}
