//! Branches, tags and the reflog.

use morag_model::{
    Action, CommitId, CreateRef, Distance, ListedRef, ProblemCode, RefKind, RefName, RefPage,
    Reference, ReflogEntry, Reset, Role, Timestamp,
};
use morag_store::StoreError;

use crate::errors::OrProblem;
use crate::policy::Gate;
use crate::{OpenRepo, Resolved, Result};

#[derive(Default)]
pub struct RefQuery {
    pub kind: Option<RefKind>,
    /// A part of the name, in any case.
    pub text: String,
    pub unmoved_since: Option<Timestamp>,
    pub after: Option<RefName>,
    pub limit: usize,
    /// Whether to count each ref's commits against the default branch.
    pub with_distance: bool,
    pub with_refusals: bool,
}

impl OpenRepo {
    pub async fn reference(&self, name: &RefName) -> Result<Reference> {
        self.policy.scope(Role::Reader, name)?;
        self.repo.reference(name).await.or_problem()
    }

    /// `None` if the ref is a tag, or hidden.
    pub(crate) async fn branch(&self, name: &RefName) -> Result<Option<Reference>> {
        if self.policy.readable(name).is_none() {
            return Ok(None);
        }
        Ok(Some(self.reference(name).await?).filter(|found| found.kind == RefKind::Branch))
    }

    pub async fn refs(&self, query: RefQuery) -> Result<RefPage> {
        const BATCH: usize = 1000;
        let text = query.text.to_lowercase();
        let is_wanted = |found: &Reference| {
            query.kind.is_none_or(|kind| kind == found.kind)
                && (text.is_empty() || found.name.as_str().to_lowercase().contains(&text))
                && query.unmoved_since.is_none_or(|time| found.updated_at < time)
                && self.policy.readable(&found.name).is_some()
        };
        let (mut wanted, mut after) = (Vec::new(), query.after.clone());
        while wanted.len() <= query.limit {
            let batch = self.repo.refs(after.as_ref(), BATCH).await.or_problem()?;
            after = batch.get(BATCH - 1).map(|last| last.name.clone());
            wanted.extend(batch.into_iter().filter(is_wanted));
            if after.is_none() {
                break;
            }
        }
        let has_more = wanted.len() > query.limit;
        wanted.truncate(query.limit);
        let next = wanted.last().filter(|_| has_more).map(|last| last.name.clone());

        let default_branch = &self.info().default_branch;
        let baseline = match self.policy.readable(default_branch) {
            Some(_) if query.with_distance => Some(self.reference(default_branch).await?.head),
            _ => None,
        };
        let mut refs = Vec::new();
        for reference in wanted {
            refs.push(ListedRef {
                distance: self.distance(reference.head, baseline).await?,
                delete_refusal: query
                    .with_refusals
                    .then(|| self.delete_refusal(&reference))
                    .flatten(),
                reference,
            });
        }
        Ok(RefPage { refs, next })
    }

    pub async fn create_ref(&self, request: CreateRef) -> Result<Reference> {
        // Checked before the source, so that the refusal names the missing role.
        self.policy.permit_on(request.kind, Action::CreateBranch, &request.name)?;
        let source = self.resolve(&self.or_default_branch(request.from)).await?;
        self.create_ref_at(&request.name, request.kind, &source).await
    }

    pub async fn create_ref_at(
        &self,
        name: &RefName,
        kind: RefKind,
        source: &Resolved,
    ) -> Result<Reference> {
        let permit = self.policy.permit_on(kind, Action::CreateBranch, name)?;
        self.require_no_wider(&permit, source).await?;
        if permit.is_for_protected() && !permit.covers_everything() {
            self.require_own_work_only(&permit, source.commit).await?;
        }
        self.repo
            .create_ref(permit.name(), kind, source.commit, self.caller.name())
            .await
            .or_problem()
    }

    pub async fn reset(&self, request: Reset) -> Result<Reference> {
        let Reset { name, kind, to, expected_head } = request;
        // Checked before the commit, so that the refusal names the missing role.
        self.policy.permit_on(kind, Action::Reset, &name)?;
        self.reset_ref(&name, kind, expected_head, &self.resolve(&to).await?).await
    }

    /// Points the ref at another commit, if it is still at `expected`.
    pub async fn reset_ref(
        &self,
        name: &RefName,
        kind: RefKind,
        expected: CommitId,
        to: &Resolved,
    ) -> Result<Reference> {
        let permit = self.policy.permit_on(kind, Action::Reset, name)?;
        self.require_no_wider(&permit, to).await?;
        if !permit.covers_everything() {
            // A refusal names keys, which must be the ref's own and not those of any hash.
            let actual = self.repo.reference(name).await.or_problem()?.head;
            if actual != expected {
                return Err(StoreError::RefMoved { name: name.clone(), expected, actual })
                    .or_problem();
            }
            let changes = self.repo.history().diff(expected, to.commit).await.or_problem()?;
            Gate::new(permit.clone(), to.scope.clone()).admit(&changes)?;
        }
        self.repo
            .reset_ref(permit.name(), kind, expected, to.commit, self.caller.name())
            .await
            .or_problem()
    }

    /// Returns the ref as it was.
    pub async fn delete_ref(
        &self,
        name: &RefName,
        kind: RefKind,
        mut expected: Option<CommitId>,
    ) -> Result<Reference> {
        let permit = self.policy.permit_on(kind, Action::DeleteBranch, name)?;
        if !permit.covers_everything() {
            let head = self.repo.reference(name).await.or_problem()?.head;
            self.require_own_work_only(&permit, head).await?;
            expected = expected.or(Some(head));
        }
        self.repo.delete_ref(permit.name(), kind, expected, self.caller.name()).await.or_problem()
    }

    pub async fn reflog(
        &self,
        name: &RefName,
        before: Option<i64>,
        limit: usize,
    ) -> Result<Vec<ReflogEntry>> {
        self.policy.scope(Role::Reader, name)?;
        let entries = self.repo.reflog(name, before, limit).await.or_problem()?;
        if entries.is_empty() && before.is_none() {
            return Err(ProblemCode::NoSuchRef
                .because(format!("there has never been a branch or tag named {name}")));
        }
        Ok(entries)
    }

    /// The last reflog entries of the refs that are gone, newest first.
    pub async fn deleted_refs(
        &self,
        mut before: Option<i64>,
        limit: usize,
    ) -> Result<Vec<ReflogEntry>> {
        const BATCH: usize = 500;
        let mut shown = Vec::new();
        loop {
            let batch = self.repo.deletions(before, BATCH).await.or_problem()?;
            before = batch.get(BATCH - 1).map(|last| last.sequence);
            shown.extend(
                batch.into_iter().filter(|entry| self.policy.readable(&entry.name).is_some()),
            );
            if before.is_none() || shown.len() >= limit {
                shown.truncate(limit);
                return Ok(shown);
            }
        }
    }

    fn delete_refusal(&self, Reference { name, kind, .. }: &Reference) -> Option<String> {
        if *name == self.info().default_branch {
            return Some(StoreError::DefaultBranch(name.clone()).to_string());
        }
        Some(self.policy.permit_on(*kind, Action::DeleteBranch, name).err()?.message)
    }

    async fn distance(
        &self,
        head: CommitId,
        baseline: Option<CommitId>,
    ) -> Result<Option<Distance>> {
        let Some(baseline) = baseline else { return Ok(None) };
        Ok(Some(self.repo.history().divergence(&[head], &[baseline]).await.or_problem()?.distance))
    }
}
