//! Bringing in another catalog's history, or only its tables. Both are for administrators.

use std::collections::BTreeMap;

use morag_model::wording::counted;
use morag_model::{
    Action, Change, Content, ForeignCommit, ImportRefs, Key, Payload, ProblemCode, Properties,
    Register, Registered, WriteReport,
};
use morag_store::Edit;
use morag_tables::location::home_of;

use crate::entries::already_exists;
use crate::errors::OrProblem;
use crate::locations::outside_area;
use crate::namespaces::{check_size, new_content, new_id};
use crate::policy::Scope;
use crate::write::{Proposal, message};
use crate::{OpenRepo, Result};

impl OpenRepo {
    /// They stay out of sight until `import_refs` names them.
    pub async fn import_commits(&self, commits: Vec<ForeignCommit>) -> Result<()> {
        self.policy.require_admin()?;
        let writes = commits.iter().flat_map(|commit| &commit.writes);
        let written: Vec<_> = writes
            .map(|write| Change {
                key: write.key.clone(),
                before: None,
                after: write.content.clone(),
            })
            .collect();
        self.repo.import_commits(commits).await.or_problem()?;
        self.claim_locations(&written, self.caller.is_administrator()).await;
        Ok(())
    }

    pub async fn import_refs(&self, request: &ImportRefs) -> Result<()> {
        self.policy.require_admin()?;
        self.repo.import_refs(request, self.caller.name()).await.or_problem()
    }

    /// Passes over what is already there, so it can be run again.
    pub async fn register(&self, request: Register) -> Result<WriteReport> {
        self.policy.require_admin()?;
        let branch = request.branch.unwrap_or_else(|| self.info().default_branch.clone());
        let permit = self.policy.permit(Action::Commit, &branch)?;
        let mut wanted = BTreeMap::new();
        for entry in request.entries {
            let payload = match entry.source {
                Registered::Namespace(properties) => Payload::Namespace { properties },
                Registered::Table(pointer) => Payload::Table(pointer),
                Registered::View(pointer) => Payload::View(pointer),
                Registered::MetadataLocation(file) => self.inspect(&entry.key, &file).await?,
            };
            check_size(&payload)?;
            if wanted.insert(entry.key.clone(), payload).is_some() {
                return Err(ProblemCode::Invalid.because(format!("{} is listed twice", entry.key)));
            }
        }
        for parent in wanted.keys().flat_map(Key::ancestors).collect::<Vec<_>>() {
            wanted
                .entry(parent)
                .or_insert_with(|| Payload::Namespace { properties: Properties::new() });
        }

        let head = self.head_for(&permit).await?;
        let found = self.contents(&head, &Vec::from_iter(wanted.keys().cloned())).await?;
        let mut changes = Vec::new();
        for ((key, payload), found) in wanted.into_iter().zip(found) {
            let new = new_content(payload)?;
            match found {
                None => changes.push(Change { key, before: None, after: Some(new) }),
                Some(old)
                    if old.payload == new.payload || old.is_namespace() && new.is_namespace() => {}
                Some(old) => return Err(already_exists(new.kind(), &key, &old)),
            }
        }

        let tables = changes
            .iter()
            .filter(|change| !change.after.as_ref().is_some_and(Content::is_namespace))
            .count();
        let text = request
            .message
            .unwrap_or_else(|| format!("Register {}", counted(tables as u64, "table")));
        let dry_run = request.dry_run || changes.is_empty();
        let mut proposal = Proposal::new(
            permit,
            Scope::everything(),
            vec![(Edit::Commit(changes), message(text))],
        );
        proposal.dry_run = dry_run;
        let report = self.submit(proposal).await?;
        if !dry_run {
            self.claim_locations(&report.changes, self.caller.is_administrator()).await;
        }
        Ok(report)
    }

    /// Only the installation's administrators may open files beyond the repository's own.
    async fn inspect(&self, key: &Key, file: &str) -> Result<Payload> {
        if !self.caller.is_administrator() {
            let home = home_of(file).filter(|home| self.area().allows(home));
            self.require_free(key, &new_id()?, &home.ok_or_else(|| outside_area(key, file))?)
                .await?;
        }
        self.warehouse.inspect(file).await
    }
}
