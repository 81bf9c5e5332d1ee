//! Settling the tables that both sides of a merge, a cherry-pick or a revert have changed.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;

use morag_model::{
    Change, CommitId, Conflict, ConflictKind, Content, ContentId, Key, MergeRules, Problem,
    ProblemCode,
};
use morag_store::{Ancestor, Contest, Edit, History, Plan, Settlement};
use morag_tables::{MergedTable, MetadataFile, TableFiles, Writable};

use crate::errors::OrProblem;
use crate::locations::Prepared;
use crate::policy::Scope;
use crate::{OpenRepo, Result};

/// Merges tables for one rehearsal of a write.
pub(crate) struct Merger<'a> {
    repo: &'a OpenRepo,
    /// Without it, nothing is stored.
    pub prepared: Option<&'a mut Prepared>,
    /// A later step may build on these, stored or not.
    merged: HashMap<String, Arc<MetadataFile>>,
    files: HashMap<ContentId, Arc<TableFiles>>,
}

/// Unless the storage has failed, it is a conflict like any other.
fn as_cause(problem: Problem) -> Result<String> {
    match problem.code {
        ProblemCode::Conflict => Ok(problem.message),
        ProblemCode::Invalid | ProblemCode::Forbidden => {
            Ok(format!("it was changed on both sides, and Morag cannot look inside: {problem}"))
        }
        _ => Err(problem),
    }
}

/// The keys among `changes` that get a merged table.
pub(crate) fn merged_tables(changes: &[Change], settlements: &[Settlement]) -> Vec<Key> {
    let is_merged = |change: &&Change| {
        settlements.iter().any(|settled| change.after.as_ref() == Some(&settled.content))
    };
    changes.iter().filter(is_merged).map(|change| change.key.clone()).collect()
}

impl<'a> Merger<'a> {
    pub fn new(repo: &'a OpenRepo, prepared: Option<&'a mut Prepared>) -> Self {
        Self { repo, prepared, merged: HashMap::new(), files: HashMap::new() }
    }

    /// `scopes` are the target's and the source's. Only tables that both show are opened.
    pub async fn plan(
        &mut self,
        history: &mut History,
        head: CommitId,
        edit: &Edit,
        rules: &MergeRules,
        scopes: [&Scope; 2],
    ) -> Result<(Plan, Vec<Settlement>)> {
        let mut plan = history.plan_with(head, edit, rules, &[], &[]).await.or_problem()?;
        let (mut settlements, mut causes) = (Vec::new(), HashMap::new());
        if !plan.contests.is_empty() && !self.repo.settings().await?.table_merge {
            plan.contests.clear();
        }
        for contest in std::mem::take(&mut plan.contests) {
            if scopes[0].shows(&contest.target.key, false)
                && scopes[1].shows(&contest.source.key, false)
            {
                match self.settle(&contest).await {
                    Ok(content) => settlements.push(Settlement { contest, content }),
                    Err(problem) => drop(causes.insert(contest.key, as_cause(problem)?)),
                }
            }
        }
        if !settlements.is_empty() {
            plan = history.plan_with(head, edit, rules, &settlements, &[]).await.or_problem()?;
        }
        for conflict in &mut plan.conflicts {
            conflict.cause = causes.remove(&conflict.key).or(conflict.cause.take());
        }
        if matches!(edit, Edit::Merge(_) | Edit::CherryPick(_)) {
            self.guard_field_ids(&mut plan, rules, scopes).await?;
        }
        Ok((plan, settlements))
    }

    /// A table that is taken whole must not give one of the target's field IDs to another column.
    async fn guard_field_ids(
        &self,
        plan: &mut Plan,
        rules: &MergeRules,
        scopes: [&Scope; 2],
    ) -> Result<()> {
        let is_open = |key: &Key| scopes.iter().all(|scope| scope.shows(key, false));
        let before = plan
            .changes
            .iter()
            .filter(|change| rules.is_silent_on(&change.key) && is_open(&change.key));
        let replaced: HashMap<_, _> =
            before.filter_map(|change| change.before.as_ref()).map(|old| (&old.id, old)).collect();
        for Change { key, after, .. } in plan
            .changes
            .iter()
            .filter(|change| rules.is_silent_on(&change.key) && is_open(&change.key))
        {
            let Some((new, old)) = after
                .as_ref()
                .filter(|new| new.table().is_some())
                .and_then(|new| Some((new, replaced.get(&new.id)?)))
            else {
                continue;
            };
            let clash = async {
                let target = self.open(key, old).await?;
                self.open(key, new).await?.field_id_clash_with(&target)
            };
            if let cause @ Some(_) =
                clash.await.or_else(|problem| as_cause(problem).map(|_| None))?
            {
                plan.conflicts.push(Conflict {
                    key: key.clone(),
                    kind: ConflictKind::BothChanged,
                    cause,
                });
            }
        }
        plan.changes.retain(|change| {
            plan.conflicts
                .iter()
                .all(|conflict| conflict.cause.is_none() || conflict.key != change.key)
        });
        Ok(())
    }

