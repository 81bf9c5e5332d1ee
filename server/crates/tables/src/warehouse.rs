//! Where tables live. Only local files are supported.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use morag_model::{Payload, Problem, ProblemCode, RepoName, TablePointer};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::area::{URI_SYNTAX, local_path};
use crate::validate::blaming_the_input;
use crate::{MetadataFile, NewMetadata, TableArea, foreign};

pub struct Warehouse {
    /// An absolute path with no trailing slash.
    root: String,
    also_allowed: Vec<String>,
    cache: Cache<String, Arc<MetadataFile>, BySize>,
}

#[derive(Clone)]
struct BySize;

impl Weighter<String, Arc<MetadataFile>> for BySize {
    fn weight(&self, _: &String, file: &Arc<MetadataFile>) -> u64 {
        // The parsed form takes a few times the space of the text.
        4096 + 4 * file.json().get().len() as u64
    }
}

impl Warehouse {
    /// Takes `file:` URIs or paths, and touches nothing yet. Tables may also lie under `also_allowed`.
    pub fn new(uri: &str, also_allowed: &[String]) -> Result<Self, Problem> {
        const CACHE_BYTES: u64 = 64 << 20;
        let also_allowed = also_allowed
            .iter()
            .map(|uri| Ok(format!("file://{}", folder(uri)?)))
            .collect::<Result<_, Problem>>()?;
        let cache = Cache::with_weighter(CACHE_BYTES as usize / 16_384, CACHE_BYTES, BySize);
        Ok(Self { root: folder(uri)?, also_allowed, cache })
    }

    pub fn uri(&self) -> String {
        format!("file://{}", self.root)
    }

    /// It is created with the first table.
    pub fn folder(&self) -> &Path {
        Path::new(&self.root)
    }

    pub fn area(&self, repo: &RepoName) -> TableArea {
        TableArea::new(&self.uri(), &self.also_allowed, repo)
    }

    /// The caller must have checked that the file is the table's own.
    pub async fn read(&self, pointer: &TablePointer) -> Result<Arc<MetadataFile>, Problem> {
        let location = &pointer.metadata_location;
        if let Some(file) = self.cache.get(location).filter(|file| file.suits(pointer)) {
            return Ok(file);
        }
        let unreadable = |code: ProblemCode, cause: &dyn ToString| {
            code.because(format!("cannot read table metadata {location}: {}", cause.to_string()))
        };
        let text = read_text(location).await.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound
            | io::ErrorKind::InvalidData
            | io::ErrorKind::InvalidInput
            | io::ErrorKind::Other => unreadable(ProblemCode::Invalid, &error),
            _ => unreadable(ProblemCode::Internal, &error),
        })?;
        let parse = || {
            MetadataFile::parse(pointer, text)
                .map_err(|error| unreadable(ProblemCode::Invalid, &error))
        };
        let file = Arc::new(blaming_the_input(parse)?);
        self.cache.insert(location.to_owned(), file.clone());
        Ok(file)
    }

    pub async fn exists(&self, location: &str) -> bool {
        match local_path(location) {
            Some(path) => tokio::fs::metadata(path).await.is_ok_and(|found| found.is_file()),
            None => false,
        }
    }

    /// What to store for the table or view whose metadata is at `location`.
    pub async fn inspect(&self, location: &str) -> Result<Payload, Problem> {
        let refuse = |cause: &dyn ToString| {
            ProblemCode::Invalid
                .because(format!("cannot register {location}: {}", cause.to_string()))
        };
        let text = read_text(location).await.map_err(|error| refuse(&error))?;
        let pointer = serde_json::from_str(&text)
            .ok()
            .and_then(|metadata| foreign::pointer_to(location, &metadata));
        pointer.ok_or_else(|| refuse(&"it is not Iceberg metadata"))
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

fn folder(uri: &str) -> Result<String, Problem> {
    let invalid =
        |cause: &str| ProblemCode::Invalid.because(format!("cannot keep tables in {uri}: {cause}"));
    let path = match local_path(uri) {
        Some(path) => path,
        None if uri.contains("://") => {
            return Err(invalid("only a local path or a file:/// URI is supported"));
        }
        None => uri,
    };
    let root = normalized(Path::new(path)).map_err(|error| invalid(&error.to_string()))?;
    match root.to_str() {
        None => Err(invalid("its path is not UTF-8")),
        Some("/") => Err(invalid("they need a folder of their own")),
        Some(root) if root.contains(URI_SYNTAX) => {
            Err(invalid("engines misread a path that holds '#', '?' or '%'"))
        }
        Some(root) => Ok(root.to_owned()),
    }
}

async fn read_text(location: &str) -> io::Result<String> {
    let path =
        local_path(location).ok_or_else(|| io::Error::other("it is not a local file"))?.to_owned();
    tokio::task::spawn_blocking(move || foreign::read_text(&path)).await?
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
