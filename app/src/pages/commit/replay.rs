//! Cherry-picking a commit, reverting it, or rolling back to it, after a preview.

use std::collections::{BTreeMap, BTreeSet};

use leptos::prelude::*;
use morag_model::{
    Change, CherryPick, CommitId, Key, RefKind, RefName, Revert, Revision, Rollback, Side,
    WriteReport,
};

use crate::components::{
    Button, ConflictChoices, Dialog, DialogActions, Field, Finder, MoveWatch, Resolutions,
    Suggestions, TaskProblem, loaded_later, nothing, suggest_refs, text,
};
use crate::diff::{ChangeList, Changes};
use crate::navigation::navigator;
use crate::task::{Task, Toast};
use crate::{api, links};

const WORKING: &str = "Working out what would change…";

#[derive(Clone, Copy, PartialEq)]
pub enum Replay {
    CherryPick,
    Revert,
    Rollback,
}

#[derive(Clone)]
struct Order {
    replay: Replay,
    commit: Revision,
    branch: RefName,
}

/// What the user has added to a preview.
#[derive(Default)]
struct Decision {
    /// The head that the preview was made on. Without one, it is the preview that is asked for.
    previewed: Option<CommitId>,
    reason: Option<String>,
    resolutions: BTreeMap<Key, Side>,
    /// None at all stands for the whole catalog.
    keys: Vec<Key>,
}

impl Order {
    fn request(
        &self,
        Decision { previewed, reason, resolutions, keys }: Decision,
    ) -> (String, Option<String>) {
        let (Self { replay, commit, branch }, dry_run, message) =
            (self.clone(), previewed.is_none(), None);
        // A rollback, or a table taken whole, would also undo whatever has landed since the preview.
        let expected_head = previewed.filter(|_| {
            replay == Replay::Rollback || resolutions.values().any(|side| *side == Side::Source)
        });
        let (route, body) = match replay {
            Replay::CherryPick => (
                "/cherry-pick",
                serde_json::to_string(&CherryPick {
                    commit,
                    on: branch,
                    resolutions,
                    message,
                    expected_head,
                    dry_run,
                }),
            ),
            Replay::Revert => (
                "/revert",
                serde_json::to_string(&Revert {
                    commit,
                    on: branch,
                    resolutions,
                    message,
                    reason,
                    expected_head,
                    dry_run,
                }),
            ),
            Replay::Rollback => (
                "/rollback",
                serde_json::to_string(&Rollback {
                    branch,
                    to: commit,
                    keys,
                    message,
                    reason,
                    expected_head,
                    dry_run,
                }),
            ),
        };
        (api::path(route, &[]), body.ok())
    }
}

/// Without a `branch`, it asks for one.
#[component]
pub fn ReplayButton(
    replay: Replay,
    commit: Revision,
    branch: Option<RefName>,
    refusal: Option<String>,
    starts_open: bool,
) -> impl IntoView {
    let (open, target, name) =
        (RwSignal::new(false), RwSignal::new(None), links::or_empty(branch.as_ref()));
    let (label, title) = match replay {
        Replay::CherryPick => ("Cherry-pick", "Copy this commit to a branch".to_owned()),
        Replay::Revert => ("Revert", format!("Revert this commit on {name}?")),
        Replay::Rollback => ("Roll back to here", format!("Roll {name} back to this commit?")),
    };
    let on_click = Callback::new(move |()| {
        target.set(branch.clone());
        open.set(true);
    });
    Effect::new(move || _ = starts_open.then(|| on_click.run(())));
    let (commit, on_refresh) = (StoredValue::new(commit), Callback::new(move |()| target.notify()));
    let content = move || match target.get() {
        Some(branch) => {
            let order = Order { replay, commit: commit.get_value(), branch };
            let request = order.request(Decision::default());
            loaded_later(request, WORKING, move |report| {
                preview(order.clone(), report, open, on_refresh)
            })
        }
        None => {
            let suggest = Callback::new(|text: String| -> Suggestions {
                Box::pin(async move { suggest_refs(&text, Some(RefKind::Branch), 50).await })
            });
            view! { <Finder id="targets" label="Find a branch" suggest on_choose=Callback::new(move |name: String| target.set(name.parse().ok())) /> }.into_any()
        }
    };
    view! { <Button label refusal on_click /><Dialog open title>{content}</Dialog> }.into_any()
}

