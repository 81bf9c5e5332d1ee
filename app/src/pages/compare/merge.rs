//! The preview of a merge, and the button that carries it out.

use leptos::prelude::*;
use morag_model::wording::{counted, grouped};
use morag_model::{Commit, Comparison, Merge, Origin, RefName, Revision, WriteReport};

use crate::components::{
    Button, ConflictChoices, Empty, Icon, MoveWatch, Resolutions, Symbol, TaskProblem, figures,
    heading, loaded, warning,
};
use crate::diff::Changes;
use crate::graph::commit_line;
use crate::links::readable;
use crate::navigation::navigator;
use crate::task::{Task, Toast};
use crate::{api, links};

pub fn preview(source: Revision, target: Revision) -> AnyView {
    let comparison = api::fetch(api::path("/compare", &[("source", &source), ("target", &target)]));
    let on_refresh = Callback::new(move |()| comparison.refetch());
    loaded(comparison, move |found: Comparison| {
        let (from, into) = (readable(&source), readable(&target));
        let undone: Vec<_> =
            found.undone_by.iter().map(|undo| undone(undo, &from, &target)).collect();
        if found.distance.ahead == 0 {
            return view! { {undone}<Empty title="Nothing to merge"><p>{format!("{into} already has every commit of {from}.")}</p></Empty> }.into_any();
        }
        let (ahead, behind) =
            (counted(found.distance.ahead, "commit"), grouped(found.distance.behind));
        let (reviewed, previewed, is_clean) =
            (source.at(found.source), target.at(found.target), found.conflicts.is_empty());
        let summary = figures(
            [
                super::summary(&found.changes),
                vec![("Conflicts", grouped(found.conflicts.len() as u64))],
            ]
            .concat(),
        );
        let (resolutions, labels) = (
            Resolutions::new(found.conflicts.clone()),
            [format!("Take {from}"), format!("Keep {into}")],
        );
        let choices = view! { <ConflictChoices resolutions labels source=reviewed.clone() target=previewed.clone() /> };
        let merge = merge_button(&source, &found, resolutions, on_refresh);
        let merged = found.merge_bases.first().map(|&base| (found.merged_tables, base.into()));
        let changes = (is_clean || !found.changes.is_empty()).then(|| {
            let title = if is_clean { "Changes" } else { "Changes without a conflict" };
            super::listed(
                title,
                Changes { all: found.changes, before: previewed, after: reviewed, merged },
            )
        });
        let cut = (found.commits.len() == 100).then(|| {
            view! { <p class="hint">"These are the newest 100. "<a href=links::history(Some(&source))>"See all"</a></p> }
        });
        let commits = found.commits.into_iter().map(
            |commit| view! { <li>{commit_line(commit, ().into_any(), Some(source.clone()))}</li> },
        );
        view! {
            {undone}
            <div class="panel padded verdict">
                <div class=if is_clean { "clean" } else { "blocked" }>
                    <Icon symbol=if is_clean { Symbol::Check } else { Symbol::Warning } />
                    <div>
                        <strong>{if is_clean { "No conflicts" } else { "Choose a side for each conflict" }}</strong>
                        <p class="muted">{format!("{from} is {ahead} ahead of {into} and {behind} behind.")}</p>
                    </div>
                </div>
                {merge}
            </div>
            {choices}
            {summary}
            {changes}
            {heading("Commits")}
            <ol class="panel commits" aria-label="Commits">{commits.collect_view()}</ol>
            {cut}
        }
        .into_any()
    })
}

fn undone(undo: &Commit, from: &str, target: &Revision) -> AnyView {
    let verb =
        if matches!(undo.origin, Some(Origin::Rollback(_))) { "rolled back" } else { "reverted" };
    let text = format!(
        "{} still counts those commits as merged, so merging again does not bring their changes back. Reverting {}, of {}, does.",
        readable(target),
        undo.id.short(),
        undo.time.readable()
    );
    let restore = view! { <a class="button" href=links::revert(&target.at(undo.id))>"Restore the changes"</a> };
    warning(format!("An earlier merge of {from} was {verb}"), text, restore.into_any())
}

/// It names the source's commit that is on the page, so nothing unseen gets merged.
fn merge_button(
    source: &Revision,
    found: &Comparison,
    resolutions: Resolutions,
    on_refresh: Callback<()>,
) -> AnyView {
    let (task, watch, toast, navigator) =
        (Task::new(), MoveWatch::default(), expect_context::<Toast>(), navigator());
    let Some(into) = found.target_branch.clone() else {
        let refusal = Some("only the head of a branch can take a merge".to_owned());
        return view! { <Button class="primary" label="Merge" refusal on_click=on_refresh /> }
            .into_any();
    };
    let (label, head, reviewed) =
        (format!("Merge into {into}"), found.target, source.at(found.source));
    let heads = source
        .as_head()
        .map(|name| (name.clone(), found.source))
        .into_iter()
        .chain([(into.clone(), head)]);
    let heads: Vec<(RefName, _)> = heads.collect();
    resolutions.take_over_from(task);
    let merge = Callback::new(move |()| {
        let expected_head = resolutions.take_the_source().then_some(head);
        let request = Merge {
            resolutions: resolutions.chosen(),
            expected_head,
            ..Merge::new(reviewed.clone(), into.clone())
        };
        task.run(Ok(api::post(api::path("/merge", &[]), &request)), move |report: WriteReport| {
            let done = format!("Merged into {}", report.branch);
            navigator.go(&links::commit(&toast.report(report, done)));
        });
    });
    let on_click = Callback::new(move |()| watch.then(task, heads.clone(), merge));
    view! {
        <Button class="primary" label task refusal=found.merge_refusal.clone() is_ready=Signal::derive(move || resolutions.are_complete()) on_click />
        {watch.notice("Nothing is merged yet. Click again to merge only the commits that are shown here.", Signal::derive(move || resolutions.take_the_source()), on_refresh)}
        <TaskProblem task />
    }
    .into_any()
}
