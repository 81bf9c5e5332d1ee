//! Merge and transplant.

use morag_catalog::{Replay, Replayed};
use morag_model::{CommitId, CommitMeta, ConflictKind, KeyRule, MergeMode, MergeRules, Problem};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::bad_request;
use super::target::Named;
use super::wire::{self, Version, WireContent, WireKey, WireMeta};
use super::{Nessie, Result};

/// The body of either call. Nessie's clients and its OpenAPI file spell the flags differently.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReplayRequest {
    from_ref_name: Option<String>,
    from_hash: Option<String>,
    hashes_to_transplant: Option<Vec<String>>,
    message: Option<String>,
    commit_meta: Option<WireMeta>,
    default_key_merge_mode: Option<WireMode>,
    key_merge_modes: Option<Vec<KeyMode>>,
    is_dry_run: Option<bool>,
    dry_run: Option<bool>,
    is_return_conflict_as_result: Option<bool>,
    return_conflict_as_result: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeyMode {
    key: WireKey,
    merge_behavior: Option<WireMode>,
    expected_target_content: Option<WireContent>,
    resolved_content: Option<WireContent>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum WireMode {
    Normal,
    Force,
    Drop,
}

fn mode(wire: Option<WireMode>) -> MergeMode {
    match wire {
        None | Some(WireMode::Normal) => MergeMode::Normal,
        Some(WireMode::Force) => MergeMode::Force,
        Some(WireMode::Drop) => MergeMode::Drop,
    }
}

/// What the answer needs to know of the request.
struct Asked {
    expected: CommitId,
    rules: MergeRules,
    dry_run: bool,
    conflicts_as_result: bool,
}

impl Nessie {
    pub async fn merge(&self, into: Named<'_>) -> Result<Value> {
        let mut request: ReplayRequest = self.call.json("merge")?;
        let (replay, asked, mut meta) = self.read_replay(&mut request, into, "merge").await?;
        let source = Named::new(request.from_ref_name.as_deref(), request.from_hash.as_deref());
        let source = self.fixed_target(source, "Source hash").await?;
        if meta.message.is_empty() {
            meta.message = format!("Merge {} into {}", source.name(), replay.into);
        }
        self.answer(self.repo.merge_with_rules(&source.at, meta, replay).await?, &asked)
    }

    pub async fn transplant(&self, into: Named<'_>) -> Result<Value> {
        let mut request: ReplayRequest = self.call.json("transplant")?;
        let (replay, asked, given) = self.read_replay(&mut request, into, "transplant").await?;
        let from = self.reference(request.from_ref_name.as_deref()).await?;
        let mut sources = Vec::new();
        for hash in request.hashes_to_transplant.iter().flatten().take(Replay::MAX_PICKS + 1) {
            sources
                .push(self.commit_on(from.as_ref(), Some(hash), "Hash to transplant", true).await?);
        }
        let amend = |meta: &mut CommitMeta| {
            if sources.len() > 1 {
                return;
            }
            let CommitMeta { message, authors, signed_off_by, properties, .. } = given.clone();
            meta.message =
                if message.is_empty() { std::mem::take(&mut meta.message) } else { message };
            meta.authors =
                if authors.is_empty() { std::mem::take(&mut meta.authors) } else { authors };
            meta.signed_off_by.extend(signed_off_by);
            meta.properties.extend(properties);
        };
        self.answer(self.repo.transplant(&sources, amend, replay).await?, &asked)
    }

    async fn read_replay(
        &self,
        request: &mut ReplayRequest,
        into: Named<'_>,
        verb: &str,
    ) -> Result<(Replay, Asked, CommitMeta)> {
        let mut meta = self.client_meta(request.commit_meta.take().unwrap_or_default())?;
        if meta.message.is_empty() {
            meta.message = request.message.take().unwrap_or_default();
        }
        let mut rules = MergeRules {
            default_mode: mode(request.default_key_merge_mode),
            like_nessie: true,
            ..MergeRules::default()
        };
        for KeyMode {
            key: WireKey(key),
            merge_behavior,
            expected_target_content,
            resolved_content,
        } in request.key_merge_modes.take().into_iter().flatten()
        {
            let stored = |content: Option<WireContent>| {
                content
                    .map(|content| {
                        content.stored().ok_or_else(|| {
                            bad_request(format!("the contents given for {key} need their ID"))
                        })
                    })
                    .transpose()
            };
            let rule = KeyRule {
                mode: mode(merge_behavior),
                expected_target: stored(expected_target_content)?,
                resolved: stored(resolved_content)?,
            };
            if rules.keys.insert(key.clone(), rule).is_some() {
                return Err(bad_request(format!("{key} has two merge behaviors")));
            }
        }
        let (into, expected) = self.branch_to_write(into, verb).await?;
        let dry_run = [request.is_dry_run, request.dry_run].contains(&Some(true));
        let conflicts_as_result =
            [request.is_return_conflict_as_result, request.return_conflict_as_result]
                .contains(&Some(true));
        Ok((
            Replay { into, expected, rules: rules.clone(), dry_run },
            Asked { expected, rules, dry_run, conflicts_as_result },
            meta,
        ))
    }

    fn answer(
        &self,
        Replayed { report, merge_base, mut keys }: Replayed,
        asked: &Asked,
    ) -> Result<Value> {
        let breaks_a_namespace = report.conflicts.iter().any(|conflict| {
            matches!(
                conflict.kind,
                ConflictKind::NamespaceAbsent
                    | ConflictKind::NotANamespace
                    | ConflictKind::NamespaceNotEmpty
            )
        });
        let is_successful = report.conflicts.is_empty();
        if !is_successful && (breaks_a_namespace || !asked.conflicts_as_result) {
            return Err(Problem::conflicts(report.conflicts).into());
        }

        let conflicts: std::collections::BTreeMap<_, _> =
            report.conflicts.iter().map(|conflict| (&conflict.key, conflict)).collect();
        keys.extend(conflicts.keys().map(|&key| key.clone()));
        let details = keys.iter().map(|key| {
            let behavior = match asked.rules.mode(key) {
                MergeMode::Normal => "NORMAL",
                MergeMode::Force => "FORCE",
                MergeMode::Drop => "DROP",
            };
            let mut detail = json!({"key": wire::key(key), "mergeBehavior": behavior});
            match (self.version, conflicts.get(key)) {
                (Version::V1, conflict) => {
                    detail["conflictType"] =
                        if conflict.is_some() { "UNRESOLVABLE" } else { "NONE" }.into();
                    (detail["sourceCommits"], detail["targetCommits"]) = (json!([]), json!([]));
                }
                (Version::V2, Some(conflict)) => detail["conflict"] = wire::conflict(conflict),
                (Version::V2, None) => {}
            }
            detail
        });
        let head = report.commit.as_ref().map_or(report.previous_head, |commit| commit.id);
        let mut body = json!({
            "wasApplied": report.commit.is_some(),
            "wasSuccessful": is_successful,
            "targetBranch": report.branch,
            "effectiveTargetHash": report.previous_head,
            "resultantTargetHash": (is_successful && !asked.dry_run).then_some(head),
            "commonAncestor": merge_base,
            "expectedHash": asked.expected,
            "details": details.collect::<Vec<_>>(),
        });
        if self.version == Version::V1 {
            // Always empty, in Nessie too, but pynessie needs the fields.
            (body["sourceCommits"], body["targetCommits"]) = (json!([]), json!([]));
        }
        Ok(body)
    }
}
