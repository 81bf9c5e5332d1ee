//! Seeded random histories, played on the store and on the naive model.

use std::cell::Cell;
use std::collections::BTreeSet;

use morag_model::{CommitId, Distance, Key, Timestamp};
use morag_store::{Edit, StoreError};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::lake::*;
use crate::naive::{self, NaiveHistory, State};

on_both_databases!(the_store_agrees_with_a_naive_model);

const BRANCHES: [&str; 4] = ["main", "b1", "b2", "b3"];
const KEYS: usize = 16;

#[derive(Clone, Debug)]
enum Action {
    Put(usize),
    Drop(usize),
    Rename(usize, usize),
    /// From a branch's head, or a little before it, which makes criss-crosses.
    Merge {
        source: usize,
        back: usize,
    },
    CherryPick(Index),
    Revert(Index),
    Rollback(Index),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        7 => (0..KEYS).prop_map(Action::Put),
        1 => (0..KEYS).prop_map(Action::Drop),
        1 => (0..KEYS, 0..KEYS).prop_map(|(from, to)| Action::Rename(from, to)),
        10 => (0..BRANCHES.len(), 0..3usize).prop_map(|(source, back)| Action::Merge { source, back }),
        1 => any::<Index>().prop_map(Action::CherryPick),
        2 => any::<Index>().prop_map(Action::Revert),
        1 => any::<Index>().prop_map(Action::Rollback),
    ]
}

/// How often the hard cases came up, to show that the generator reaches them.
#[derive(Debug, Default)]
struct Coverage {
    criss_cross_merges: Cell<u32>,
    merges_without_a_base: Cell<u32>,
    conflicts: Cell<u32>,
    reverts: Cell<u32>,
}

struct Game<'a> {
    lake: Lake,
    model: NaiveHistory,
    heads: [CommitId; BRANCHES.len()],
    commits: Vec<CommitId>,
    coverage: &'a Coverage,
}

fn count(counter: &Cell<u32>, happened: bool) {
    counter.set(counter.get() + u32::from(happened));
}

impl Game<'_> {
    /// The edit, and what the model says that it leads to.
    fn expect(&self, head: CommitId, action: Action) -> (Edit, Result<State, Vec<Key>>) {
        let model = &self.model;
        let ours = model.state(head);
        let table_key = |number: usize| key(&format!("t{number}"));
        let commit = |edit: &dyn Fn(&mut State)| {
            let mut state = ours.clone();
            edit(&mut state);
            (Edit::Commit(naive::diff(ours, &state)), Ok(state))
        };
        let replay = |from, to| {
            naive::three_way(
                &[naive::as_base, naive::by_id].map(|view| view(model.state(from))),
                ours,
                model.state(to),
            )
        };
        let own_history =
            self.commits.iter().filter(|id| id.is_empty() || model.ancestors(&[head]).contains(id));
        let own_history: Vec<_> = own_history.copied().collect();

        match action {
            Action::Put(number) => commit(&|state| {
                let version = self.commits.len() as u32;
                let id = state
                    .get(&table_key(number))
                    .map_or(format!("id{version}"), |old| old.id.to_string());
                state.insert(table_key(number), table(&id, version));
            }),
            Action::Drop(number) => commit(&|state| drop(state.remove(&table_key(number)))),
            Action::Rename(from, to) => commit(&|state| {
                let moved = state.remove(&table_key(from));
                state.extend(moved.map(|table| (table_key(to), table)));
            }),
            Action::Merge { source, back } => {
                let line = model.first_parents(self.heads[source]);
                let source = line[back.min(line.len() - 1)];
                let base = [naive::as_base, naive::by_id]
                    .map(|view| model.base_state(&[source], &[head], view));
                (Edit::Merge(source), naive::three_way(&base, ours, model.state(source)))
            }
            Action::CherryPick(index) => {
                let picked = *index.get(&self.commits);
                (Edit::CherryPick(picked), replay(model.parent(picked), picked))
            }
            Action::Revert(index) => {
                let undone = *index.get(&own_history);
                (Edit::Revert(undone), replay(undone, model.parent(undone)))
            }
            Action::Rollback(index) => {
                let target = *index.get(&model.first_parents(head));
                (Edit::Rollback(target, Vec::new()), Ok(model.state(target).clone()))
            }
        }
    }

    async fn play(&mut self, branch: usize, action: Action) {
        let head = self.heads[branch];
        let (edit, expected) = self.expect(head, action);

        match (self.lake.edit(BRANCHES[branch], edit.clone()).await, expected) {
            (Ok(written), Ok(state)) => {
                assert_eq!(written.changes, naive::diff(self.model.state(head), &state));
                let (needs_commit, merged) = match edit {
                    Edit::Commit(_) => (true, None),
                    Edit::Merge(source) => {
                        let is_new = !self
                            .model
                            .ancestors(&[source])
                            .is_subset(&self.model.ancestors(&[head]));
                        let bases = self.model.merge_bases(&[source], &[head]).len();
                        count(&self.coverage.criss_cross_merges, bases > 1);
                        count(&self.coverage.merges_without_a_base, is_new && bases == 0);
                        (is_new, Some(source))
                    }
                    _ => (!written.changes.is_empty(), None),
                };
                assert_eq!(written.commit.is_some(), needs_commit);
                if let Some(commit) = written.commit {
                    assert_eq!((commit.parent, commit.merged), (head, merged));
                    count(&self.coverage.reverts, matches!(edit, Edit::Revert(_)));
                    self.model.add(commit.id, head, merged, state);
                    self.commits.push(commit.id);
                    self.heads[branch] = commit.id;
                }
            }
            (Err(StoreError::Conflicts(conflicts)), Err(keys)) => {
                assert_eq!(
                    conflicts.into_iter().map(|conflict| conflict.key).collect::<Vec<_>>(),
                    keys
                );
                count(&self.coverage.conflicts, true);
            }
            (outcome, expected) => {
                panic!("{edit:?} gave {outcome:?}, but the model says {expected:?}")
            }
        }
        assert_eq!(self.lake.head(BRANCHES[branch]).await, self.heads[branch]);
    }

    /// Asks about pairs of commits, through a store that has cached nothing.
    async fn cross_examine(&self, pairs: Vec<(Index, Index)>) {
        let cold = self.lake.another_server().await;
        let (history, model) = (cold.repo.history(), &self.model);
        for (a, b) in pairs.iter().map(|(a, b)| (*a.get(&self.commits), *b.get(&self.commits))) {
            assert_eq!(
                history.diff(a, b).await.unwrap(),
                naive::diff(model.state(a), model.state(b))
            );

            let (left, right) = (model.ancestors(&[a]), model.ancestors(&[b]));
            let distance = Distance {
                ahead: (&left - &right).len() as u64,
                behind: (&right - &left).len() as u64,
            };
            let found = history.divergence(&[a], &[b]).await.unwrap();
            assert_eq!(found.distance, distance);
            assert_eq!(BTreeSet::from_iter(found.bases), model.merge_bases(&[a], &[b]));
            assert_eq!(history.is_ancestor(a, b).await.unwrap(), left.is_subset(&right));

            let line = model.first_parents(b);
            assert_eq!(history.is_first_parent_ancestor(a, b).await.unwrap(), line.contains(&a));
            assert_eq!(history.back(b, line.len() as u64).await.unwrap(), None);
            for (steps, pair) in line.windows(2).enumerate() {
                assert_eq!(history.back(b, steps as u64 + 1).await.unwrap(), Some(pair[1]));
                let time = history.commit(pair[0]).await.unwrap().time;
                assert_eq!(history.as_of(b, time).await.unwrap(), pair[0]);
                assert_eq!(
                    history.as_of(b, Timestamp::from_micros(time.micros() - 1)).await.unwrap(),
                    pair[1]
                );
            }
        }

        let mut listed = BTreeSet::new();
        for commit in walk_in_pages(&history, &self.heads).await.iter().rev() {
            assert!(commit.parents().all(|parent| listed.contains(&parent)), "a parent came first");
            assert!(listed.insert(commit.id), "a commit came twice");
        }
        assert_eq!(listed, model.ancestors(&self.heads));
        cold.store.close().await;
    }
}