fn preview(
    order: Order,
    report: WriteReport,
    open: RwSignal<bool>,
    on_refresh: Callback<()>,
) -> AnyView {
    let (task, watch, toast, navigator) =
        (Task::new(), MoveWatch::default(), expect_context::<Toast>(), navigator());
    let WriteReport { branch, previous_head, changes, merged_tables, conflicts, .. } = report;
    let (replay, commit, narrowed) = (order.replay, order.commit.clone(), order.clone());
    let (verb, done, sides) = match replay {
        Replay::CherryPick => (
            "Cherry-pick",
            format!("Cherry-picked onto {branch}"),
            ["Take it as this commit has it", "Leave it as it is"],
        ),
        Replay::Revert => (
            "Revert",
            format!("Reverted on {branch}"),
            ["Restore it to before this commit", "Leave it as it is"],
        ),
        Replay::Rollback => {
            ("Roll back", format!("Rolled {branch} back"), ["Restore it", "Leave it as it is"])
        }
    };
    let (has_work, is_listed) = (
        !(changes.is_empty() && conflicts.is_empty()),
        conflicts.is_empty() || !changes.is_empty(),
    );
    let (resolutions, spared, reason) =
        (Resolutions::new(conflicts), RwSignal::new(BTreeSet::new()), text(""));
    resolutions.take_over_from(task);
    let all_tables = StoredValue::new(tables(&changes));
    let keys = move || {
        Vec::from_iter(
            all_tables
                .get_value()
                .into_iter()
                .filter(|key| spared.with(|spared| !spared.is_empty() && !spared.contains(key))),
        )
    };
    let is_ready = Signal::derive(move || {
        has_work && resolutions.are_complete() && (spared.read().is_empty() || !keys().is_empty())
    });

    let act = Callback::new(move |()| {
        let decision = Decision {
            previewed: Some(previous_head),
            reason: Some(reason.get()),
            resolutions: resolutions.chosen(),
            keys: keys(),
        };
        let done = done.clone();
        task.run(Ok(api::post_json(order.request(decision))), move |report: WriteReport| {
            let history = links::history(Some(&report.branch.clone().into()));
            toast.report(report, done);
            navigator.go(&history);
        });
    });
    let heads = vec![(branch.clone(), previous_head)];
    let on_click = Callback::new(move |()| watch.then(task, heads.clone(), act));
    let needs_same_head =
        Signal::derive(move || replay == Replay::Rollback || resolutions.take_the_source());
    let notice = watch.notice(
        "Nothing is written yet. Click again to apply it on top of the new commits.",
        needs_same_head,
        on_refresh,
    );
    let (before, picker) = (
        Revision::pinned(branch.clone(), previous_head),
        (replay == Replay::Rollback).then(|| table_picker(all_tables.get_value(), spared)),
    );
    let (base, after) = if replay == Replay::CherryPick {
        (commit.parent(), commit)
    } else if replay == Replay::Revert {
        (commit.clone(), commit.parent())
    } else {
        (commit.clone(), commit)
    };
    let choices = view! { <ConflictChoices resolutions labels=sides.map(str::to_owned) source=after.clone() target=before.clone() /> };
    let changes = Changes { all: changes, before, after, merged: Some((merged_tables, base)) };
    // The server says what a choice of tables comes to, with their other names and their namespaces.
    let effect = move || match (keys(), changes.clone()) {
        (_, changes) if spared.read().is_empty() => {
            is_listed.then(|| view! { <ChangeList changes /> }).into_any()
        }
        (keys, _) if keys.is_empty() => nothing("Choose at least one table."),
        (keys, whole) => loaded_later(
            narrowed.request(Decision { keys, ..Decision::default() }),
            WORKING,
            move |report: WriteReport| {
                view! { <ChangeList changes=Changes { all: report.changes, ..whole.clone() } /> }
                    .into_any()
            },
        ),
    };
    view! {
        <p>{format!("This adds a commit to {branch}. History keeps the old ones, so it can be undone in turn.")}</p>
        {choices}
        {picker}
        {effect}
        {(replay != Replay::CherryPick).then(|| view! { <Field label="Reason" value=reason placeholder="for the audit log; a protected branch needs one" /> })}
        {notice}
        <TaskProblem task />
        <DialogActions open task>
            <Button class=if replay == Replay::CherryPick { "primary" } else { "danger" } label=verb task is_ready on_click />
        </DialogActions>
    }
    .into_any()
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
