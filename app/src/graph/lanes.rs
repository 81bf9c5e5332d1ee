//! Assigns commits to lanes. Each row is complete in itself, so it can be drawn alone.

use morag_model::{Commit, CommitId, RefKind, RefName, Reference};

/// Lines beyond the last lane are drawn on top of each other in it.
const MAX_LANES: usize = 48;
const COLORS: usize = 8;

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Row {
    pub lane: usize,
    pub color: usize,
    /// A branch that has this commit among its first parents.
    pub branch: Option<RefName>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Edge {
    pub part: Part,
    /// Where it touches the top or the bottom of the row.
    pub lane: usize,
    pub color: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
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

/// The lines that are open below the rows so far. It lasts from one page to the next.
pub struct Layout {
    lines: Vec<Option<Line>>,
    /// Lane 0 and colour 0 are kept for the trunk, even above its head.
    trunk_head: Option<CommitId>,
    trunk_name: Option<RefName>,
}

impl Layout {
    pub fn new(trunk_head: Option<CommitId>, trunk_name: Option<RefName>) -> Self {
        Self { lines: vec![None], trunk_head, trunk_name }
    }

    /// `refs` are those at the commit, which must come after its children.
    pub fn place(&mut self, commit: &Commit, refs: &[Reference]) -> Row {
        let (mut edges, mut arrived) = (Vec::<Edge>::new(), None);
        let mut draw = |part, lane: usize, color| {
            let lane = lane.min(MAX_LANES - 1);
            if !(lane == MAX_LANES - 1
                && edges.iter().rev().take(2).any(|edge| (edge.lane, edge.part) == (lane, part)))
            {
                edges.push(Edge { part, lane, color });
            }
        };
        for (lane, slot) in self.lines.iter_mut().enumerate() {
            let Some(color) = slot.as_ref().map(|line| line.color) else { continue };
            let ended = slot.take_if(|line| line.to == commit.id);
            draw(if ended.is_some() { Part::FromChild } else { Part::Passing }, lane, color);
            arrived = arrived.or(ended.map(|line| (lane, line)));
        }

        let here =
            refs.iter().find(|found| found.kind == RefKind::Branch).map(|found| found.name.clone());
        let (lane, color, branch) = match arrived {
            _ if Some(commit.id) == self.trunk_head => (0, 0, self.trunk_name.clone()),
            Some((lane, line)) => (lane, line.color, line.branch.or(here)),
            None => (
                self.free_lane(None),
                color_of(here.as_ref().map(RefName::as_str), commit.id),
                here,
            ),
        };
        if !commit.parent.is_empty() {
            self.lines[lane] = Some(Line { to: commit.parent, color, branch: branch.clone() });
            draw(Part::ToParent, lane, color);
        }
        if let Some(merged) = commit.merged {
            let mut others = self.lines.iter().enumerate().filter(|(other, _)| *other != lane);
            let joined = others.find_map(|(lane, line)| {
                Some((lane, line.as_ref().filter(|line| line.to == merged)?.color))
            });
            let (lane, color) = joined.unwrap_or_else(|| {
                // The usual message names the branch, which so keeps its colour after it is deleted.
                let name =
                    commit.subject().strip_prefix("Merge ").and_then(|rest| rest.split(' ').next());
                let (lane, color) = (self.free_lane(Some(lane)), color_of(name, merged));
                self.lines[lane] = Some(Line { to: merged, color, branch: None });
                (lane, color)
            });
            draw(Part::ToMerged, lane, color);
        }
        Row { lane: lane.min(MAX_LANES - 1), color, branch, edges }
    }

    fn free_lane(&mut self, except: Option<usize>) -> usize {
        let mut shared = usize::from(self.trunk_head.is_some())..self.lines.len();
        shared.find(|&lane| self.lines[lane].is_none() && Some(lane) != except).unwrap_or_else(
            || {
                self.lines.push(None);
                self.lines.len() - 1
            },
        )
    }
}

/// The same on every page and after any commit. Names that differ in their last digit differ in colour.
fn color_of(branch: Option<&str>, commit: CommitId) -> usize {
    let bytes = branch.map_or(&commit.0[..], str::as_bytes);
    1 + bytes.iter().fold(0, |sum, &byte| (sum * 31 + usize::from(byte)) % (COLORS - 1))
}

#[cfg(test)]
mod tests {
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
        let refs: Vec<_> = branches.iter().map(branch).collect();
        let main = refs.iter().find(|found| found.name == RefName::main()).map(|found| found.head);
        let mut layout = Layout::new(main, Some(RefName::main()));
        let mut place = |commit: Commit| {
            let here: Vec<_> =
                refs.iter().filter(|found| found.head == commit.id).cloned().collect();
            layout.place(&commit, &here)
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
        commits.iter().map(|one| line(place(commit(one)))).collect()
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

    #[test]
    fn a_hundred_open_branches_share_the_last_lane() {
        let commits: Vec<_> =
            (2..102).rev().map(|number| (number, 1, 0)).chain([(1, 0, 0)]).collect();
        let drawn = draw(&commits, &[("main", 1)]);
        assert_eq!(drawn[100], format!("*{} main", "/".repeat(MAX_LANES - 1)));
    }
}
