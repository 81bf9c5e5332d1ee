//! Reading and writing whole files, wherever they are.

mod local;
pub(crate) mod s3;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};

use crate::location::Parts;
pub(crate) use local::absolute;
use s3::{S3, S3Settings};

/// No metadata file is larger, unzipped or not.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 30;

/// The local file system, and the buckets that the server's settings name. No
/// other bucket is ever contacted, whatever a pointer says.
pub(crate) struct Storage {
    buckets: HashMap<String, Arc<dyn ObjectStore>>,
    pub s3: Option<S3>,
}

enum Place<'a> {
    Local(std::path::PathBuf),
    Bucket(&'a dyn ObjectStore, Path),
}

impl Storage {
    /// Contacts nothing yet. Keys come from each cloud's usual variables.
    pub fn new<'a>(
        folders: impl Iterator<Item = &'a String>,
        settings: S3Settings,
    ) -> io::Result<Self> {
        let mut storage = Self { buckets: HashMap::new(), s3: None };
        for parts in
            folders.filter_map(|folder| Parts::of(folder)).filter(|parts| !parts.is_local())
        {
            let root = parts.root();
            let bucket: Arc<dyn ObjectStore> = match parts.scheme {
                "gs" => Arc::new(
                    GoogleCloudStorageBuilder::from_env()
                        .with_url(&root)
                        .with_retry(retries())
                        .build()?,
                ),
                "abfss" => Arc::new(
                    MicrosoftAzureBuilder::from_env()
                        .with_url(&root)
                        .with_retry(retries())
                        .build()?,
                ),
                _ => {
                    let s3 = storage
                        .s3
                        .take()
                        .map_or_else(|| S3::new(&settings, parts.authority), Ok)?;
                    Arc::new(storage.s3.insert(s3).bucket(parts.authority)?)
                }
            };
            storage.buckets.insert(root, bucket);
        }
        Ok(storage)
    }

    pub async fn read(&self, location: &str) -> io::Result<Vec<u8>> {
        match self.place(location)? {
            Place::Local(path) => tokio::task::spawn_blocking(move || local::read(&path)).await?,
            Place::Bucket(bucket, path) => {
                let object = bucket.get(&path).await?;
                if object.meta.size > MAX_FILE_BYTES {
                    return Err(io::ErrorKind::FileTooLarge.into());
                }
                Ok(object.bytes().await?.into())
            }
        }
    }

    pub async fn exists(&self, location: &str) -> io::Result<bool> {
        let found = match self.place(location)? {
            Place::Local(path) => tokio::fs::metadata(path).await.map(|found| found.is_file()),
            Place::Bucket(bucket, path) => {
                bucket.head(&path).await.map(|_| true).map_err(io::Error::from)
            }
        };
        found.or_else(|error| if is_permanent(&error) { Ok(false) } else { Err(error) })
    }

    /// Returns once the file would survive a power cut. Its name must be unique.
    pub async fn write(&self, location: &str, bytes: Vec<u8>) -> io::Result<()> {
        match self.place(location)? {
            Place::Local(path) => {
                tokio::task::spawn_blocking(move || local::write_durably(&path, &bytes)).await?
            }
            Place::Bucket(bucket, path) => Ok(bucket.put(&path, bytes.into()).await.map(drop)?),
        }
    }

    pub async fn delete(&self, location: &str) -> io::Result<()> {
        match self.place(location)? {
            Place::Local(path) => tokio::fs::remove_file(path).await,
            Place::Bucket(bucket, path) => Ok(bucket.delete(&path).await?),
        }
    }

    /// Buckets have no folders.
    pub async fn create_folder(&self, location: &str) -> io::Result<()> {
        match self.place(location)? {
            Place::Local(path) => {
                tokio::task::spawn_blocking(move || local::create_folder_durably(&path)).await?
            }
            Place::Bucket(..) => Ok(()),
        }
    }

    /// Whether files can be written in the folder. Leaves nothing behind.
    pub async fn check_writable(&self, folder: &str) -> io::Result<()> {
        let name = format!(".morag-probe-{}", uuid::Uuid::new_v4().simple());
        let probe = match self.place(folder)? {
            Place::Local(path) => {
                let nearest = path.ancestors().find(|folder| folder.exists()).unwrap_or(&path);
                format!("{}/{name}", nearest.to_string_lossy().trim_end_matches('/'))
            }
            Place::Bucket(..) => format!("{folder}/{name}"),
        };
        self.write(&probe, Vec::new()).await?;
        self.delete(&probe).await
    }

    fn place(&self, location: &str) -> io::Result<Place<'_>> {
        let refuse = |cause: String| io::Error::new(io::ErrorKind::InvalidInput, cause);
        let parts = Parts::of(location)
            .ok_or_else(|| refuse("it is not in a kind of storage that Morag knows".into()))?;
        if parts.is_local() {
            return Ok(Place::Local(format!("/{}", parts.path).into()));
        }
        let root = parts.root();
        let bucket = self.buckets.get(&root).ok_or_else(|| {
            refuse(format!("neither --warehouse nor --allow-location names {root}"))
        })?;
        Ok(Place::Bucket(
            bucket,
            Path::parse(parts.path).map_err(|error| refuse(error.to_string()))?,
        ))
    }
}

/// Whether the fault lies with the location or the file, so that trying again cannot help.
pub(crate) fn is_permanent(error: &io::Error) -> bool {
    use io::ErrorKind::{
        AlreadyExists, FileTooLarge, InvalidData, InvalidFilename, InvalidInput, NotADirectory,
        NotFound, UnexpectedEof,
    };
    matches!(
        error.kind(),
        AlreadyExists
            | FileTooLarge
            | InvalidData
            | InvalidFilename
            | InvalidInput
            | NotADirectory
            | NotFound
            | UnexpectedEof
    )
}

/// A client is waiting, and the crate's default is three minutes.
fn retries() -> RetryConfig {
    RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(20), ..RetryConfig::default() }
}