    /// Only the source has changed the table, but it may have taken the target's snapshots as
    /// copies. Its work is then replayed, so that readers who follow the target miss nothing.
    pub async fn keep_lineage(
        &mut self,
        key: &Key,
        old: &Content,
        new: &Content,
    ) -> Result<Option<Content>> {
        let replayed = async {
            let (target, source) = (self.open(key, old).await?, self.open(key, new).await?);
            if !source.needs_replay_on(&target) || !self.repo.settings().await?.table_merge {
                return Ok(None);
            }
            self.merge(key, old, [&target, &target, &source]).await.map(Some)
        };
        replayed.await.or_else(|problem| as_cause(problem).map(|_| None))
    }

    async fn settle(&mut self, Contest { key, base, target, source }: &Contest) -> Result<Content> {
        let (ours, theirs) =
            (self.open(key, &target.content).await?, self.open(key, &source.content).await?);
        let files = self.files_of(key, &target.content, &ours).await?;
        let base = self.ancestor(key, base, &files).await?;
        self.merge(key, &target.content, [&base, &ours, &theirs]).await
    }

    async fn merge(
        &mut self,
        key: &Key,
        content: &Content,
        [base, target, source]: [&Arc<MetadataFile>; 3],
    ) -> Result<Content> {
        let files = self.files_of(key, content, target).await?;
        let Some(MergedTable { file, drafts }) =
            morag_tables::merge(&files, base, target, source).await?
        else {
            return Ok(content.clone());
        };
        let file = match &mut self.prepared {
            Some(prepared) => {
                let file =
                    self.repo.write_inherited(key, &content.id, target, file, prepared).await?;
                prepared.note_files(&drafts);
                files.store(&drafts).await.map(|()| file)?
            }
            None => Arc::new(file),
        };
        self.merged.insert(file.location().to_owned(), file.clone());
        Ok(Content { id: content.id.clone(), payload: file.payload() })
    }

    fn ancestor<'b>(
        &'b self,
        key: &'b Key,
        ancestor: &'b Ancestor,
        files: &'b TableFiles,
    ) -> Pin<Box<dyn Future<Output = Result<Arc<MetadataFile>>> + Send + 'b>> {
        Box::pin(async move {
            let [base, a, b] = match ancestor {
                Ancestor::One(content) => return self.open(key, content).await,
                Ancestor::Merged(parts) => &**parts,
            };
            let (base, a) =
                (self.ancestor(key, base, files).await?, self.ancestor(key, a, files).await?);
            let merged =
                morag_tables::merge(files, &base, &a, &*self.ancestor(key, b, files).await?).await;
            let merged = merged.map_err(|problem| {
                problem.code.because(format!("its merge bases disagree: {problem}"))
            })?;
            Ok(merged.map_or(a, |merged| Arc::new(merged.file)))
        })
    }

    async fn open(&self, key: &Key, table: &Content) -> Result<Arc<MetadataFile>> {
        match table.metadata_location().and_then(|location| self.merged.get(location)) {
            Some(file) => Ok(file.clone()),
            None => self.repo.read_metadata(key, table).await,
        }
    }

    async fn files_of(
        &mut self,
        key: &Key,
        table: &Content,
        file: &MetadataFile,
    ) -> Result<Arc<TableFiles>> {
        if let Some(files) = self.files.get(&table.id) {
            return Ok(files.clone());
        }
        let files = Arc::new(self.repo.table_files(key, &table.id, file).await?);
        self.files.insert(table.id.clone(), files.clone());
        Ok(files)
    }
}
