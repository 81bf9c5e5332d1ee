//! Reading and writing files, wherever they are.

mod local;
pub(crate) mod s3;

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use bytes::Bytes;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};

use crate::location::Parts;
pub(crate) use local::absolute;
use s3::{S3, S3Settings};

/// No metadata file is larger, unzipped or not.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 30;

/// The local file system, and the buckets that administrators have named. No
/// other bucket is ever contacted, whatever a pointer says.
pub(crate) struct Storage {
    buckets: RwLock<HashMap<String, Arc<dyn ObjectStore>>>,
    s3_settings: S3Settings,
    pub s3: OnceLock<S3>,
}

enum Place {
    Local(std::path::PathBuf),
    Bucket(Arc<dyn ObjectStore>, Path),
}

impl Storage {
    pub fn new(s3_settings: S3Settings) -> Self {
        Self { buckets: RwLock::default(), s3_settings, s3: OnceLock::new() }
    }

    /// Admits the folder's bucket, and contacts nothing yet. Keys come from each cloud's usual variables.
    pub fn add(&self, folder: &str) -> io::Result<()> {
        let Some(parts) =
            Parts::of(folder).filter(|parts| !parts.is_local() && self.bucket(parts).is_none())
        else {
            return Ok(());
        };
        let root = parts.root();
        let bucket: Arc<dyn ObjectStore> = match (parts.scheme, self.s3.get()) {
            ("gs", _) => Arc::new(
                GoogleCloudStorageBuilder::from_env()
                    .with_url(&root)
                    .with_retry(retries())
                    .build()?,
            ),
            ("abfss", _) => Arc::new(
                MicrosoftAzureBuilder::from_env().with_url(&root).with_retry(retries()).build()?,
            ),
            (_, Some(s3)) => Arc::new(s3.bucket(parts.authority)?),
            (_, None) => {
                let s3 = S3::new(&self.s3_settings, parts.authority)?;
                Arc::new(self.s3.get_or_init(|| s3).bucket(parts.authority)?)
            }
        };
        self.buckets.write().unwrap_or_else(PoisonError::into_inner).insert(root, bucket);
        Ok(())
    }

    fn bucket(&self, parts: &Parts) -> Option<Arc<dyn ObjectStore>> {
        self.buckets.read().unwrap_or_else(PoisonError::into_inner).get(&parts.root()).cloned()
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

    pub async fn read_range(&self, location: &str, range: Range<u64>) -> io::Result<Bytes> {
        let size = range.end.checked_sub(range.start).filter(|&size| size <= MAX_FILE_BYTES);
        let size = size.ok_or(io::ErrorKind::FileTooLarge)?;
        let bytes = match self.place(location)? {
            _ if size == 0 => Bytes::new(),
            Place::Local(path) => {
                tokio::task::spawn_blocking(move || local::read_range(&path, range.start, size))
                    .await??
                    .into()
            }
            Place::Bucket(bucket, path) => bucket.get_range(&path, range).await?,
        };
        (bytes.len() as u64 == size).then_some(bytes).ok_or(io::ErrorKind::UnexpectedEof.into())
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

    fn place(&self, location: &str) -> io::Result<Place> {
        let refuse = |cause: String| io::Error::new(io::ErrorKind::InvalidInput, cause);
        let parts = Parts::of(location)
            .ok_or_else(|| refuse("it is not in a kind of storage that Morag knows".into()))?;
        if parts.is_local() {
            return Ok(Place::Local(format!("/{}", parts.path).into()));
        }
        let root = parts.root();
        let bucket = self.bucket(&parts).ok_or_else(|| {
            refuse(format!("{root} holds no warehouse, and --allow-location does not name it"))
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
