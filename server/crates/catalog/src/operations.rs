//! Commits in which the client writes the pointers itself, as in Nessie's API.

use std::collections::{BTreeMap, BTreeSet};

use morag_model::{
    Action, Change, CommitId, CommitMeta, Conflict, ConflictKind, Content, ContentId, Key, Payload,
    Problem, ProblemCode, RefName, WriteReport,
};
use morag_store::Edit;

use crate::errors::OrProblem;
use crate::namespaces::{check_size, new_content};
use crate::policy::{Scope, WritePermit};
use crate::write::Proposal;
use crate::{OpenRepo, Resolved, Result};

const MAX_OPERATIONS: usize = 100_000;

pub enum Operation {
    /// With no ID it creates the key. With one, it updates the key or finishes a rename.
    Put {
        id: Option<ContentId>,
        payload: Payload,
    },
    Delete,
    /// The commit fails if the key has changed.
    Unchanged,
}

fn invalid(cause: String) -> Problem {
    ProblemCode::Invalid.because(cause)
}

impl OpenRepo {
    /// Applies if no key that it names has changed since `expected`.
    pub async fn commit_operations(
        &self,
        branch: &RefName,
        expected: CommitId,
        operations: Vec<(Key, Operation)>,
        meta: CommitMeta,
    ) -> Result<WriteReport> {
        let permit = self.policy.permit(Action::Commit, branch)?;
        if !(1..=MAX_OPERATIONS).contains(&operations.len()) {
            return Err(invalid("a commit needs 1 to 100,000 operations".to_owned()));
        }
        let read = self.earlier_head(&permit, expected).await?;
        let keys: Vec<_> = operations.iter().map(|(key, _)| key.clone()).collect();
        let values = keys.iter().cloned().zip(self.contents(&read, &keys).await?).collect();
        let changes = changes_for(operations, values)?;
        let report = self
            .submit(Proposal::new(permit, Scope::everything(), vec![(Edit::Commit(changes), meta)]))
            .await?;
        self.claim_locations(&report.changes, false).await;
        Ok(report)
    }

    /// The branch as it was at `commit`, which must be among its first parents.
    pub(crate) async fn earlier_head(
        &self,
        permit: &WritePermit,
        commit: CommitId,
    ) -> Result<Resolved> {
        let head = self.head_for(permit).await?;
        if commit != head.commit
            && !self
                .repo
                .history()
                .is_first_parent_ancestor(commit, head.commit)
                .await
                .or_problem()?
        {
            return Err(ProblemCode::NoSuchCommit.because(format!(
                "Could not find commit '{commit}' in reference '{}'.",
                permit.name()
            )));
        }
        Ok(Resolved { commit, ..head })
    }
}

fn changes_for(
    operations: Vec<(Key, Operation)>,
    read: BTreeMap<Key, Option<Content>>,
) -> Result<Vec<Change>> {
    let deleted = operations.iter().filter(|(_, operation)| matches!(operation, Operation::Delete));
    let mut movable: BTreeSet<_> =
        deleted.filter_map(|(key, _)| Some(read.get(key)?.as_ref()?.id.clone())).collect();
    let (mut changes, mut missing) = (BTreeMap::<Key, Change>::new(), Vec::new());

    for (key, operation) in operations {
        let before = read.get(&key).cloned().flatten();
        let is_recreated = match (changes.get(&key), &operation) {
            (None, _) => false,
            (
                Some(Change { before: Some(_), after: None, .. }),
                Operation::Put { id: None, .. },
            ) => true,
            _ => return Err(invalid(format!("{key} appears twice in the commit's operations"))),
        };
        let after = match operation {
            Operation::Unchanged => before.clone(),
            Operation::Delete => {
                missing.extend(
                    before.is_none().then(|| Conflict::new(key.clone(), ConflictKind::KeyMissing)),
                );
                None
            }
            Operation::Put { id, payload } => {
                check_size(&payload)?;
                Some(match (before.as_ref().filter(|_| !is_recreated), id) {
                    (None, None) => new_content(payload)?,
                    (None, Some(id)) if movable.remove(&id) => Content { id, payload },
                    (None, Some(_)) => {
                        return Err(invalid(format!(
                            "{key} is new, so it may have a content ID only if the commit deletes that ID elsewhere"
                        )));
                    }
                    (Some(old), Some(id)) if old.id == id => {
                        let new = Content { id, payload };
                        if new.kind() != old.kind() {
                            return Err(Problem::conflicts(vec![Conflict::new(
                                key,
                                ConflictKind::KindDiffers,
                            )]));
                        }
                        new
                    }
                    (Some(old), _) => {
                        return Err(invalid(format!(
                            "{key} exists, so an update needs its content ID, {}",
                            old.id
                        )));
                    }
                })
            }
        };
        changes.insert(key.clone(), Change { key, before, after });
    }
    if missing.is_empty() {
        Ok(changes.into_values().collect())
    } else {
        Err(Problem::conflicts(missing))
    }
}