async fn the_store_agrees_with_a_naive_model(lake: Lake) {
    let coverage = Coverage::default();
    let games = Cell::new(0);
    let play = async |moves: Vec<(usize, Action)>, pairs| {
        count(&games, true);
        let lake = lake.another_repo(&format!("game{}", games.get())).await;
        for branch in &BRANCHES[1..] {
            lake.fork("main", branch).await;
        }
        let (heads, commits) = ([CommitId::EMPTY; BRANCHES.len()], vec![CommitId::EMPTY]);
        let mut game =
            Game { lake, model: NaiveHistory::new(), heads, commits, coverage: &coverage };
        for (branch, action) in moves {
            game.play(branch, action).await;
        }
        game.cross_examine(pairs).await;
    };

    let moves = prop::collection::vec((0..BRANCHES.len(), action()), 1..90);
    let pairs = prop::collection::vec(any::<(Index, Index)>(), 30);
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 300,
        ..ProptestConfig::with_cases(50)
    };
    let runtime = tokio::runtime::Handle::current();
    let outcome = tokio::task::block_in_place(|| {
        TestRunner::new(config).run(&(moves, pairs), |(moves, pairs)| {
            runtime.block_on(play(moves, pairs));
            Ok(())
        })
    });

    outcome.unwrap();
    let Coverage { criss_cross_merges, merges_without_a_base, conflicts, reverts } = &coverage;
    let all = [criss_cross_merges, merges_without_a_base, conflicts, reverts];
    assert!(all.iter().all(|times| times.get() >= 10), "{coverage:?}");
}

/// Starts anew after every third commit, and must meet what one unbroken walk does.
async fn walk_in_pages(
    history: &morag_store::History,
    heads: &[CommitId],
) -> Vec<morag_model::Commit> {
    let (mut whole, mut paged) =
        (history.walk(heads, None).await.unwrap(), history.walk(heads, None).await.unwrap());
    let mut commits = Vec::new();
    while let Some(commit) = whole.next_commit().await.unwrap() {
        if commits.len() % 3 == 2 {
            let start = paged.upcoming().unwrap();
            let lines: Vec<_> = paged.merged_lines().chain([start.1]).collect();
            paged = history.walk(heads, Some(start)).await.unwrap();
            paged.add(&lines).await.unwrap();
        }
        assert_eq!(paged.next_commit().await.unwrap().as_ref(), Some(&commit));
        commits.push(commit);
    }
    assert_eq!(paged.upcoming(), None);
    commits
}
