//! Two refs: what a merge would do, or all that differs.

mod merge;

use leptos::prelude::*;
use morag_model::wording::grouped;
use morag_model::{Change, ChangeCounts, Diff, Problem, Revision};

use super::Query;
use crate::components::{Empty, PageHeading, RefPicker, figures, heading, loaded, tabs};
use crate::diff::{ChangeList, Changes};
use crate::links::{or_empty, readable};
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
            let tab = |label, mode| (label, link(Some(source), Some(&target), mode), mode == direct);
            let show = if direct { all_differences } else { merge::preview };
            let modes = tabs("Kind of comparison", vec![tab("What a merge would do", false), tab("All differences", true)]);
            (modes, show(source.clone(), target.clone())).into_any()
        }
    };
    let swap = source.as_ref().map(|source| view! { <a class="button" href=link(Some(&target), Some(source), direct)>"Swap"</a> });
    let (fixed_source, fixed_target) = (source.clone(), target.clone());
    let with_source = Callback::new(move |chosen: Option<Revision>| {
        link(chosen.as_ref(), Some(&fixed_target), direct)
    });
    let with_target = Callback::new(move |chosen: Option<Revision>| {
        link(fixed_source.as_ref(), chosen.as_ref(), direct)
    });
    Ok(view! {
        <PageHeading title="Compare">
            <RefPicker label="Source" current=source link=with_source />
            <RefPicker label="Target" current=Some(target) link=with_target />
            {swap}
        </PageHeading>
        {body}
    }
    .into_any())
}

fn all_differences(source: Revision, target: Revision) -> AnyView {
    let diff = api::fetch(api::path("/diff", &[("from", &target), ("to", &source)]));
    loaded(diff, move |diff: Diff| {
        let hidden =
            if diff.is_partial { " Tables that you may not read are left out." } else { "" };
        let summary = figures(summary(&diff.changes));
        let changes = Changes {
            all: diff.changes,
            before: target.at(diff.from),
            after: source.at(diff.to),
            merged: None,
        };
        view! {
            <p class="lead">{format!("What would turn {} into {}.{hidden}", readable(&target), readable(&source))}</p>
            {summary}
            {listed("Changes", changes)}
        }
        .into_any()
    })
}

fn summary(changes: &[Change]) -> Vec<(&'static str, String)> {
    let ChangeCounts { added, modified, removed } = ChangeCounts::of(changes);
    vec![("Added", grouped(added)), ("Modified", grouped(modified)), ("Removed", grouped(removed))]
}

fn listed(title: &'static str, changes: Changes) -> AnyView {
    let details = changes.details();
    view! { {heading(title)}<ChangeList changes />{details} }.into_any()
}
