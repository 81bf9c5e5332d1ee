//! Entries, contents and diffs.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use morag_catalog::Resolved;
use morag_model::{Content, Entry, Key, ProblemCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{NessieError, bad_request};
use super::filter::{Filter, Record, key_record};
use super::request::{Call, Paging};
use super::target::{Named, Target};
use super::wire::{self, Version, WireKey};
use super::{Nessie, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContentsRequest {
    requested_keys: Vec<WireKey>,
}

/// The keys that a listing may hold. A page token is that page's first key.
#[derive(Default)]
pub struct KeyRange {
    first: Option<Key>,
    last: Option<Key>,
    prefix: Option<Key>,
    only: BTreeSet<Key>,
}

impl ContentsRequest {
    pub fn keys(self) -> Vec<Key> {
        self.requested_keys.into_iter().map(|key| key.0).collect()
    }
}

impl KeyRange {
    pub fn under(prefix: Option<Key>) -> Self {
        Self { first: prefix.clone(), prefix, ..Self::default() }
    }

    fn of(call: &Call, paging: &Paging<'_>) -> Result<Self> {
        let (min, max, prefix) =
            (call.key("min-key")?, call.key("max-key")?, call.key("prefix-key")?);
        if prefix.is_some() && (min.is_some() || max.is_some()) {
            return Err(bad_request("prefix-key cannot be combined with min-key or max-key"));
        }
        let resumed = paging.token.map(|token| {
            let text = hex::decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            text.and_then(|text| text.parse().ok())
                .ok_or_else(|| bad_request("the page token is not valid"))
        });
        let only = BTreeSet::from_iter(call.keys("key")?);
        let first = [min, prefix.clone(), resumed.transpose()?, only.first().cloned()]
            .into_iter()
            .flatten()
            .max();
        Ok(Self { first, last: max.into_iter().chain(only.last().cloned()).min(), prefix, only })
    }

    /// For a key that is not before the range.
    fn has_ended_at(&self, key: &Key) -> bool {
        self.last.as_ref().is_some_and(|last| key > last)
            || self
                .prefix
                .as_ref()
                .is_some_and(|prefix| !key.elements().starts_with(prefix.elements()))
    }

    fn holds(&self, key: &Key) -> bool {
        self.first.as_ref().is_none_or(|first| key >= first)
            && !self.has_ended_at(key)
            && (self.only.is_empty() || self.only.contains(key))
    }
}

fn token(key: &Key) -> String {
    hex::encode(key.to_string())
}

impl Nessie {
    /// With `depth`, a deeper key shows as the namespace that holds it at that depth.
    pub async fn entries(
        &self,
        named: Named<'_>,
        depth: Option<usize>,
        paging: Paging<'_>,
    ) -> Result<Value> {
        let mut filter = Filter::new(self.call.get("filter")).await?;
        let target = self.target(named, "Expected hash").await?;
        let with_content =
            self.call.get("content").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        let (mut entries, mut next, mut previous) = (Vec::new(), None, None);

        self.visit(&target.at, &KeyRange::of(&self.call, &paging)?, |Entry { key, content }| {
            let variables = || {
                let mut entry = key_record(&key);
                entry.insert("contentType", wire::content_type(&content).into());
                Record::from([("entry", entry.into())])
            };
            let Some(shown) = key.elements().get(..depth.unwrap_or(key.elements().len())) else {
                return Ok(ControlFlow::Continue(()));
            };
            if previous.as_deref() == Some(shown) || !filter.accepts(variables)? {
                return Ok(ControlFlow::Continue(()));
            } else if entries.len() == paging.limit {
                next = Some(token(&key));
                return Ok(ControlFlow::Break(()));
            }
            previous = Some(shown.to_vec());
            let kind =
                if shown == key.elements() { wire::content_type(&content) } else { "NAMESPACE" };
            let mut entry = json!({"name": {"elements": shown}, "type": kind});
            if self.version == Version::V2 {
                entry["contentId"] = content.id.as_str().into();
                if with_content {
                    entry["content"] = wire::content(&key, &content);
                }
            }
            entries.push(entry);
            Ok(ControlFlow::Continue(()))
        })
        .await?;
        Ok(self.with_reference(wire::page("entries", entries, next), "effectiveReference", &target))
    }

    pub async fn visit(
        &self,
        at: &Resolved,
        range: &KeyRange,
        mut visitor: impl FnMut(Entry) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (mut from, mut batch) = (range.first.clone(), 16);
        loop {
            let (entries, next) = self.repo.scan(at, from.as_ref(), batch).await?;
            for entry in entries {
                if range.has_ended_at(&entry.key)
                    || range.holds(&entry.key) && visitor(entry)?.is_break()
                {
                    return Ok(());
                }
            }
            if next.as_ref().is_none_or(|next| range.has_ended_at(next)) {
                return Ok(());
            }
            (from, batch) = (next, 1000.min(batch * 4));
            tokio::task::coop::consume_budget().await;
        }
    }

    pub async fn content(&self, named: Named<'_>, key: Key) -> Result<Value> {
        let target = self.target(named, "Expected hash").await?;
        let Some(content) =
            self.repo.contents(&target.at, std::slice::from_ref(&key)).await?.pop().flatten()
        else {
            let cause = format!("there is no content at {key} on {}", target.name());
            return Err(NessieError::about(ProblemCode::NoSuchTable.because(cause), &key));
        };
        Ok(match self.version {
            Version::V1 => wire::content(&key, &content),
            Version::V2 => {
                json!({"content": wire::content(&key, &content), "effectiveReference": target.to_json()})
            }
        })
    }

    /// Leaves out the keys that do not exist.
    pub async fn contents(&self, named: Named<'_>, keys: Vec<Key>) -> Result<Value> {
        let (target, keys) =
            (self.target(named, "Expected hash").await?, Vec::from_iter(BTreeSet::from_iter(keys)));
        let found = keys.iter().zip(self.repo.contents(&target.at, &keys).await?);
        let contents = found.filter_map(|(key, content)| {
            Some(json!({"key": wire::key(key), "content": wire::content(key, &content?)}))
        });
        Ok(self.with_reference(
            json!({"contents": contents.collect::<Vec<_>>()}),
            "effectiveReference",
            &target,
        ))
    }

    pub async fn diff(&self, from: Named<'_>, to: Named<'_>, paging: Paging<'_>) -> Result<Value> {
        let (mut filter, range) =
            (Filter::new(self.call.get("filter")).await?, KeyRange::of(&self.call, &paging)?);
        let (from, to) =
            (self.target(from, "\"From\" hash").await?, self.target(to, "\"To\" hash").await?);
        let (mut diffs, mut next) = (Vec::new(), None);
        for change in self.repo.changes_between(&from.at, &to.at).await? {
            let key = &change.key;
            if !range.holds(key)
                || !filter.accepts(|| Record::from([("key", key_record(key).into())]))?
            {
                continue;
            } else if diffs.len() == paging.limit {
                next = Some(token(key));
                break;
            }
            let side = |content: &Option<Content>| {
                content.as_ref().map(|content| wire::content(key, content))
            };
            diffs.push(json!({"key": wire::key(key), "from": side(&change.before), "to": side(&change.after)}));
        }
        let page =
            self.with_reference(wire::page("diffs", diffs, next), "effectiveFromReference", &from);
        Ok(self.with_reference(page, "effectiveToReference", &to))
    }

    fn with_reference(&self, mut body: Value, field: &str, target: &Target) -> Value {
        if self.version == Version::V2 {
            body[field] = target.to_json();
        }
        body
    }
}
