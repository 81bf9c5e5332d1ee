//! One commit in a list, and its slice of the graph.

use leptos::prelude::*;
use morag_model::wording::{counted, grouped};
use morag_model::{ChangeCounts, Commit, RefName, Revision};

use super::ROW_HEIGHT;
use super::feed::Item;
use super::lanes::{Edge, Part, Row};
use crate::components::{Hash, RefLabel, Time};
use crate::links;

/// `shown` is the one ref whose history this is, if it is only one's.
pub fn graph_row(
    Item { commit, row, refs, more_refs }: Item,
    lanes: usize,
    shown: Option<RefName>,
) -> AnyView {
    let via = row.as_ref().map_or(shown, |row| row.branch.clone()).map(Revision::from);
    let labels = refs.into_iter().map(|found| view! { <RefLabel name=found.name kind=found.kind is_protected=found.is_protected /> });
    let more = (more_refs > 0).then(|| {
        view! { <span class="badge reader" title=format!("and {}", counted(more_refs, "more ref"))>{format!("+{}", grouped(more_refs))}</span> }
    });
    let drawing = row.map(|row| draw(&row, lanes, commit.merged.is_some()));
    view! { <li>{drawing}{commit_line(commit, (labels.collect_view(), more).into_any(), via)}</li> }
        .into_any()
}

pub fn commit_line(commit: Commit, labels: AnyView, via: Option<Revision>) -> AnyView {
    let href =
        links::commit(&via.as_ref().map_or_else(|| commit.id.into(), |via| via.at(commit.id)));
    let ChangeCounts { added, modified, removed } = commit.changes;
    let counts = [("added", '+', added), ("modified", '±', modified), ("removed", '−', removed)];
    let counts = counts.into_iter().filter(|(_, _, count)| *count > 0).map(|(kind, sign, count)| {
        view! { <span class=kind title=format!("{} {kind}", grouped(count))>{format!("{sign}{}", grouped(count))}</span> }
    });
    let (subject, authors) =
        (commit.subject().chars().take(300).collect::<String>(), commit.authors().join(", "));
    view! {
        <div class="commit-line">
            <div class="summary">{labels}<a class="subject" href=href title=subject.clone()>{subject.clone()}</a></div>
            <span class="counts">{counts.collect_view()}</span>
            <span class="committer" title=format!("committed by {}", commit.meta.committer)>{authors}</span>
            <Time at=commit.time />
            <Hash id=commit.id via />
        </div>
    }
    .into_any()
}

fn draw(row: &Row, lanes: usize, is_merge: bool) -> AnyView {
    const MARGIN: usize = 6;
    // With many lanes, the text keeps close to the row's own and does not line up.
    let (lane_width, class, lanes) = match lanes {
        0..=8 => (16, "lanes", lanes),
        9..=16 => (10, "lanes", row.width()),
        _ => (7, "lanes dense", row.width()),
    };
    let x = |lane: usize| MARGIN + lane * lane_width;
    let (node, middle) = (x(row.lane), ROW_HEIGHT / 2);
    // One path for each colour keeps the document small when there are many lanes.
    let mut paths: Vec<(bool, usize, String)> = Vec::new();
    for &Edge { part, lane, color } in &row.edges {
        let (lane, is_merged) = (x(lane), part == Part::ToMerged);
        let turn = lane.abs_diff(node).min(12);
        let bend = if lane > node { lane - turn } else { lane + turn };
        let path = match part {
            Part::Passing => format!("M{lane} 0V{ROW_HEIGHT}"),
            Part::FromChild => format!("M{lane} 0Q{lane} {middle} {bend} {middle}H{node}"),
            Part::ToParent | Part::ToMerged => {
                format!("M{node} {middle}H{bend}Q{lane} {middle} {lane} {ROW_HEIGHT}")
            }
        };
        match paths.iter_mut().find(|known| (known.0, known.1) == (is_merged, color)) {
            Some(known) => known.2.push_str(&path),
            None => paths.push((is_merged, color, path)),
        }
    }
    let edges = paths.into_iter().map(|(is_merged, color, path)| {
        view! { <path class=format!("edge lane-{color}{}", if is_merged { " merge-edge" } else { "" }) d=path /> }
    });
    let (width, kind) = (x(lanes - 1) + MARGIN, if is_merge { "node merge" } else { "node" });
    view! {
        <svg class=class width=format!("{}.{}em", width / 10, width % 10) height=ROW_HEIGHT viewBox=format!("0 0 {width} {ROW_HEIGHT}") preserveAspectRatio="none" aria-hidden="true">
            {edges.collect_view()}
            <path class=format!("{kind} lane-{}", row.color) d=format!("M{node} {middle}h0") />
            {is_merge.then(|| view! { <path class="node hole" d=format!("M{node} {middle}h0") /> })}
        </svg>
    }
    .into_any()
}
