//! Where tables live. Only local files are supported.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use morag_model::{Key, Problem, ProblemCode, RepoName};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use uuid::Uuid;

use crate::{MetadataFile, NewMetadata};

pub struct Warehouse {
    /// An absolute path with no trailing slash.
    root: String,
    cache: Cache<String, Arc<MetadataFile>, BySize>,
}

/// The part of the warehouse that one repository's tables may use.
#[derive(Clone)]
pub struct TableArea(String);

#[derive(Clone)]
struct BySize;

impl Weighter<String, Arc<MetadataFile>> for BySize {
    fn weight(&self, _: &String, file: &Arc<MetadataFile>) -> u64 {
        // The parsed form takes a few times the space of the text.
        4096 + 4 * file.json().get().len() as u64
    }
}

impl Warehouse {
    /// Takes a `file:` URI or a path, and touches nothing yet.
    pub fn new(uri: &str) -> Result<Self, Problem> {
        const CACHE_BYTES: u64 = 64 << 20;
        let invalid = |cause: &str| {
            ProblemCode::Invalid.because(format!("cannot use {uri} as the warehouse: {cause}"))
        };
        let path = match local_path(uri) {
            Some(path) => path,
            None if uri.contains("://") => {
                return Err(invalid("only a local path or a file:/// URI is supported"));
            }
            None => uri,
        };
        let root = normalized(Path::new(path)).map_err(|error| invalid(&error.to_string()))?;
        let root = root.to_str().ok_or_else(|| invalid("its path is not UTF-8"))?;
        if root.contains(URI_SYNTAX) {
            return Err(invalid("engines misread a path that holds '#', '?' or '%'"));
        }
        if root == "/" {
            return Err(invalid("it needs a folder of its own"));
        }
        let cache = Cache::with_weighter(CACHE_BYTES as usize / 16_384, CACHE_BYTES, BySize);
        Ok(Self { root: root.trim_end_matches('/').to_owned(), cache })
    }

    pub fn uri(&self) -> String {
        format!("file://{}", self.root)
    }

    /// It is created with the first table.
    pub fn folder(&self) -> &Path {
        Path::new(&self.root)
    }

    pub fn area(&self, repo: &RepoName) -> TableArea {
        TableArea(format!("{}/{repo}/", self.root))
    }

    /// `location` must be one that `write` returned, never one from a client.
    pub async fn read(&self, location: &str) -> Result<Arc<MetadataFile>, Problem> {
        if let Some(file) = self.cache.get(location) {
            return Ok(file);
        }
        let unreadable = |cause: &dyn ToString| {
            ProblemCode::Internal
                .because(format!("cannot read table metadata {location}: {}", cause.to_string()))
        };
        let path = local_path(location).ok_or_else(|| unreadable(&"it is not a local file"))?;
        let text = tokio::fs::read_to_string(path).await.map_err(|error| unreadable(&error))?;
        let file =
            Arc::new(MetadataFile::parse(location, text).map_err(|error| unreadable(&error))?);
        self.cache.insert(location.to_owned(), file.clone());
        Ok(file)
    }

    /// Returns once the new file would survive a power cut.
    pub async fn write(&self, metadata: NewMetadata) -> Result<Arc<MetadataFile>, Problem> {
        let file = Arc::new(metadata.into_file());
        let pending = file.clone();
        let written = tokio::task::spawn_blocking(move || {
            let path = local_path(pending.location()).ok_or(io::ErrorKind::Unsupported)?;
            write_durably(Path::new(path), pending.json().get().as_bytes())
        });
        if let Err(error) = written.await.map_err(io::Error::other).flatten() {
            self.discard_all(std::slice::from_ref(&file)).await;
            let cause = format!("cannot write table metadata {}: {error}", file.location());
            let is_blocked_by_a_file =
                matches!(error.kind(), io::ErrorKind::NotADirectory | io::ErrorKind::AlreadyExists);
            return Err(if is_blocked_by_a_file {
                ProblemCode::Invalid
            } else {
                ProblemCode::Internal
            }
            .because(cause));
        }
        self.cache.insert(file.location().to_owned(), file.clone());
        Ok(file)
    }

    /// Removes files that `write` made and that no commit can have used.
    pub async fn discard_all(&self, files: &[Arc<MetadataFile>]) {
        for file in files {
            self.cache.remove(file.location());
            if let Some(path) = local_path(file.location())
                && let Err(error) = tokio::fs::remove_file(path).await
            {
                tracing::debug!(path, %error, "could not remove an unused metadata file");
            }
        }
    }
}

impl TableArea {
    /// Readable, and unique through the UUID. Names cannot steer the path.
    pub(crate) fn fresh_location(&self, key: &Key, uuid: Uuid) -> String {
        let folder = |element: &String| -> String {
            let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
            element.chars().take(64).map(safe).collect()
        };
        let folders: Vec<_> = key.elements().iter().map(folder).collect();
        format!("file://{}{}_{uuid}", self.0, folders.join("/"))
    }

    /// Accepts a location that a client chose, if it lies in this area.
    pub(crate) fn admit(&self, location: &str) -> Result<String, Problem> {
        let is_plain = |folder: &str| {
            !matches!(folder, "" | "." | "..")
                && folder.len() <= 255
                && !folder.contains(URI_SYNTAX)
                && !folder.contains(char::is_control)
        };
        let inside =
            local_path(location.trim_end_matches('/')).and_then(|path| path.strip_prefix(&self.0));
        match inside {
            Some(rest) if rest.len() <= 2048 && rest.split('/').all(is_plain) => {
                Ok(format!("file://{}{rest}", self.0))
            }
            _ => Err(ProblemCode::Invalid.because(format!(
                "the table location {location:?} is not a plain path under file://{}",
                self.0
            ))),
        }
    }
}

/// Some engines decode these in a location and some do not.
const URI_SYNTAX: [char; 3] = ['#', '?', '%'];

/// The absolute path in `file:///path`, `file:/path` or `/path`.
fn local_path(uri: &str) -> Option<&str> {
    let path = uri.strip_prefix("file://").or_else(|| uri.strip_prefix("file:")).unwrap_or(uri);
    path.starts_with('/').then_some(path)
}

/// Absolute and free of `..`, since every table's location starts with it.
fn normalized(path: &Path) -> io::Result<PathBuf> {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == std::path::Component::ParentDir {
            normal = normal.canonicalize()?;
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    Ok(normal)
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let new_folders = folder.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(folder)?;
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    // A name is durable only once the folder that lists it is.
    folder.ancestors().take(new_folders + 1).try_for_each(|folder| File::open(folder)?.sync_all())
}
