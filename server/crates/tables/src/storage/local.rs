//! Local files. `object_store` does not sync what it writes, so a power cut could lose a commit.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::MAX_FILE_BYTES;

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    // Opening a pipe or a device could block for ever.
    if !found.is_file() {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a file"))
    } else if found.len() > MAX_FILE_BYTES {
        Err(io::ErrorKind::FileTooLarge.into())
    } else {
        fs::read(path)
    }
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
