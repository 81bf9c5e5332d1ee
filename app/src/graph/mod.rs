//! The commit graph: `lanes` decides where things go, and this file draws them.

mod lanes;

use leptos::prelude::*;
use morag_model::{ChangeCounts, Commit, Graph, Reference, Revision};

use crate::components::{Hash, RefLabel, Time};
use crate::links;
use lanes::{Edge, Part, Row};

/// Must equal `--graph-row` in the style sheet, or the lines would not meet.
const ROW_HEIGHT: usize = 40;
const LANE_WIDTH: usize = 16;
const COLORS: usize = 8;

/// `trunk` is the revision whose first parents keep to the left-most lane.
#[component]
pub fn CommitGraph(graph: Graph, trunk: Revision) -> impl IntoView {
    let rows = lanes::lay_out(&graph, &trunk);
    let lanes = rows.iter().map(Row::width).max().unwrap_or(1);
    let items = graph.commits.iter().zip(rows).map(|(commit, row)| {
        let refs: Vec<_> =
            graph.refs.iter().filter(|found| found.head == commit.id).cloned().collect();
        let via = row.branch.clone().map(Revision::from);
        view! {
            <li>
                <Lanes row lanes is_merge=commit.merged.is_some() />
                <CommitLine commit=commit.clone() refs via />
            </li>
        }
    });
    view! { <ol class="panel commits graph" aria-label="Commits">{items.collect_view()}</ol> }
}

#[component]
pub fn CommitLine(commit: Commit, refs: Vec<Reference>, via: Option<Revision>) -> impl IntoView {
    let href =
        links::commit(&via.as_ref().map_or_else(|| commit.id.into(), |via| via.at(commit.id)));
    let labels =
        refs.into_iter().map(|found| view! { <RefLabel name=found.name kind=found.kind /> });
    let ChangeCounts { added, modified, removed } = commit.changes;
    let counts = [("added", '+', added), ("modified", '±', modified), ("removed", '−', removed)];
    let counts = counts.into_iter().filter(|(_, _, count)| *count > 0).map(|(kind, sign, count)| {
        view! { <span class=kind title=format!("{count} {kind}")>{format!("{sign}{count}")}</span> }
    });
    let subject = commit.subject().to_owned();
    view! {
        <div class="commit-line">
            <div class="summary">
                {labels.collect_view()}
                <a class="subject" href=href title=subject.clone()>{subject.clone()}</a>
            </div>
            <span class="counts">{counts.collect_view()}</span>
            <span class="committer">{commit.meta.committer}</span>
            <Time at=commit.time />
            <Hash id=commit.id via />
        </div>
    }
}

#[component]
fn Lanes(row: Row, lanes: usize, is_merge: bool) -> impl IntoView {
    let x = |lane: usize| lane * LANE_WIDTH + LANE_WIDTH / 2;
    let (node, middle) = (x(row.lane), ROW_HEIGHT / 2);
    let edges = row.edges.iter().map(|&Edge { part, lane, color }| {
        let lane = x(lane);
        let path = match part {
            Part::Passing => format!("M{lane} 0V{ROW_HEIGHT}"),
            Part::FromChild => format!("M{lane} 0Q{lane} {middle} {node} {middle}"),
            Part::ToParent | Part::ToMerged => {
                format!("M{node} {middle}Q{lane} {middle} {lane} {ROW_HEIGHT}")
            }
        };
        let kind = if part == Part::ToMerged { "edge merge-edge" } else { "edge" };
        view! { <path class=format!("{kind} lane-{}", color % COLORS) d=path /> }
    });
    let kind = if is_merge { "node merge" } else { "node" };
    view! {
        <svg width=lanes * LANE_WIDTH height=ROW_HEIGHT aria-hidden="true">
            {edges.collect_view()}
            <circle class=format!("{kind} lane-{}", row.color % COLORS) cx=node cy=middle r="4" />
        </svg>
    }
}
