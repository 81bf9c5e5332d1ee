//! Reverting a commit, or rolling back to one, after a preview.

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use morag_model::{CommitId, Problem, RefName, Revert, Revision, Rollback, WriteReport};

use crate::components::{ChangeList, ConflictList, Dialog, Field, ProblemNote, TaskProblem, text};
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
    ) -> Result<WriteReport, Problem> {
        let dry_run = previewed.is_none();
        match self {
            // It touches only the commit's own keys, and conflicts if one has changed since.
            Self::Revert => {
                let request = Revert {
                    commit,
                    on: branch,
                    message: None,
                    reason,
                    expected_head: None,
                    dry_run,
                };
                api::post(api::path("/revert", &[]), &request).await
            }
            // It would also undo whatever has landed since the preview.
            Self::Rollback => {
                let request = Rollback {
                    branch,
                    to: commit,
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
    let dry_run = undo.send(commit.clone(), branch.clone(), None, None);
    let reason = text("");
    spawn_local(async move { drop(preview.try_set(Some(dry_run.await))) });
    let previewed_head = move || {
        let report = preview.get()?.ok()?;
        (report.conflicts.is_empty() && !report.changes.is_empty()).then_some(report.previous_head)
    };

    let restored = if undo == Undo::Revert { commit.parent() } else { commit.clone() };
    let effect = move || match preview.get() {
        None => view! { <p class="loading">"Working out what would change…"</p> }.into_any(),
        Some(Err(problem)) => view! { <ProblemNote problem /> }.into_any(),
        Some(Ok(report)) if !report.conflicts.is_empty() => {
            view! { <ConflictList conflicts=report.conflicts /> }.into_any()
        }
        Some(Ok(report)) => {
            let before = Revision::pinned(report.branch, report.previous_head);
            view! { <ChangeList changes=report.changes before after=restored.clone() /> }.into_any()
        }
    };
    let confirm = move |_| {
        let navigate = navigate.clone();
        task.run(
            Ok(undo.send(commit.clone(), branch.clone(), previewed_head(), Some(reason.get()))),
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
