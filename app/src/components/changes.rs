//! What differs between two states of the catalog.

use std::collections::HashMap;

use leptos::prelude::*;
use morag_model::wording::grouped;
use morag_model::{Change, ChangeKind, Content, ContentId, ContentKind, Key, Revision};

use super::KeyLink;
use crate::links;

pub const MAX_SHOWN: usize = 500;

/// Keys link to `after`, or if they are gone to `before`.
#[component]
pub fn ChangeList(
    changes: Vec<Change>,
    before: Revision,
    after: Revision,
    /// The tables that both sides have changed, and where `after` began to change them.
    #[prop(optional_no_strip)]
    merged: Option<(Vec<Key>, Revision)>,
) -> impl IntoView {
    if changes.is_empty() {
        return view! { <p class="panel padded muted">"No table or namespace differs."</p> }
            .into_any();
    }
    let homes = |side: fn(&Change) -> &Option<Content>| -> HashMap<&ContentId, &Key> {
        changes
            .iter()
            .filter_map(|change| Some((&side(change).as_ref()?.id, &change.key)))
            .collect()
    };
    let (old_homes, new_homes) = (homes(|change| &change.before), homes(|change| &change.after));

    let row = |change: &Change| {
        let (key, kind) = (&change.key, change.kind());
        let revision = if kind == ChangeKind::Removed { &before } else { &after };
        let base = merged.as_ref().filter(|(keys, _)| keys.contains(key)).map(|(_, base)| base);
        let note = base.map_or_else(
            || what_changed(change, &old_homes, &new_homes),
            |_| "changed on both sides, and merged".to_owned(),
        );
        let inside = matches!(change.content_kind(), ContentKind::Table | ContentKind::View).then(|| {
            view! { <a class="inside" href=links::table_diff(base.unwrap_or(&before), &after, key) aria-label=format!("See what changed in {key}")>"See changes"</a> }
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
    let rows: Vec<_> = changes.iter().take(MAX_SHOWN).map(row).collect();
    view! { <ul class="panel rows changes" aria-label="Changes">{rows}{rest(changes.len())}</ul> }
        .into_any()
}

pub fn rest(total: usize) -> impl IntoView {
    let hidden = total.saturating_sub(MAX_SHOWN) as u64;
    (hidden > 0).then(|| view! { <li class="muted">{format!("and {} more, which the command line lists", grouped(hidden))}</li> })
}

/// What the two pointers alone can tell.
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
        (Some(old), Some(new)) if old.id != new.id => "created separately".to_owned(),
        (Some(old), Some(new)) => match old.table().zip(new.table()) {
            Some((old, new)) => {
                let aspects = [
                    (old.snapshot_id != new.snapshot_id, "data"),
                    (old.schema_id != new.schema_id, "schema"),
                    (old.spec_id != new.spec_id, "partitioning"),
                    (old.sort_order_id != new.sort_order_id, "sort order"),
                ];
                let changed: Vec<_> = aspects
                    .into_iter()
                    .filter_map(|(differs, name)| differs.then_some(name))
                    .collect();
                if changed.is_empty() { "metadata".to_owned() } else { changed.join(", ") }
            }
            None if new.is_namespace() => "properties".to_owned(),
            None => "metadata".to_owned(),
        },
        (None, _) => String::new(),
    }
}
