//! Counting rows by their hashes, on disk if there are many.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

const BUCKETS: usize = 128;
const ENTRY_BYTES: usize = 40;

/// The first 128 bits of SHA-256, so no two rows will ever share one.
pub type Hash = [u8; 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Surplus {
    /// The row's own, if there is no key.
    pub key: Hash,
    pub row: Hash,
    /// How many more of it the new side has than the old.
    pub count: i64,
}

pub struct Ledger {
    entries: Vec<Surplus>,
    capacity: usize,
    folder: PathBuf,
    /// By key.
    buckets: Vec<BufWriter<File>>,
    room_on_disk: u64,
}

/// Sorts by key, and adds up equal rows.
fn settle(entries: &mut Vec<Surplus>) {
    entries.sort_unstable();
    entries.dedup_by(|next, kept| {
        kept.count += if next.row == kept.row { next.count } else { 0 };
        next.row == kept.row
    });
    entries.retain(|entry| entry.count != 0);
}

impl Ledger {
    pub fn new(memory_bytes: u64, disk_bytes: u64, folder: PathBuf) -> Self {
        Self {
            entries: Vec::new(),
            capacity: memory_bytes as usize / ENTRY_BYTES,
            folder,
            buckets: Vec::new(),
            room_on_disk: disk_bytes,
        }
    }

    pub fn add(&mut self, entry: Surplus) -> io::Result<()> {
        self.entries.push(entry);
        if self.entries.len() >= self.capacity { self.spill() } else { Ok(()) }
    }

    /// Passes on the rows that one side has more of, those of one key at a time.
    pub fn finish(mut self, mut take: impl FnMut(&[Surplus])) -> io::Result<()> {
        let mut pass_on = |mut entries: Vec<Surplus>| {
            settle(&mut entries);
            entries.chunk_by(|a, b| a.key == b.key).for_each(&mut take);
        };
        if !self.buckets.is_empty() {
            self.spill()?;
        }
        pass_on(self.entries);
        for bucket in self.buckets {
            let mut file = bucket.into_inner()?;
            let count = file.stream_position()? / ENTRY_BYTES as u64;
            file.rewind()?;
            let mut reader = BufReader::new(file);
            let mut read = |_| {
                let (mut key, mut row, mut count) = ([0; 16], [0; 16], [0; 8]);
                [&mut key[..], &mut row, &mut count]
                    .into_iter()
                    .try_for_each(|part| reader.read_exact(part))?;
                Ok(Surplus { key, row, count: i64::from_le_bytes(count) })
            };
            pass_on((0..count).map(&mut read).collect::<io::Result<_>>()?);
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        settle(&mut self.entries);
        let room = self.room_on_disk.checked_sub((self.entries.len() * ENTRY_BYTES) as u64);
        self.room_on_disk = room.ok_or_else(|| {
            io::Error::other("the diff needs more than its limit of temporary files")
        })?;
        while self.buckets.len() < BUCKETS {
            self.buckets.push(BufWriter::new(tempfile::tempfile_in(&self.folder)?));
        }
        for Surplus { key, row, count } in self.entries.drain(..) {
            let bucket = &mut self.buckets[usize::from(key[0]) % BUCKETS];
            [&key[..], &row, &count.to_le_bytes()]
                .into_iter()
                .try_for_each(|part| bucket.write_all(part))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(memory_bytes: u64, disk_bytes: u64) -> io::Result<Vec<(u8, u8, i64)>> {
        let (folder, mut found) = (tempfile::tempdir()?, Vec::new());
        let mut ledger = Ledger::new(memory_bytes, disk_bytes, folder.path().into());
        for (rows, count) in [(0..200, -1), (2..202, 1), (2..3, 1)] {
            rows.into_iter().try_for_each(|row: u8| {
                ledger.add(Surplus { key: [row % 200; 16], row: [row; 16], count })
            })?;
        }
        ledger.finish(|group| {
            found.extend(group.iter().map(|one| (group.len() as u8, one.row[0], one.count)))
        })?;
        Ok(found)
    }

    #[test]
    fn counts_the_same_in_memory_and_on_disk() {
        let expected = [(2, 0, -1), (2, 200, 1), (2, 1, -1), (2, 201, 1), (1, 2, 1)];
        assert_eq!(count(1 << 20, 0).unwrap(), expected);
        assert_eq!(count(400, 1 << 20).unwrap(), expected);
        assert!(count(400, 1000).is_err());
    }
}
