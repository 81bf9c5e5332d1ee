//! Where tables live, and their metadata files there.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use morag_model::{Payload, Problem, ProblemCode, RepoName, TablePointer, ViewPointer};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use serde_json::value::RawValue;

use crate::location::{self, Parts, URI_SYNTAX};
use crate::manifest::ManifestCache;
use crate::storage::{self, MAX_FILE_BYTES, Storage};
use crate::{MetadataFile, S3, S3Settings, TableArea, ViewFile, foreign, invalid};

pub struct Warehouse {
    /// In normal form, like `also_allowed`, except that it may be a whole bucket.
    root: String,
    also_allowed: Vec<String>,
    storage: Storage,
    cache: Cache<String, Arc<MetadataFile>, BySize>,
    pub(crate) manifests: ManifestCache,
}

/// The metadata file of a table or a view.
pub trait Writable: Send + Sync {
    /// Of the file.
    fn location(&self) -> &str;

    /// The location of the table or the view, as the file spells it.
    fn home(&self) -> &str;

    /// A folder for its data that its owner has chosen.
    fn data_folder(&self) -> Option<&str> {
        None
    }

    fn json(&self) -> &RawValue;

    fn payload(&self) -> Payload;

    fn as_table(self: Arc<Self>) -> Option<Arc<MetadataFile>> {
        None
    }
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
    /// Takes URIs or paths, and touches nothing yet. Tables may also lie under `also_allowed`.
    pub fn new(uri: &str, also_allowed: &[String], s3: S3Settings) -> Result<Self, Problem> {
        const CACHE_BYTES: u64 = 64 << 20;
        let root = folder(uri)?;
        let also_allowed =
            also_allowed.iter().map(|uri| folder(uri)).collect::<Result<Vec<_>, _>>()?;
        let storage = Storage::new(s3);
        also_allowed
            .iter()
            .chain([&root])
            .try_for_each(|folder| storage.add(folder))
            .map_err(invalid)?;
        let cache = Cache::with_weighter(CACHE_BYTES as usize / 16_384, CACHE_BYTES, BySize);
        Ok(Self { root, also_allowed, storage, cache, manifests: ManifestCache::new() })
    }

    /// Makes sure that the warehouse takes files, and finds out what its store offers.
    pub async fn connect(&self) -> Result<(), Problem> {
        self.check_writable(&self.root).await?;
        self.attach(std::slice::from_ref(&self.root)).await?;
        self.attach(&self.also_allowed).await
    }

    /// Checks a repository's own warehouse, and returns it in normal form.
    pub async fn admit(&self, uri: &str, repo: &RepoName) -> Result<String, Problem> {
        if Parts::of(uri).is_none() {
            return Err(invalid(
                "a warehouse must be an absolute path, or a file:///, s3://, gs:// or abfss:// URI",
            ));
        }
        let own = folder(uri)?;
        let is_in_own_part = self.area(repo, &[]).allows(&own);
        if location::overlaps(&own, &self.root) && !is_in_own_part {
            return Err(invalid(format!(
                "{own} overlaps the part of {} that other repositories use",
                self.root
            )));
        }
        self.storage.add(&own).map_err(invalid)?;
        self.check_writable(&own).await?;
        self.attach(std::slice::from_ref(&own)).await.map(|()| own)
    }

    /// Makes the folders' storage usable. It costs next to nothing the second time.
    pub async fn attach(&self, folders: &[String]) -> Result<(), Problem> {
        for folder in folders {
            self.storage.add(folder).map_err(invalid)?;
            if let Some(s3) = self.s3().filter(|_| location::is_on_s3(folder)) {
                s3.connect(folder).await.map_err(invalid)?;
            }
        }
        Ok(())
    }

    async fn check_writable(&self, folder: &str) -> Result<(), Problem> {
        let written = self.storage.check_writable(folder).await;
        written.map_err(|error| {
            invalid(format!("cannot write to the warehouse {folder}: {}", gist(&error)))
        })
    }

    pub fn uri(&self) -> &str {
        &self.root
    }

    /// `None` if no table may lie on S3.
    pub fn s3(&self) -> Option<&S3> {
        self.storage.s3.get()
    }

    /// `own` are the repository's own warehouses, the current one first.
    pub fn area(&self, repo: &RepoName, own: &[String]) -> TableArea {
        TableArea::new(&self.root, &self.also_allowed, repo).with_warehouses(own)
    }

    /// The caller must have checked that the file is the table's own.
    pub async fn read(&self, pointer: &TablePointer) -> Result<Arc<MetadataFile>, Problem> {
        let location = &pointer.metadata_location;
        if let Some(file) = self.cache.get(location).filter(|file| file.suits(pointer)) {
            return Ok(file);
        }
        let file = Arc::new(self.parse(location, |text| MetadataFile::parse(pointer, text)).await?);
        self.cache.insert(location.to_owned(), file.clone());
        Ok(file)
    }

    /// The caller must have checked that the file is the view's own.
    pub async fn read_view(&self, pointer: &ViewPointer) -> Result<Arc<ViewFile>, Problem> {
        self.parse(&pointer.metadata_location, |text| ViewFile::parse(pointer, text))
            .await
            .map(Arc::new)
    }

