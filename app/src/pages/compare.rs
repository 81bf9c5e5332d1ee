use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use morag_model::wording::counted;
use morag_model::{
    CommitId, Comparison, Diff, Merge, Problem, RefName, Revision, Side, WriteReport,
};

use super::Query;
use crate::components::{
    ChangeList, ConflictChoices, Empty, Icon, PageHeading, RefSelect, Resolutions, Symbol,
    TaskProblem, loaded,
};
use crate::graph::CommitLine;
use crate::links::or_empty;
use crate::task::{Task, Toast};
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (source, target) = (query.get::<Revision>("source")?, query.revision("target")?);
    let direct = query.get("direct")?.unwrap_or(false);
    let link = |source: Option<&Revision>, target: Option<&Revision>, direct: bool| {
        let direct = or_empty(direct.then_some(&true));
        links::to(
            links::COMPARE,
            &[("source", &or_empty(source)), ("target", &or_empty(target)), ("direct", &direct)],
        )
    };

    let body = match &source {
        None => view! { <Empty title="Choose a branch"><p>"See what it would change, then merge it."</p></Empty> }.into_any(),
        Some(source) => {
            let tab = |label: &'static str, mode: bool| {
                view! { <a href=link(Some(source), Some(&target), mode) aria-current=(mode == direct).then_some("page")>{label}</a> }
            };
            let show = if direct { all_differences } else { merge_preview };
            view! {
                <nav class="tabs" aria-label="Kind of comparison">{tab("What a merge would do", false)}{tab("All differences", true)}</nav>
                {show(source.clone(), target.clone())}
            }
            .into_any()
        }
    };
    let (fixed_source, fixed_target) = (source.clone(), target.clone());
    Ok(view! {
        <PageHeading title="Compare">
            <RefSelect label="Source" current=source none="Choose…" link=move |chosen| link(chosen.as_ref(), Some(&fixed_target), direct) />
            <RefSelect label="Target" current=Some(target) link=move |chosen| link(fixed_source.as_ref(), chosen.as_ref(), direct) />
        </PageHeading>
        {body}
    }
    .into_any())
}

fn all_differences(source: Revision, target: Revision) -> AnyView {
    let diff = api::fetch(api::path("/diff", &[("from", &target), ("to", &source)]));
    loaded(diff, move |diff: Diff| {
        view! {
            <p class="lead">{format!("What would turn {} into {}.", target.abbreviated(), source.abbreviated())}</p>
            <ChangeList changes=diff.changes before=target.at(diff.from) after=source.at(diff.to) />
        }
        .into_any()
    })
}

fn merge_preview(source: Revision, target: Revision) -> AnyView {
    let comparison = api::fetch(api::path("/compare", &[("source", &source), ("target", &target)]));
    loaded(comparison, move |found: Comparison| {
        let (from, into) = (source.abbreviated(), target.abbreviated());
        if found.distance.ahead == 0 {
            return view! {
                <Empty title="Nothing to merge">
                    <p>{format!("{into} already has every commit of {from}.")}</p>
                    <p class="muted">"If their merge was reverted, revert that revert to bring the changes back."</p>
                </Empty>
            }
            .into_any();
        }
        let reviewed = source.at(found.source);
        let standing = format!(
            "{from} is {} ahead of {into} and {} behind.",
            counted(found.distance.ahead, "commit"),
            found.distance.behind
        );
        let is_clean = found.conflicts.is_empty();
        let (resolutions, previewed) = (Resolutions::new(found.conflicts), target.at(found.target));
        let labels = [format!("Take {from}"), format!("Keep {into}")];
        let choices = view! { <ConflictChoices resolutions labels source=reviewed.clone() target=previewed.clone() /> };
        let merge = found.target_branch.map(|into| view! { <MergeButton source=reviewed.clone() into head=found.target resolutions /> });
        let merged = found.merge_bases.first().map(|&base| (found.merged_tables, base.into()));
        let changes = (is_clean || !found.changes.is_empty()).then(|| {
            view! {
                <h2>{if is_clean { "Changes" } else { "Changes without a conflict" }}</h2>
                <ChangeList changes=found.changes before=previewed after=reviewed merged />
            }
        });
        let commits = found.commits.into_iter().map(|commit| {
            view! { <li><CommitLine commit refs=Vec::new() via=Some(source.clone()) /></li> }
        });
        view! {
            <div class="panel padded verdict">
                <div class=if is_clean { "clean" } else { "blocked" }>
                    <Icon symbol=if is_clean { Symbol::Check } else { Symbol::Warning } />
                    <div><strong>{if is_clean { "No conflicts" } else { "Cannot be merged" }}</strong><p class="muted">{standing}</p></div>
                </div>
                {merge}
            </div>
            {choices}
            {changes}
            <h2>"Commits"</h2>
            <ol class="panel commits" aria-label="Commits">{commits.collect_view()}</ol>
        }
        .into_any()
    })
}

/// `source` names the commit on the page, so nothing unseen gets merged.
#[component]
fn MergeButton(
    source: Revision,
    into: RefName,
    head: CommitId,
    resolutions: Resolutions,
) -> impl IntoView {
    let (task, toast, navigate) = (Task::new(), expect_context::<Toast>(), use_navigate());
    let label = format!("Merge into {into}");
    resolutions.take_over_from(task);
    let merge = move |_| {
        let resolutions = resolutions.chosen();
        // To take a side would also drop what has landed since the preview.
        let expected_head =
            Some(head).filter(|_| resolutions.values().any(|side| *side == Side::Source));
        let request =
            Merge { resolutions, expected_head, ..Merge::new(source.clone(), into.clone()) };
        let navigate = navigate.clone();
        task.run(Ok(api::post(api::path("/merge", &[]), &request)), move |report: WriteReport| {
            let WriteReport { branch, commit, previous_head, .. } = report;
            toast.show(if commit.is_some() {
                format!("Merged into {branch}")
            } else {
                format!("{branch} already had these commits")
            });
            let head = Revision::pinned(branch, commit.map_or(previous_head, |commit| commit.id));
            navigate(&links::commit(&head), NavigateOptions::default());
        });
    };
    view! {
        <button class="primary" disabled=move || !resolutions.are_complete() || task.is_busy() on:click=merge>{label}</button>
        <TaskProblem task />
    }
}
