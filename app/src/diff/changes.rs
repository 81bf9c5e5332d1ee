//! What differs between two states of the catalog.

use std::collections::HashMap;

use leptos::prelude::*;
use morag_model::wording::grouped;
use morag_model::{Change, ChangeKind, Content, ContentId, Key, Revision};

use super::TableComparison;
use crate::components::{KeyLink, heading, nothing};
use crate::links;

pub const MAX_SHOWN: usize = 500;

#[derive(Clone)]
pub struct Changes {
    pub all: Vec<Change>,
    pub before: Revision,
    pub after: Revision,
    /// The tables that both sides have changed, and where `after` began to change them.
    pub merged: Option<(Vec<Key>, Revision)>,
}

impl Changes {
    fn base_of(&self, key: &Key) -> Option<&Revision> {
        self.merged.as_ref().filter(|(keys, _)| keys.contains(key)).map(|(_, base)| base)
    }

    /// `None` for what has no inside.
    fn comparison(&self, change: &Change) -> Option<TableComparison> {
        change.after.as_ref().or(change.before.as_ref())?.metadata_location()?;
        let from = self.base_of(&change.key).unwrap_or(&self.before).clone();
        Some(TableComparison { from, to: self.after.clone(), key: change.key.clone() })
    }

    fn homes(&self, side: fn(&Change) -> &Option<Content>) -> HashMap<&ContentId, &Key> {
        self.all
            .iter()
            .filter_map(|change| Some((&side(change).as_ref()?.id, &change.key)))
            .collect()
    }

    /// A panel for each table, which reads the table when it is opened. The first few start open.
    pub fn details(&self) -> AnyView {
        const MOST: usize = 50;
        const OPEN: usize = 3;
        let new_homes = self.homes(|change| &change.after);
        let is_old_name = |change: &Change| {
            change.after.is_none()
                && change.before.iter().any(|old| new_homes.contains_key(&old.id))
        };
        let tables = self
            .all
            .iter()
            .filter(|change| !is_old_name(change))
            .filter_map(|change| self.comparison(change));
        let panel = |(index, comparison): (usize, TableComparison)| {
            let (was_opened, key) = (RwSignal::new(index < OPEN), comparison.key.to_string());
            let was_opened_memo = Memo::new(move |_| was_opened.get());
            view! {
                <details class="panel" open=index < OPEN prop:open=index < OPEN on:toggle=move |_| was_opened.set(true)>
                    <summary class="key">{key}</summary>
                    <div class="padded">{move || was_opened_memo.get().then(|| untrack(|| comparison.clone().brief()))}</div>
                </details>
            }
        };
        let panels: Vec<_> = tables.take(MOST).enumerate().map(panel).collect();
        (!panels.is_empty()).then(|| (heading("Inside the tables"), panels)).into_any()
    }
}

/// Keys link to `after`, or if they are gone to `before`.
#[component]
pub fn ChangeList(changes: Changes) -> impl IntoView {
    if changes.all.is_empty() {
        return nothing("No table or namespace differs.");
    }
    let (old_homes, new_homes) =
        (changes.homes(|change| &change.before), changes.homes(|change| &change.after));
    let row = |change: &Change| {
        let (key, kind) = (&change.key, change.kind());
        let revision = if kind == ChangeKind::Removed { &changes.before } else { &changes.after };
        let note = match changes.base_of(key) {
            Some(_) => "changed on both sides, and merged".to_owned(),
            None => what_changed(change, &old_homes, &new_homes),
        };
        let inside = changes.comparison(change).map(|TableComparison { from, to, key }| {
            view! { <a class="inside" href=links::table_diff(&from, &to, &key) aria-label=format!("See changes to {key}")>"See changes"</a> }
        });
        view! {
            <li>
                <span class=format!("badge {kind}")>{kind.as_str()}</span>
                <KeyLink revision=revision.clone() target=key.clone() kind=change.content_kind() label=key.to_string() />
                <span class="muted">{note}</span>
                {inside}
            </li>
        }
    };
    let rows: Vec<_> = changes.all.iter().take(MAX_SHOWN).map(row).collect();
    view! { <ul class="panel rows changes" aria-label="Changes">{rows}{rest(changes.all.len())}</ul> }.into_any()
}

pub fn rest(total: usize) -> impl IntoView {
    let hidden = total.saturating_sub(MAX_SHOWN) as u64;
    (hidden > 0).then(|| view! { <li class="muted">{format!("and {} more, which the command line lists", grouped(hidden))}</li> })
}

fn what_changed(
    change: &Change,
    old_homes: &HashMap<&ContentId, &Key>,
    new_homes: &HashMap<&ContentId, &Key>,
) -> String {
    let elsewhere = |content: &Option<Content>, homes: &HashMap<&ContentId, &Key>| {
        homes
            .get(&content.as_ref()?.id)
            .filter(|home| ***home != change.key)
            .map(ToString::to_string)
    };
    if let Some(old) = elsewhere(&change.after, old_homes) {
        return format!("renamed from {old}");
    }
    match (&change.before, &change.after) {
        (Some(_), None) => elsewhere(&change.before, new_homes)
            .map(|new| format!("renamed to {new}"))
            .unwrap_or_default(),
        (Some(old), Some(new)) => what_differs(old, new),
        (None, _) => String::new(),
    }
}

/// What the two pointers alone can tell.
pub fn what_differs(old: &Content, new: &Content) -> String {
    match old.table().zip(new.table()) {
        _ if old.id != new.id => "created separately".to_owned(),
        Some((old, new)) => {
            let aspects = [
                (old.snapshot_id != new.snapshot_id, "data"),
                (old.schema_id != new.schema_id, "schema"),
                (old.spec_id != new.spec_id, "partitioning"),
                (old.sort_order_id != new.sort_order_id, "sort order"),
            ];
            let changed: Vec<_> =
                aspects.into_iter().filter_map(|(differs, name)| differs.then_some(name)).collect();
            if changed.is_empty() { "metadata".to_owned() } else { changed.join(", ") }
        }
        None if new.is_namespace() => "properties".to_owned(),
        None => "metadata".to_owned(),
    }
}