    /// The caller must have checked that the file is the table's own.
    pub async fn read_bytes(
        &self,
        location: &str,
        range: Option<Range<u64>>,
    ) -> Result<Bytes, Problem> {
        let bytes = match range {
            Some(range) => self.storage.read_range(location, range).await,
            None => self.storage.read(location).await.map(Bytes::from),
        };
        bytes.map_err(|error| failure("read", location, &error))
    }

    pub(crate) async fn write_bytes(&self, location: &str, bytes: Bytes) -> Result<(), Problem> {
        self.storage
            .write(location, bytes.into())
            .await
            .map_err(|error| failure("write", location, &error))
    }

    pub async fn exists(&self, location: &str) -> Result<bool, Problem> {
        self.storage.exists(location).await.map_err(|error| failure("look for", location, &error))
    }

    /// What to store for the table or view whose metadata is at `location`.
    pub async fn inspect(&self, location: &str) -> Result<Payload, Problem> {
        let to_pointer = |text: &str| {
            let pointer = serde_json::from_str(text)
                .ok()
                .and_then(|metadata| foreign::pointer_to(location, &metadata));
            pointer.ok_or_else(|| invalid("it is not Iceberg metadata"))
        };
        self.parse(location, to_pointer).await
    }

    /// Returns once the new file would survive a power cut.
    pub async fn write(&self, file: Arc<impl Writable>) -> Result<(), Problem> {
        let location = file.location().to_owned();
        if let Err(error) = self.storage.write(&location, file.json().get().into()).await {
            self.discard(&location).await;
            return Err(failure("write the metadata file", &location, &error));
        }
        if let Some(table) = file.as_table() {
            self.cache.insert(location, table);
        }
        Ok(())
    }

    /// DuckDB creates no local folders. The caller must have checked the table's location.
    pub async fn create_write_folders(&self, table: &MetadataFile) -> Result<(), Problem> {
        let Some(home) = location::normal(table.home()) else { return Ok(()) };
        for folder in table
            .write_folders()
            .filter_map(location::normal)
            .filter(|folder| location::is_inside(folder, &home))
        {
            self.storage
                .create_folder(&folder)
                .await
                .map_err(|error| failure("create the folder", &folder, &error))?;
        }
        Ok(())
    }

    /// Removes a file that `write` made and that no commit can have used.
    pub async fn discard(&self, location: &str) {
        self.cache.remove(location);
        if let Err(error) = self.storage.delete(location).await {
            tracing::debug!(location, %error, "could not remove an unused metadata file");
        }
    }

    pub(crate) async fn parse<T>(
        &self,
        location: &str,
        parse: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let text = self.storage.read(location).await.and_then(unzipped);
        let text = text.map_err(|error| failure("read the metadata file", location, &error))?;
        parse(&text).map_err(|problem| {
            invalid(format!("cannot read the metadata file {location}: {problem}"))
        })
    }
}

fn failure(action: &str, location: &str, error: &io::Error) -> Problem {
    if error.kind() == io::ErrorKind::NotFound {
        invalid(format!("cannot {action} {location}: there is no such file"))
    } else if storage::is_permanent(error) {
        invalid(format!("cannot {action} {location}: {error}"))
    } else {
        // A store's words describe the installation, so they stay in the log.
        tracing::error!(location, %error, "the storage failed");
        ProblemCode::Unavailable.because(format!(
            "cannot {action} {location}: the storage failed; the server's log has the cause"
        ))
    }
}

/// A store's refusal quotes a page of XML.
fn gist(error: &io::Error) -> String {
    let text = error.to_string();
    let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    let gist =
        element("Code").zip(element("Message")).map(|(code, message)| format!("{code}: {message}"));
    gist.unwrap_or(text).replace('\n', " ")
}

fn unzipped(bytes: Vec<u8>) -> io::Result<String> {
    if bytes.starts_with(&[0x1F, 0x8B]) {
        return io::read_to_string(flate2::read::GzDecoder::new(&*bytes).take(MAX_FILE_BYTES));
    }
    String::from_utf8(bytes).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

fn folder(uri: &str) -> Result<String, Problem> {
    let refuse = |cause: &str| invalid(format!("cannot keep tables in {uri}: {cause}"));
    let local = |path: &str| {
        let path =
            storage::absolute(Path::new(path)).map_err(|error| refuse(&error.to_string()))?;
        match path.to_str() {
            None => Err(refuse("its path is not UTF-8")),
            Some("/") => Err(refuse("they need a folder of their own")),
            Some(path) => Ok(format!("file://{path}")),
        }
    };
    let folder = match Parts::of(uri) {
        Some(parts) if parts.is_local() => local(&format!("/{}", parts.path))?,
        Some(parts) => format!("{}/{}", parts.root(), parts.path).trim_end_matches('/').to_owned(),
        None if uri.contains("://") => {
            return Err(refuse("give a local path, or a file:///, s3://, gs:// or abfss:// URI"));
        }
        None => local(uri)?,
    };
    if folder.contains(URI_SYNTAX) {
        Err(refuse("engines misread a path that holds '#', '?' or '%'"))
    } else if location::normal(&format!("{folder}/table")).is_none()
        || location::around_own_folder(&folder).is_some()
    {
        Err(refuse("it is not a plain path, or has a folder named _morag"))
    } else {
        Ok(folder)
    }
}
