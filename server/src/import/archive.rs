//! Nessie's export format, versions 2 and 3: protobuf files in a ZIP or a folder.
//! Field numbers are those of Nessie's `transfer.proto`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use morag_model::{
    CommitId, CommitMeta, ForeignCommit, ForeignRef, Key, KeyWrite, RefKind, Timestamp,
};
use prost::Message;
use zip::ZipArchive;

use super::history::ForeignHistory;
use crate::http::nessie::wire::WireContent;

#[derive(Message)]
struct ExportMeta {
    #[prost(int32, tag = 2)]
    version: i32,
    #[prost(uint64, tag = 3)]
    ref_count: u64,
    #[prost(uint64, tag = 4)]
    commit_count: u64,
    #[prost(string, repeated, tag = 5)]
    ref_files: Vec<String>,
    #[prost(string, repeated, tag = 6)]
    commit_files: Vec<String>,
}

#[derive(Message)]
struct Description {
    #[prost(string, optional, tag = 5)]
    default_branch: Option<String>,
}

#[derive(Message)]
struct Ref {
    #[prost(string, tag = 2)]
    name: String,
    #[prost(bytes, tag = 3)]
    pointer: Vec<u8>,
}

#[derive(Message)]
struct Commit {
    #[prost(bytes, tag = 1)]
    id: Vec<u8>,
    #[prost(bytes, tag = 3)]
    parent: Vec<u8>,
    #[prost(bytes, repeated, tag = 4)]
    other_parents: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = 6)]
    operations: Vec<Operation>,
    #[prost(int64, tag = 7)]
    created_micros: i64,
    #[prost(string, tag = 8)]
    message: String,
    #[prost(message, repeated, tag = 9)]
    headers: Vec<Header>,
}

#[derive(Message)]
struct Header {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(string, repeated, tag = 2)]
    values: Vec<String>,
}

#[derive(Message)]
struct Operation {
    /// 0 is a put, and 1 a delete.
    #[prost(int32, tag = 1)]
    kind: i32,
    #[prost(string, repeated, tag = 2)]
    key: Vec<String>,
    /// The content, as JSON.
    #[prost(bytes, tag = 5)]
    value: Vec<u8>,
}

enum Export {
    Folder(PathBuf),
    Zip(ZipArchive<File>),
}

impl Export {
    fn file(&mut self, name: &str) -> Result<Vec<u8>> {
        const MAX_BYTES: u64 = 4 << 30;
        ensure!(!name.contains(['/', '\\']), "it names a file outside itself, {name}");
        let mut bytes = Vec::new();
        let mut read = || match self {
            Self::Folder(folder) => {
                File::open(folder.join(name))?.take(MAX_BYTES).read_to_end(&mut bytes)
            }
            Self::Zip(zip) => zip.by_name(name)?.take(MAX_BYTES).read_to_end(&mut bytes),
        };
        read().with_context(|| format!("it is not a whole Nessie export: cannot read {name}"))?;
        Ok(bytes)
    }

    /// The messages in these files, of which there must be `expected`.
    fn messages<M: Message + Default, T>(
        &mut self,
        names: &[String],
        expected: u64,
        convert: impl Fn(M) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for name in names {
            let bytes = self.file(name)?;
            let mut rest = bytes.as_slice();
            while !rest.is_empty() {
                all.push(convert(
                    M::decode_length_delimited(&mut rest)
                        .with_context(|| format!("{name} is cut short or damaged"))?,
                )?);
            }
        }
        ensure!(
            all.len() as u64 == expected,
            "it is cut short: it lists {expected} records in {}, and holds {}",
            names.join(", "),
            all.len()
        );
        Ok(all)
    }
}

pub fn read(path: &Path) -> Result<ForeignHistory> {
    let mut export = if path.is_dir() {
        Export::Folder(path.to_owned())
    } else {
        Export::Zip(ZipArchive::new(File::open(path)?).context("it is not a whole ZIP file")?)
    };
    let meta = ExportMeta::decode(&*export.file("export-metadata")?)
        .context("export-metadata is damaged")?;
    ensure!(
        matches!(meta.version, 2 | 3),
        "it has export version {}; Morag reads 2 and 3, or a running Nessie",
        meta.version
    );
    let description = Description::decode(&*export.file("repository-description")?)
        .context("repository-description is damaged")?;
    let commits = export.messages(&meta.commit_files, meta.commit_count, foreign_commit)?;
    Ok(ForeignHistory {
        commits: commits.into_iter().map(|commit| (commit.hash, commit)).collect(),
        refs: export.messages(&meta.ref_files, meta.ref_count, foreign_ref)?,
        default_branch: description.default_branch.map(|name| name.parse()).transpose()?,
    })
}

fn hash(bytes: &[u8]) -> Result<CommitId> {
    Ok(CommitId(bytes.try_into().context("a commit's hash is not 32 bytes long")?))
}

fn foreign_ref(Ref { name, pointer }: Ref) -> Result<ForeignRef> {
    let (kind, name) = match (name.strip_prefix("refs/heads/"), name.strip_prefix("refs/tags/")) {
        (Some(branch), _) => (RefKind::Branch, branch),
        (_, Some(tag)) => (RefKind::Tag, tag),
        _ => bail!("{name} is neither a branch nor a tag"),
    };
    Ok(ForeignRef { name: name.parse()?, kind, head: hash(&pointer)? })
}

fn foreign_commit(commit: Commit) -> Result<ForeignCommit> {
    let (id, mut time) = (hash(&commit.id)?, Timestamp::from_micros(commit.created_micros));
    let mut meta = CommitMeta { message: commit.message, ..CommitMeta::default() };
    for Header { name, values } in commit.headers {
        let as_time = values.first().and_then(|text| text.parse().ok());
        match name.as_str() {
            "date" => time = as_time.unwrap_or(time),
            "author-date" => meta.author_time = as_time,
            "committer" => meta.committer = values.join(", "),
            "author" => meta.authors = values,
            "signed-off-by" => meta.signed_off_by = values,
            _ => drop(meta.properties.insert(name, values)),
        }
    }
    let writes = commit
        .operations
        .iter()
        .map(key_write)
        .collect::<Result<_>>()
        .with_context(|| format!("in commit {id}"))?;
    let merged = commit.other_parents.first().map(|bytes| hash(bytes)).transpose()?;
    Ok(ForeignCommit { hash: id, parent: hash(&commit.parent)?, merged, time, meta, writes })
}

fn key_write(operation: &Operation) -> Result<KeyWrite> {
    let elements =
        operation.key.first().and_then(|key| key.strip_prefix("M\0")?.strip_suffix("\0C"));
    let key = Key::new(
        elements
            .context("a key is not a content's key")?
            .split('\u{1}')
            .map(str::to_owned)
            .collect(),
    )?;
    let content = match operation.kind {
        0 => {
            let content: WireContent = serde_json::from_slice(&operation.value)
                .with_context(|| format!("cannot read {key}"))?;
            Some(content.stored().with_context(|| format!("{key} has no content ID"))?)
        }
        1 => None,
        other => bail!("{key} has an unknown operation, {other}"),
    };
    Ok(KeyWrite { key, content })
}
