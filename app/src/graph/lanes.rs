//! Assigns commits to lanes. Each row is complete in itself, so it can be drawn alone.

use morag_model::{CommitId, Graph, RefKind, RefName, Revision};

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub lane: usize,
    pub color: usize,
    /// A branch that has this commit among its first parents.
    pub branch: Option<RefName>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub part: Part,
    /// Where it touches the top or the bottom of the row.
    pub lane: usize,
    pub color: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Passing,
    FromChild,
    ToParent,
    ToMerged,
}

/// A line that is on its way down to a commit.
struct Line {
    to: CommitId,
    color: usize,
    branch: Option<RefName>,
}

impl Row {
    pub fn width(&self) -> usize {
        self.edges.iter().map(|edge| edge.lane).fold(self.lane, usize::max) + 1
    }
}

pub fn lay_out(graph: &Graph, trunk: &Revision) -> Vec<Row> {
    let trunk_head = match trunk.as_head() {
        Some(name) => graph.refs.iter().find(|found| found.name == *name).map(|found| found.head),
        None => graph.commits.first().map(|commit| commit.id),
    };
    // Lane 0 and colour 0 are kept for the trunk, even above its head.
    let first_shared = usize::from(trunk_head.is_some());
    let mut lines: Vec<Option<Line>> = vec![None];
    let mut colors = (1..).filter(|color| color % super::COLORS != 0);
    let free_lane = |lines: &mut Vec<Option<Line>>, except: Option<usize>| {
        let free =
            (first_shared..lines.len()).find(|&lane| lines[lane].is_none() && Some(lane) != except);
        free.unwrap_or_else(|| {
            lines.push(None);
            lines.len() - 1
        })
    };

    let mut rows = Vec::new();
    for commit in &graph.commits {
        let (mut edges, mut arrived) = (Vec::new(), Vec::new());
        for (lane, slot) in lines.iter_mut().enumerate() {
            let Some(color) = slot.as_ref().map(|line| line.color) else { continue };
            let ended = slot.take_if(|line| line.to == commit.id);
            edges.push(Edge {
                part: if ended.is_some() { Part::FromChild } else { Part::Passing },
                lane,
                color,
            });
            arrived.extend(ended.map(|line| (lane, line)));
        }

        let here = graph
            .refs
            .iter()
            .find(|found| found.head == commit.id && found.kind == RefKind::Branch);
        let here = here.map(|found| found.name.clone());
        let (lane, color, branch) = match arrived.into_iter().next() {
            _ if Some(commit.id) == trunk_head => (0, 0, trunk.at(commit.id).ref_name().cloned()),
            Some((lane, line)) => (lane, line.color, line.branch.or(here)),
            None => (free_lane(&mut lines, None), colors.next().unwrap_or_default(), here),
        };

        if !commit.parent.is_empty() {
            lines[lane] = Some(Line { to: commit.parent, color, branch: branch.clone() });
            edges.push(Edge { part: Part::ToParent, lane, color });
        }
        if let Some(merged) = commit.merged {
            let mut others = lines.iter().enumerate().filter(|(other, _)| *other != lane);
            let joined = others.find_map(|(lane, line)| {
                Some((lane, line.as_ref().filter(|line| line.to == merged)?.color))
            });
            let (lane, color) = joined.unwrap_or_else(|| {
                let (lane, color) =
                    (free_lane(&mut lines, Some(lane)), colors.next().unwrap_or_default());
                lines[lane] = Some(Line { to: merged, color, branch: None });
                (lane, color)
            });
            edges.push(Edge { part: Part::ToMerged, lane, color });
        }
        rows.push(Row { lane, color, branch, edges });
    }
    rows
}

#[cfg(test)]
mod tests {
    use morag_model::{Commit, Reference};

    use super::*;

    /// Commits are `(id, parent, merged)`, newest first, and 0 is none. Each row
    /// is drawn with `*` for the commit, `|` passing, `/` arriving and `\` merging.
    fn draw(commits: &[(u8, u8, u8)], branches: &[(&str, u8)]) -> Vec<String> {
        let id = |number: u8| if number == 0 { CommitId::EMPTY } else { CommitId([number; 32]) };
        let commit = |&(number, parent, merged): &(u8, u8, u8)| Commit {
            id: id(number),
            parent: id(parent),
            merged: (merged != 0).then(|| id(merged)),
            time: Default::default(),
            meta: Default::default(),
            origin: None,
            changes: Default::default(),
        };
        let branch = |&(name, head): &(&str, u8)| Reference {
            is_protected: false,
            name: name.parse().unwrap(),
            kind: RefKind::Branch,
            head: id(head),
            updated_at: Default::default(),
        };
        let graph = Graph {
            commits: commits.iter().map(commit).collect(),
            refs: branches.iter().map(branch).collect(),
            has_more: false,
        };
        let line = |row: Row| {
            let mut cells = vec![' '; row.width()];
            for edge in &row.edges {
                cells[edge.lane] = ['|', '/', '*', '\\'][edge.part as usize];
            }
            cells[row.lane] = '*';
            format!(
                "{} {}",
                String::from_iter(cells),
                row.branch.map_or("-".into(), |name| name.to_string())
            )
        };
        lay_out(&graph, &RefName::main().into()).into_iter().map(line).collect()
    }

    #[test]
    fn main_keeps_the_left_lane_under_a_newer_branch() {
        let drawn = draw(&[(3, 1, 0), (2, 1, 0), (1, 0, 0)], &[("dev", 3), ("main", 2)]);
        assert_eq!(drawn, [" * dev", "*| main", "*/ main"]);
    }

    #[test]
    fn a_merged_and_deleted_branch_leaves_and_rejoins() {
        let drawn = draw(&[(4, 2, 3), (3, 1, 0), (2, 1, 0), (1, 0, 0)], &[("main", 4)]);
        assert_eq!(drawn, ["*\\ main", "|* -", "*| main", "*/ main"]);
    }

    #[test]
    fn a_merge_joins_the_line_of_a_branch_that_went_on() {
        let drawn = draw(&[(4, 2, 0), (3, 0, 2), (2, 1, 0), (1, 0, 0)], &[("dev", 4), ("main", 3)]);
        assert_eq!(drawn, [" * dev", "*\\ main", " * dev", " * dev"]);
    }
}
