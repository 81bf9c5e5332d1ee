//! Listing, creating, assigning and deleting references.

use morag_catalog::{RefQuery, Standing};
use morag_model::{RefKind, Reference};
use serde_json::{Value, json};

use super::error::{NessieError, bad_request};
use super::filter::{Filter, Record, commit_value};
use super::request::Paging;
use super::target::{Named, ref_name};
use super::{Nessie, Result, wire};

pub fn ref_kind(name: Option<&str>) -> Result<Option<RefKind>> {
    name.map(str::parse)
        .transpose()
        .map_err(|_| bad_request("Reference type name must be either 'branch' or 'tag'"))
}

impl Nessie {
    pub async fn list_refs(&self, paging: Paging<'_>) -> Result<Value> {
        let mut filter = Filter::new(self.call.get("filter")).await?;
        let mut after = paging.token.map(ref_name).transpose()?;
        let (mut listed, mut last) = (Vec::new(), None);
        loop {
            let page =
                self.repo.refs(RefQuery { after, limit: 999, ..RefQuery::default() }).await?;
            for reference in page.refs.into_iter().map(|found| found.reference) {
                let (json, standing) = self.describe(&reference).await?;
                if !filter.accepts(|| variables(&reference, standing.as_ref()))? {
                    continue;
                } else if listed.len() == paging.limit {
                    return Ok(wire::page("references", listed, last));
                }
                listed.push(json);
                last = Some(reference.name.to_string());
            }
            after = page.next;
            if after.is_none() {
                return Ok(wire::page("references", listed, None));
            }
        }
    }

    pub async fn get_ref(&self, named: Named<'_>) -> Result<Value> {
        Ok(self.describe(&self.by_name(named, "by name").await?).await?.0)
    }

    pub async fn create_ref(&self, name: &str, kind: RefKind, source: Named<'_>) -> Result<Value> {
        let name = ref_name(name)?;
        let source = self.fixed_target(source, "Target hash").await?;
        Ok(wire::reference(&self.repo.create_ref_at(&name, kind, &source.at).await?))
    }

    pub async fn assign_ref(
        &self,
        named: Named<'_>,
        kind: Option<RefKind>,
        to: Named<'_>,
    ) -> Result<Value> {
        let current = self.expected(named, kind, "Assignment target").await?;
        let to = self.fixed_target(to, "Target hash").await?;
        let moved = self.repo.reset_ref(&current.name, current.kind, current.head, &to.at).await;
        Ok(wire::reference(
            &moved.map_err(|problem| NessieError::moving(problem, &current.name, current.head))?,
        ))
    }

    pub async fn delete_ref(&self, named: Named<'_>, kind: Option<RefKind>) -> Result<Value> {
        let current = self.expected(named, kind, "Reference to delete").await?;
        let deleted = self.repo.delete_ref(&current.name, current.kind, Some(current.head)).await;
        Ok(wire::reference(
            &deleted
                .map_err(|problem| NessieError::moving(problem, &current.name, current.head))?,
        ))
    }

    /// The ref's last twenty heads. A commit is stored whole or not at all, so each is consistent.
    pub async fn recent_changes(&self, named: Named<'_>) -> Result<Value> {
        const CONSISTENT: &str = "COMMIT_CONSISTENT";
        let reference = self.by_name(named, "history").await?;
        let reflog = self.repo.reflog(&reference.name, None, 20).await?;
        let mut states = Vec::new();
        for head in
            std::iter::once(reference.head).chain(reflog.iter().map_while(|entry| entry.old_head))
        {
            let at =
                self.commit_on(Some(&reference), Some(&head.to_string()), "Hash", true).await?;
            let meta = self
                .repo
                .log_at(&at, 1)
                .await?
                .pop()
                .map(|commit| wire::commit_meta(&commit, self.version));
            states.push(json!({"commitHash": head, "commitConsistency": CONSISTENT, "meta": meta}));
        }
        let log =
            if self.call.count("scan-commits")?.is_some() { CONSISTENT } else { "NOT_CHECKED" };
        let current = states.remove(0);
        Ok(
            json!({"reference": wire::reference(&reference), "current": current, "previous": states, "commitLogConsistency": log}),
        )
    }

    async fn by_name(&self, named: Named<'_>, purpose: &str) -> Result<Reference> {
        let refuse =
            || bad_request(format!("Hashes are not allowed when fetching a reference {purpose}"));
        if named.hash.is_some() {
            return Err(refuse());
        }
        self.reference(named.name).await?.ok_or_else(refuse)
    }

    /// The ref, with the head that the client expects it to have.
    async fn expected(
        &self,
        named: Named<'_>,
        kind: Option<RefKind>,
        role: &str,
    ) -> Result<Reference> {
        let found = self
            .reference(named.name)
            .await?
            .ok_or_else(|| bad_request(format!("{role} must be a branch or a tag.")))?;
        let head = self.commit_on(Some(&found), named.hash, "Expected hash", true).await?.id();
        match kind.filter(|&kind| kind != found.kind) {
            Some(kind) => Err(bad_request(format!(
                "Expected reference type {kind} does not match existing reference, the {} {}",
                found.kind, found.name
            ))),
            None => Ok(Reference { head, ..found }),
        }
    }

    async fn describe(&self, reference: &Reference) -> Result<(Value, Option<Standing>)> {
        let mut json = wire::reference(reference);
        if !self.call.fetches_all()? {
            return Ok((json, None));
        }
        let standing = self.repo.standing(reference).await?;
        let against = standing.against_default;
        if standing.head.is_some() || against.is_some() {
            json["metadata"] = json!({
                "numCommitsAhead": against.map(|(_, distance)| distance.ahead),
                "numCommitsBehind": against.map(|(_, distance)| distance.behind),
                "commonAncestorHash": against.map(|(base, _)| base),
                "commitMetaOfHEAD": standing.head.as_ref().map(|head| wire::commit_meta(head, self.version)),
                "numTotalCommits": standing.head.as_ref().map(|_| standing.commit_count),
            });
        }
        Ok((json, Some(standing)))
    }
}

fn variables(reference: &Reference, standing: Option<&Standing>) -> Record {
    let kind = reference.kind.as_str().to_ascii_uppercase();
    let commit = commit_value(standing.and_then(|standing| standing.head.as_ref()));
    let count = |count: u64| i64::try_from(count).unwrap_or(i64::MAX).into();
    let mut meta = Record::from([("commitMetaOfHEAD", commit.clone())]);
    meta.extend(standing.map(|standing| ("numTotalCommits", count(standing.commit_count))));
    if let Some((base, distance)) = standing.and_then(|standing| standing.against_default) {
        meta.extend([
            ("numCommitsAhead", count(distance.ahead)),
            ("numCommitsBehind", count(distance.behind)),
            ("commonAncestorHash", base.to_string().into()),
        ]);
    }
    let fields = Record::from([
        ("name", reference.name.as_str().into()),
        ("hash", reference.head.to_string().into()),
        ("type", kind.as_str().into()),
        ("metadata", meta.clone().into()),
    ]);
    Record::from([
        ("ref", fields.into()),
        ("refType", kind.into()),
        ("refMeta", meta.into()),
        ("commit", commit),
    ])
}
