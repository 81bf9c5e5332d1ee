//! Local files. `object_store` does not sync what it writes, so a power cut could lose a commit.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};

use super::MAX_FILE_BYTES;

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    match size(path)? {
        ..=MAX_FILE_BYTES => fs::read(path),
        _ => Err(io::ErrorKind::FileTooLarge.into()),
    }
}

/// Less, if the file ends before that.
pub(super) fn read_range(path: &Path, start: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size(path)?.min(length) as usize);
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut bytes).map(|_| bytes)
}

fn size(path: &Path) -> io::Result<u64> {
    let found = fs::metadata(path)?;
    // Opening a pipe or a device could block for ever.
    let other = || io::Error::new(io::ErrorKind::InvalidInput, "it is not a file");
    found.is_file().then_some(found.len()).ok_or_else(other)
}

pub(super) fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_folder_durably(folder)?;
    let mut file = File::create_new(path)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    // A name is durable only once the folder that lists it is.
    File::open(folder)?.sync_all()
}

pub(super) fn create_folder_durably(folder: &Path) -> io::Result<()> {
    let new_folders = folder.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(folder)?;
    folder
        .ancestors()
        .skip(1)
        .take(new_folders)
        .try_for_each(|parent| File::open(parent)?.sync_all())
}

/// Absolute and free of `..`, since every table's location starts with it.
pub(crate) fn absolute(path: &Path) -> io::Result<PathBuf> {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == Component::ParentDir {
            normal = normal.canonicalize()?;
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    Ok(normal)
}
