//! A ref and a hash, as a request names them, and the commit that they mean.

use morag_catalog::Resolved;
use morag_model::{CommitId, CommitPrefix, ProblemCode, RefKind, RefName, Reference, Step};
use serde_json::{Value, json};

use super::error::bad_request;
use super::wire::{self, WireRef};
use super::{Nessie, Result};

const DETACHED: &str = "DETACHED";
const REF_NAME_RULE: &str = "Reference name must start with a letter, followed by letters, digits, \
    one of the ./_- characters, not end with a slash or dot, not contain '..'";

#[derive(Clone, Copy, Default)]
pub struct Named<'a> {
    /// `None` and `-` are the default branch.
    pub name: Option<&'a str>,
    /// A hash, steps such as `~1`, or both.
    pub hash: Option<&'a str>,
}

pub struct Target {
    /// As it was read. `None` for a detached hash.
    pub reference: Option<Reference>,
    pub at: Resolved,
}

pub fn ref_name(name: &str) -> Result<RefName> {
    name.parse().map_err(|invalid| bad_request(format!("{REF_NAME_RULE} - {invalid}")))
}

impl<'a> Named<'a> {
    pub fn new(name: Option<&'a str>, hash: Option<&'a str>) -> Self {
        Self { name, hash: hash.filter(|hash| !hash.is_empty()) }
    }

    /// Version 2's `name[@hash][steps]`.
    pub fn from_path(text: &'a str) -> Self {
        let (name, hash) = text.split_at(text.find(['@', '~', '^', '*']).unwrap_or(text.len()));
        Self::new(
            Some(if name.is_empty() { DETACHED } else { name }),
            Some(hash.strip_prefix('@').unwrap_or(hash)),
        )
    }

    pub fn from_body(reference: &'a WireRef) -> Self {
        let name = if reference.kind == wire::WireRefKind::Detached {
            Some(DETACHED)
        } else {
            reference.name.as_deref()
        };
        Self::new(name, reference.hash.as_deref())
    }
}

impl Target {
    pub fn to_json(&self) -> Value {
        match &self.reference {
            Some(reference) => {
                wire::reference(&Reference { head: self.at.id(), ..reference.clone() })
            }
            None => json!({"type": DETACHED, "hash": self.at.id()}),
        }
    }

    pub fn name(&self) -> &str {
        self.reference.as_ref().map_or(DETACHED, |reference| reference.name.as_str())
    }
}

impl Nessie {
    /// `None` if it is detached.
    pub async fn reference(&self, name: Option<&str>) -> Result<Option<Reference>> {
        let name = match name {
            Some(DETACHED) => return Ok(None),
            None | Some("-") => self.repo.info().default_branch.clone(),
            Some(name) => ref_name(name)?,
        };
        Ok(Some(self.repo.reference(&name).await?))
    }

    /// For a read, where no hash means the head. `role` names the hash in errors.
    pub async fn target(&self, named: Named<'_>, role: &str) -> Result<Target> {
        let reference = self.reference(named.name).await?;
        Ok(Target {
            at: self.commit_on(reference.as_ref(), named.hash, role, false).await?,
            reference,
        })
    }

    /// For a write, which must name a commit that cannot move.
    pub async fn fixed_target(&self, named: Named<'_>, role: &str) -> Result<Target> {
        let reference = self.reference(named.name).await?;
        Ok(Target {
            at: self.commit_on(reference.as_ref(), named.hash, role, true).await?,
            reference,
        })
    }

    /// The branch to write to, and the commit on it that the client has seen.
    pub async fn branch_to_write(
        &self,
        named: Named<'_>,
        verb: &str,
    ) -> Result<(RefName, CommitId)> {
        let branch =
            self.reference(named.name).await?.filter(|found| found.kind == RefKind::Branch);
        let branch = branch
            .ok_or_else(|| bad_request(format!("Reference to {verb} into must be a branch.")))?;
        let expected = self.commit_on(Some(&branch), named.hash, "Expected hash", true).await?;
        Ok((branch.name, expected.id()))
    }

    pub async fn commit_on(
        &self,
        reference: Option<&Reference>,
        hash: Option<&str>,
        role: &str,
        must_be_fixed: bool,
    ) -> Result<Resolved> {
        let text = hash.unwrap_or_default();
        let (start, steps) = text.split_at(text.find(['~', '^', '*']).unwrap_or(text.len()));
        let steps = Step::parse_all(steps)?;
        let mut at = match reference {
            _ if !start.is_empty() => self.find(reference, &start.parse()?).await?,
            Some(reference) if !must_be_fixed => self.repo.head_of(reference)?,
            _ if hash.is_none() => return Err(bad_request(format!("{role} must be provided."))),
            _ => return Err(bad_request(format!("{role} must contain a starting commit ID."))),
        };
        for step in steps {
            // A step that leads nowhere gives the empty hash.
            at = match self.repo.step(&at, step).await? {
                Some(next) => next,
                None => self.find(None, &CommitId::EMPTY.into()).await?,
            };
        }
        Ok(at)
    }

    async fn find(&self, likely: Option<&Reference>, hash: &CommitPrefix) -> Result<Resolved> {
        let found = self.repo.resolve_hash(likely, hash).await?;
        found.ok_or_else(|| {
            ProblemCode::NoSuchCommit.because(format!("Commit '{hash}' not found")).into()
        })
    }
}
