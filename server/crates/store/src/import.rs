//! Replaying another catalog's history. Commits go in first, out of sight, and
//! then all refs appear in one transaction.

use std::collections::{BTreeMap, HashMap};

use morag_model::{Change, CommitId, ForeignCommit, ImportRefs, Origin, RefAction, RefKind};

use crate::db::sql;
use crate::reflog::Movement;
use crate::refs::require_unprotected;
use crate::{History, Plan, Repo, Result, StoreError};

impl Repo {
    /// Each commit's parents must come before it, in this call or an earlier one.
    /// Commits that were imported before are passed over.
    pub async fn import_commits(&self, commits: Vec<ForeignCommit>) -> Result<()> {
        let mentioned = commits
            .iter()
            .flat_map(|commit| [commit.hash, commit.parent].into_iter().chain(commit.merged));
        let mut known = self.aliases(mentioned.collect()).await?;
        let (mut history, mut rows) = (self.history(), Vec::new());
        for commit in commits {
            if !known.contains_key(&commit.hash) {
                let plan = history.plan_import(&commit, &known).await?;
                let id = history.stage_commit(&plan, commit.meta).await?.id;
                known.insert(commit.hash, id);
                rows.push([self.id().into(), commit.hash.into(), id.into()]);
            }
        }
        let mut transaction = self.store().db().begin().await?;
        transaction
            .insert(
                "INSERT INTO commit_aliases (repository_id, alias, hash)",
                rows,
                "ON CONFLICT DO NOTHING",
            )
            .await?;
        history.publish(transaction).await
    }

    /// A ref that exists is moved only if it is empty, or forward from where an import left it.
    pub async fn import_refs(&self, request: &ImportRefs, actor: &str) -> Result<()> {
        let known = self.aliases(request.refs.iter().map(|foreign| foreign.head).collect()).await?;
        let history = self.history();
        let mut transaction = self.store().db().begin().await?;
        let by_name: BTreeMap<_, _> =
            request.refs.iter().map(|foreign| (&foreign.name, foreign)).collect();
        for (name, foreign) in by_name {
            let current = match self.lock_ref(&mut transaction, name, foreign.kind).await {
                Ok(current) if Some(&current.head) == known.get(&foreign.head) => continue,
                Ok(current) => require_unprotected(&current).map(|()| Some(current.head))?,
                Err(StoreError::NoSuchRef(_)) => None,
                Err(other) => return Err(other),
            };
            let wanted = known.get(&foreign.head).copied();
            if let Some(old) = current.filter(|old| !old.is_empty()) {
                let was_imported = self
                    .reflog(name, None, 1)
                    .await?
                    .first()
                    .is_some_and(|last| last.action == RefAction::Import);
                // Before its commits are in, the new head's ancestry is not known.
                let moves_forward = match wanted {
                    Some(new) => history.is_first_parent_ancestor(old, new).await?,
                    None => true,
                };
                if !(was_imported && moves_forward) {
                    return Err(StoreError::WouldLoseCommits(name.clone()));
                }
            }
            if !request.dry_run {
                let head = wanted.ok_or(StoreError::NoSuchCommit(foreign.head))?;
                let movement = Movement::now(RefAction::Import, current, Some(head), actor);
                match current {
                    Some(_) => {
                        self.move_ref(&mut transaction, name, foreign.kind, vec![movement]).await?
                    }
                    None => {
                        drop(self.insert_ref(&mut transaction, name, foreign.kind, movement).await?)
                    }
                }
            }
        }
        if request.dry_run {
            return Ok(());
        }
        if let Some(name) = &request.default_branch {
            self.lock_ref(&mut transaction, name, RefKind::Branch).await?;
            // What is hidden on the default branch is hidden everywhere.
            let update = sql(
                "UPDATE repositories SET default_branch = $1, access_version = access_version + 1 WHERE id = $2",
            );
            transaction.run(update.bind(name.as_str()).bind(self.id())).await?;
        }
        transaction.commit().await
    }

    async fn aliases(&self, foreign: Vec<CommitId>) -> Result<HashMap<CommitId, CommitId>> {
        let mut known = HashMap::from([(CommitId::EMPTY, CommitId::EMPTY)]);
        for chunk in foreign.chunks(500) {
            let select = sql(
                "SELECT alias, hash FROM commit_aliases WHERE repository_id = $1 AND alias IN ",
            );
            for row in self.store().db().fetch(select.bind(self.id()).list(chunk.to_vec())).await? {
                known.insert(CommitId(row.hash("alias")?), CommitId(row.hash("hash")?));
            }
        }
        Ok(known)
    }
}

impl History {
    /// Checks nothing about namespaces: old Nessie histories lack them, and history is what it was.
    async fn plan_import(
        &mut self,
        commit: &ForeignCommit,
        known: &HashMap<CommitId, CommitId>,
    ) -> Result<Plan> {
        let own = |foreign: CommitId| {
            known.get(&foreign).copied().ok_or(StoreError::NoSuchCommit(foreign))
        };
        let head = own(commit.parent)?;
        let writes: BTreeMap<_, _> =
            commit.writes.iter().map(|write| (write.key.clone(), write.content.clone())).collect();
        let current =
            self.contents(head).await?.get_many(&Vec::from_iter(writes.keys().cloned())).await?;
        let changes = writes.into_iter().zip(current).map(|((key, after), before)| Change {
            key,
            before,
            after,
        });
        let changes: Vec<_> = changes.filter(|change| change.before != change.after).collect();

        let merge = match commit.merged.map(own).transpose()?.filter(|source| !source.is_empty()) {
            Some(source) => Some(self.planned_merge(source, head).await?),
            None => None,
        };
        let roots = self.commit_node(head).await?.roots;
        let roots = self.apply(roots, &changes).await?;
        let origin = Some(Origin::Import { hash: commit.hash, time: commit.time });
        Ok(Plan {
            contests: Vec::new(),
            borrowed: Vec::new(),
            changes,
            conflicts: Vec::new(),
            head,
            roots,
            merge,
            origin,
            action: RefAction::Import,
        })
    }
}
