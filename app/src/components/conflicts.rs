//! What conflicts, and the choice of a side for each.

use std::collections::BTreeMap;

use leptos::prelude::*;
use morag_model::wording::counted;
use morag_model::{Conflict, ConflictKind, Key, Revision, Side};

use super::{Icon, Symbol};
use crate::diff::{MAX_SHOWN, rest};
use crate::links;
use crate::task::Task;

/// The conflicts that have come up so far, and what the user has chosen.
#[derive(Clone, Copy)]
pub struct Resolutions {
    conflicts: RwSignal<Vec<Conflict>>,
    chosen: RwSignal<BTreeMap<Key, Side>>,
}

impl Resolutions {
    pub fn new(conflicts: Vec<Conflict>) -> Self {
        Self { conflicts: RwSignal::new(conflicts), chosen: RwSignal::default() }
    }

    /// A choice, or a commit since the preview, can bring up more conflicts.
    pub fn take_over_from(self, task: Task) {
        Effect::new(move || {
            let Some(problem) = task.problem.get() else { return };
            let known = self.conflicts.read_untracked().len();
            self.add(&problem.conflicts);
            if self.conflicts.read_untracked().len() > known {
                task.problem.set(None);
            }
        });
    }

    pub fn add(self, more: &[Conflict]) {
        let is_new = |conflict: &&Conflict| {
            self.conflicts.read_untracked().iter().all(|known| known.key != conflict.key)
        };
        let new: Vec<_> = more.iter().filter(is_new).cloned().collect();
        if !new.is_empty() {
            self.conflicts.write().extend(new);
        }
    }

    pub fn are_complete(self) -> bool {
        self.conflicts.read().iter().all(|conflict| self.chosen.read().contains_key(&conflict.key))
    }

    /// If so, the write would also drop what has landed on that table since the preview.
    pub fn take_the_source(self) -> bool {
        self.chosen.read().values().any(|side| *side == Side::Source)
    }

    pub fn chosen(self) -> BTreeMap<Key, Side> {
        self.chosen.get_untracked()
    }
}

fn note(count: usize, consequence: &'static str, rows: Vec<AnyView>) -> AnyView {
    view! {
        <div class="note danger conflicts" role="alert">
            <Icon symbol=Symbol::Warning />
            <div>
                <strong>{counted(count as u64, "conflict")}{consequence}</strong>
                <ul aria-label="Conflicts">{rows}{rest(count)}</ul>
            </div>
        </div>
    }
    .into_any()
}

fn sentence(conflict: &Conflict) -> AnyView {
    view! { <span class="key">{conflict.key.to_string()}</span>" "{conflict.explanation()} }
        .into_any()
}

#[component]
pub fn ConflictList(conflicts: Vec<Conflict>) -> impl IntoView {
    let rows = conflicts
        .iter()
        .take(MAX_SHOWN)
        .map(|conflict| view! { <li>{sentence(conflict)}</li> }.into_any());
    note(conflicts.len(), ", so nothing is written", rows.collect())
}

/// `labels` are for taking the source and for keeping the target.
#[component]
pub fn ConflictChoices(
    resolutions: Resolutions,
    labels: [String; 2],
    source: Revision,
    target: Revision,
) -> impl IntoView {
    let row = move |conflict: &Conflict| {
        let key = StoredValue::new(conflict.key.clone());
        let option = |(side, label): (Side, &String)| {
            let choose = move |_| _ = resolutions.chosen.write().insert(key.get_value(), side);
            let is_chosen = resolutions.chosen.read_untracked().get(&conflict.key) == Some(&side);
            view! { <label class="inline"><input type="radio" name=conflict.key.to_string() checked=is_chosen on:change=choose />{label.clone()}</label> }
        };
        let is_about_contents = matches!(
            conflict.kind,
            ConflictKind::BothAdded | ConflictKind::BothChanged | ConflictKind::RemovedAndChanged
        );
        let link = is_about_contents.then(|| view! { <a href=links::table_diff(&target, &source, &conflict.key)>"Compare the two"</a> });
        view! {
            <li>
                {sentence(conflict)}
                <div class="choices" role="radiogroup" aria-label=conflict.key.to_string()>
                    {[Side::Source, Side::Target].into_iter().zip(&labels).map(option).collect_view()}
                    {link}
                </div>
            </li>
        }
        .into_any()
    };
    move || {
        let all = resolutions.conflicts.get();
        (!all.is_empty()).then(|| {
            note(
                all.len(),
                ". Choosing a side drops the other's changes to that table.",
                all.iter().take(MAX_SHOWN).map(&row).collect(),
            )
        })
    }
}
