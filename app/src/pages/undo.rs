//! Reverting a commit, or rolling back to one, after a preview.

use std::collections::{BTreeMap, BTreeSet};

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use morag_model::{
    Change, CommitId, Key, Problem, RefName, Revert, Revision, Rollback, Side, WriteReport,
};

use crate::components::{
    ChangeList, ConflictChoices, Dialog, Field, ProblemNote, Resolutions, TaskProblem, text,
};
use crate::task::{Task, Toast};
use crate::{api, links};

#[derive(Clone, Copy, PartialEq)]
pub enum Undo {
    Revert,
    Rollback,
}

impl Undo {
    fn verb(self) -> &'static str {
        match self {
            Self::Revert => "Revert",
            Self::Rollback => "Roll back",
        }
    }

    /// A dry run, unless `previewed` is the head that one was made on.
    async fn send(
        self,
        commit: Revision,
        branch: RefName,
        previewed: Option<CommitId>,
        reason: Option<String>,
        (resolutions, keys): (BTreeMap<Key, Side>, Vec<Key>),
    ) -> Result<WriteReport, Problem> {
        let dry_run = previewed.is_none();
        match self {
            // It undoes only the commit, unless a table is to be restored whole.
            Self::Revert => {
                let request = Revert {
                    commit,
                    on: branch,
                    message: None,
                    reason,
                    expected_head: previewed
                        .filter(|_| resolutions.values().any(|side| *side == Side::Source)),
                    resolutions,
                    dry_run,
                };
                api::post(api::path("/revert", &[]), &request).await
            }
            // It would also undo whatever has landed since the preview.
            Self::Rollback => {
                let request = Rollback {
                    branch,
                    to: commit,
                    keys,
                    message: None,
                    reason,
                    expected_head: previewed,
                    dry_run,
                };
                api::post(api::path("/rollback", &[]), &request).await
            }
        }
    }
}

#[component]
pub fn UndoButton(undo: Undo, commit: Revision, branch: RefName) -> impl IntoView {
    let (open, hydration) = (RwSignal::new(false), Task::new());
    let (label, title) = match undo {
        Undo::Revert => ("Revert", format!("Revert this commit on {branch}?")),
        Undo::Rollback => ("Roll back to here", format!("Roll {branch} back to this commit?")),
    };
    view! {
        <button disabled=move || hydration.is_busy() on:click=move |_| open.set(true)>{label}</button>
        <Dialog open title><Preview undo commit=commit.clone() branch=branch.clone() open /></Dialog>
    }
}

#[component]
fn Preview(undo: Undo, commit: Revision, branch: RefName, open: RwSignal<bool>) -> impl IntoView {
    let (task, toast, navigate) = (Task::new(), expect_context::<Toast>(), use_navigate());
    let preview = RwSignal::new(None::<Result<WriteReport, Problem>>);
    let dry_run = undo.send(commit.clone(), branch.clone(), None, None, Default::default());
    let reason = text("");
    let (resolutions, spared) = (Resolutions::new(Vec::new()), RwSignal::new(BTreeSet::new()));
    spawn_local(async move {
        let outcome = dry_run.await;
        if !preview.is_disposed() {
            outcome.iter().for_each(|report| resolutions.add(&report.conflicts));
            preview.set(Some(outcome));
        }
    });
    resolutions.take_over_from(task);
    // None at all stands for the whole catalog.
    let chosen_keys = move || -> Vec<Key> {
        let all = preview.get().and_then(Result::ok).filter(|_| !spared.read().is_empty());
        all.iter()
            .flat_map(|report| tables(&report.changes))
            .filter(|key| !spared.read().contains(key))
            .collect()
    };
    let previewed_head = move || {
        let report = preview.get()?.ok()?;
        let has_work = !(report.changes.is_empty() && report.conflicts.is_empty());
        let has_choice = spared.read().is_empty() || !chosen_keys().is_empty();
        (has_work && has_choice && resolutions.are_complete()).then_some(report.previous_head)
    };

    let (undone, restored) =
        (commit.clone(), if undo == Undo::Revert { commit.parent() } else { commit.clone() });
    let effect = move || match preview.get() {
        None => view! { <p class="loading">"Working out what would change…"</p> }.into_any(),
        Some(Err(problem)) => view! { <ProblemNote problem /> }.into_any(),
        Some(Ok(report)) => {
            let before = Revision::pinned(report.branch, report.previous_head);
            let labels =
                ["Restore it to before this commit", "Leave it as it is"].map(str::to_owned);
            let choices = view! { <ConflictChoices resolutions labels source=restored.clone() target=before.clone() /> };
            let picker =
                (undo == Undo::Rollback).then(|| table_picker(tables(&report.changes), spared));
            let merged = Some((report.merged_tables, undone.clone()));
            let changes = (report.conflicts.is_empty() || !report.changes.is_empty())
                .then(|| view! { <ChangeList changes=report.changes before after=restored.clone() merged /> });
            (choices, changes, picker).into_any()
        }
    };
    let confirm = move |_| {
        let navigate = navigate.clone();
        task.run(
            Ok(undo.send(
                commit.clone(),
                branch.clone(),
                previewed_head(),
                Some(reason.get()),
                (resolutions.chosen(), chosen_keys()),
            )),
            move |report: WriteReport| {
                let WriteReport { branch, commit, .. } = report;
                toast.show(match (commit, undo) {
                    (None, _) => format!("There was nothing left to undo on {branch}"),
                    (Some(_), Undo::Revert) => format!("Reverted on {branch}"),
                    (Some(_), Undo::Rollback) => format!("Rolled {branch} back"),
                });
                navigate(&links::history(Some(&branch.into())), NavigateOptions::default());
            },
        );
    };
    view! {
        <p>"This adds a new commit. History keeps the old ones, so it can be undone in turn."</p>
        {effect}
        <Field label="Reason" value=reason placeholder="for the audit log; a protected branch needs one" />
        <TaskProblem task />
        <div class="actions">
            <button on:click=move |_| open.set(false)>"Cancel"</button>
            <button class="danger" disabled=move || previewed_head().is_none() || task.is_busy() on:click=confirm>{undo.verb()}</button>
        </div>
    }
}

/// A renamed table is restored under both its names, so it counts once.
fn tables(changes: &[Change]) -> Vec<Key> {
    let restored: BTreeSet<_> =
        changes.iter().filter_map(|change| Some(&change.after.as_ref()?.id)).collect();
    let is_a_new_name = |change: &Change| {
        change.after.is_none() && change.before.iter().any(|old| restored.contains(&old.id))
    };
    changes
        .iter()
        .filter(|change| !change.is_namespace() && !is_a_new_name(change))
        .map(|change| change.key.clone())
        .collect()
}

fn table_picker(tables: Vec<Key>, spared: RwSignal<BTreeSet<Key>>) -> Option<AnyView> {
    const MOST: usize = 500;
    let option = |key: Key| {
        let name = key.to_string();
        let toggle = move |event| {
            _ = if event_target_checked(&event) {
                spared.write().remove(&key)
            } else {
                spared.write().insert(key.clone())
            }
        };
        view! { <label class="inline"><input type="checkbox" checked on:change=toggle />{name}</label> }
    };
    (2..=MOST).contains(&tables.len()).then(|| {
        view! { <fieldset class="choices"><legend>"Tables to roll back"</legend>{tables.into_iter().map(option).collect_view()}</fieldset> }.into_any()
    })
}
