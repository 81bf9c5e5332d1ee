use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;
use crate::Repo;

type Map = BTreeMap<Vec<u8>, Vec<u8>>;

fn key(number: u32) -> Vec<u8> {
    format!("key-{number:06}").into_bytes()
}

fn put_all(map: &Map) -> Edits {
    map.iter().map(|(key, value)| (key.clone(), Some(value.clone()))).collect()
}

/// Runs of neighbouring keys, so that whole nodes come and go.
fn edits() -> impl Strategy<Value = Edits> {
    let run = (0..600u32, prop_oneof![1..3u32, 1..300u32], prop::option::weighted(0.6, 0..3u8));
    prop::collection::vec(run, 1..4).prop_map(|runs| {
        let edit = |(start, len, value): (u32, u32, Option<u8>)| {
            (start..start + len).map(move |number| (key(number), value.map(|byte| vec![byte])))
        };
        runs.into_iter().flat_map(edit).collect()
    })
}

async fn check_against_a_plain_map(
    repo: &Repo,
    rounds: Vec<Edits>,
    from: u32,
    len: u32,
    limit: usize,
) {
    let mut history = repo.history();
    let (mut root, mut map) = (None, Map::new());
    for edits in rounds {
        let (old_root, old_map) = (root, map.clone());
        for (key, value) in edits.clone() {
            match value {
                Some(value) => map.insert(key, value),
                None => map.remove(&key),
            };
        }
        root = update(&mut history, root, edits).await.unwrap();

        let built_at_once = update(&mut repo.history(), None, put_all(&map)).await.unwrap();
        assert_eq!(root, built_at_once, "the root must not depend on the order of edits");

        let keys: Vec<_> = (0..900).rev().step_by(7).map(key).collect();
        let values = get_many(&history, root, &keys).await.unwrap();
        let expected: Vec<_> =
            keys.iter().map(|key| map.get(key).map(|v| Bytes::from(&**v))).collect();
        assert_eq!(values, expected);

        let (start, end) = (key(from), key(from + len));
        let slots = scan(&history, root, &start, &end, limit).await.unwrap();
        let scanned: Vec<_> = slots.iter().map(|slot| (&*slot.key, &*slot.value)).collect();
        let expected: Vec<_> =
            map.range(start..end).take(limit).map(|(k, v)| (&**k, &**v)).collect();
        assert_eq!(scanned, expected);

        let both =
            |key: &Vec<u8>| [&old_map, &map].map(|map| map.get(key).map(|v| Bytes::from(&**v)));
        let expected: BTreeMap<Bytes, _> = (old_map.keys().chain(map.keys()))
            .filter(|key| old_map.get(*key) != map.get(*key))
            .map(|key| (key.as_slice().into(), both(key)))
            .collect();
        assert_eq!(diff(&history, old_root, root).await.unwrap(), expected);
    }
}

#[test]
fn behaves_like_a_plain_ordered_map() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (repo, _dir) = runtime.block_on(Repo::for_a_test());
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(150) };
    let cases = (prop::collection::vec(edits(), 1..8), 0..800u32, 0..400u32, 1..200usize);
    let outcome = TestRunner::new(config).run(&cases, |(rounds, from, len, limit)| {
        runtime.block_on(check_against_a_plain_map(&repo, rounds, from, len, limit));
        Ok(())
    });
    outcome.unwrap();
}

#[tokio::test]
async fn changing_one_value_rewrites_one_node_of_each_level() {
    let (repo, _dir) = Repo::for_a_test().await;
    let mut history = repo.history();
    let map: Map = (0..20_000).map(|number| (key(number), vec![0])).collect();
    let root = update(&mut history, None, put_all(&map)).await.unwrap();
    let levels = usize::from(history.node(root.unwrap()).await.unwrap().level) + 1;
    assert!((4..=7).contains(&levels), "{levels} levels");

    for number in [0, 9_999, 19_999] {
        let before = history.staged_count();
        update(&mut history, root, [(key(number), Some(vec![1]))].into()).await.unwrap();
        assert_eq!(history.staged_count() - before, levels);
    }
}
