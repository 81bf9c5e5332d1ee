use morag_model::ConflictKind::*;
use morag_model::{CommitId, Origin};
use morag_store::{Edit, StoreError};

use crate::lake::*;

on_both_databases!(
    branches_of_an_empty_main_merge,
    a_conflicting_merge_leaves_main_untouched,
    a_second_merge_carries_only_what_is_new,
    the_same_change_on_both_sides_is_recorded_as_merged,
    a_namespace_created_on_both_sides_is_one_namespace,
    a_dropped_namespace_conflicts_with_a_table_added_to_it,
    a_drop_or_a_rename_is_never_lost_to_a_rename,
    criss_cross_merges_use_both_bases,
    reverting_a_merge_keeps_later_work_and_its_namespace,
    reverting_a_key_that_changed_since_conflicts,
    a_rollback_is_a_new_commit,
    only_the_branchs_own_history_can_be_undone,
);

async fn branches_of_an_empty_main_merge(lake: Lake) {
    lake.fork("main", "dev").await;
    let source = lake.put("dev", "a", table("a", 1)).await;
    let target = lake.put("main", "b", table("b", 1)).await;

    let merge = lake.merge("dev", "main").await.unwrap().commit.unwrap();

    assert_eq!((merge.parent, merge.merged), (target, Some(source)));
    assert_eq!(lake.keys("main").await, ["a", "b"]);
}

async fn a_conflicting_merge_leaves_main_untouched(lake: Lake) {
    lake.set("main", vec![("changed", Some(table("c", 1))), ("dropped", Some(table("d", 1)))])
        .await;
    lake.fork("main", "dev").await;
    let ours = vec![
        ("added", Some(table("x", 1))),
        ("changed", Some(table("c", 2))),
        ("dropped", Some(table("d", 2))),
    ];
    let head = lake.set("main", ours).await;
    let theirs =
        vec![("added", Some(table("y", 1))), ("changed", Some(table("c", 3))), ("dropped", None)];
    lake.set("dev", theirs).await;
    lake.put("dev", "harmless", table("h", 1)).await;

    let outcome = lake.merge("dev", "main").await;

    assert_conflicts(
        outcome,
        &[("added", BothAdded), ("changed", BothChanged), ("dropped", RemovedAndChanged)],
    );
    assert_eq!(lake.head("main").await, head);
}

async fn a_second_merge_carries_only_what_is_new(lake: Lake) {
    lake.fork("main", "dev").await;
    for version in 1..=2 {
        lake.put("dev", "t", table("t", version)).await;
        lake.merge("dev", "main").await.unwrap();
        assert_eq!(lake.get("main", "t").await, Some(table("t", version)));
    }
    assert_eq!(lake.merge("dev", "main").await.unwrap().commit, None);
}

async fn the_same_change_on_both_sides_is_recorded_as_merged(lake: Lake) {
    lake.fork("main", "dev").await;
    let original = lake.put("dev", "t", table("t", 1)).await;
    let picked = lake.edit("main", Edit::CherryPick(original)).await.unwrap().commit.unwrap();
    assert_eq!(picked.origin, Some(Origin::CherryPick(original)));
    assert_eq!(lake.merge("dev", "main").await.unwrap().changes, []);

    lake.put("dev", "t", table("t", 2)).await;
    lake.merge("dev", "main").await.unwrap();

    assert_eq!(lake.get("main", "t").await, Some(table("t", 2)));
}

async fn a_namespace_created_on_both_sides_is_one_namespace(lake: Lake) {
    lake.fork("main", "dev").await;
    lake.set(
        "main",
        vec![("n", Some(namespace(&[("owner", "ann")]))), ("n.a", Some(table("a", 1)))],
    )
    .await;
    lake.set(
        "dev",
        vec![("n", Some(namespace(&[("tier", "gold")]))), ("n.b", Some(table("b", 1)))],
    )
    .await;

    lake.merge("dev", "main").await.unwrap();

    assert_eq!(lake.keys("main").await, ["n", "n.a", "n.b"]);
    let both = namespace(&[("owner", "ann"), ("tier", "gold")]);
    assert_eq!(lake.get("main", "n").await.unwrap().payload, both.payload);

    lake.put("dev", "n", namespace(&[("owner", "bob"), ("tier", "gold")])).await;
    assert_conflicts(lake.merge("dev", "main").await, &[("n", BothChanged)]);
}

async fn a_dropped_namespace_conflicts_with_a_table_added_to_it(lake: Lake) {
    lake.put("main", "n", namespace(&[])).await;
    lake.fork("main", "dev").await;
    lake.remove("dev", "n").await;
    lake.put("main", "n.t", table("t", 1)).await;

    assert_conflicts(lake.merge("dev", "main").await, &[("n", NamespaceNotEmpty)]);
    assert_conflicts(lake.merge("main", "dev").await, &[("n", NamespaceAbsent)]);
}

async fn a_drop_or_a_rename_is_never_lost_to_a_rename(lake: Lake) {
    lake.put("main", "a", table("t", 1)).await;
    for branch in ["dropped", "elsewhere", "alike"] {
        lake.fork("main", branch).await;
    }
    lake.rename("main", "a", "b").await;
    lake.remove("dropped", "a").await;
    lake.rename("elsewhere", "a", "c").await;
    lake.rename("alike", "a", "b").await;

    for (source, target) in [("dropped", "main"), ("main", "dropped"), ("elsewhere", "main")] {
        assert_conflicts(lake.merge(source, target).await, &[("a", MovedApart)]);
    }
    lake.merge("alike", "main").await.unwrap();
    assert_eq!(lake.keys("main").await, ["b"]);
}

/// Either base alone would see one of the two returns to version 1 as no
/// change, and silently keep version 2.
async fn criss_cross_merges_use_both_bases(lake: Lake) {
    lake.set("main", vec![("a", Some(table("a", 1))), ("b", Some(table("b", 1)))]).await;
    lake.fork("main", "dev").await;
    let ours = lake.put("main", "a", table("a", 2)).await;
    let theirs = lake.put("dev", "b", table("b", 2)).await;
    lake.edit("main", Edit::Merge(theirs)).await.unwrap();
    lake.edit("dev", Edit::Merge(ours)).await.unwrap();
    let source =
        lake.set("dev", vec![("a", Some(table("a", 1))), ("b", Some(table("b", 1)))]).await;
    let divergence = lake.repo.history().divergence(&[source], &[lake.head("main").await]).await;
    assert_eq!(divergence.unwrap().bases.len(), 2);

    lake.merge("dev", "main").await.unwrap();

    assert_eq!(lake.get("main", "a").await, Some(table("a", 1)));
    assert_eq!(lake.get("main", "b").await, Some(table("b", 1)));
}

async fn reverting_a_merge_keeps_later_work_and_its_namespace(lake: Lake) {
    lake.fork("main", "dev").await;
    let namespaces = ["n", "n.m", "unused"].map(|at| (at, Some(namespace(&[]))));
    lake.set("dev", namespaces.to_vec()).await;
    lake.put("dev", "n.m.merged", table("a", 1)).await;
    let merge = lake.merge("dev", "main").await.unwrap().commit.unwrap().id;
    lake.put("main", "n.m.later", table("b", 1)).await;

    let revert = lake.edit("main", Edit::Revert(merge)).await.unwrap().commit.unwrap();

    assert_eq!(revert.origin, Some(Origin::Revert(merge)));
    assert_eq!(lake.keys("main").await, ["n", "n.m", "n.m.later"]);
    assert_eq!(lake.edit("main", Edit::Revert(merge)).await.unwrap().commit, None);
}

async fn reverting_a_key_that_changed_since_conflicts(lake: Lake) {
    lake.put("main", "t", table("t", 1)).await;
    let second = lake.put("main", "t", table("t", 2)).await;
    lake.put("main", "t", table("t", 3)).await;

    assert_conflicts(lake.edit("main", Edit::Revert(second)).await, &[("t", BothChanged)]);
}

async fn a_rollback_is_a_new_commit(lake: Lake) {
    let good = lake.put("main", "a", table("a", 1)).await;
    let bad = lake.set("main", vec![("a", None), ("b", Some(table("b", 1)))]).await;

    let rollback =
        lake.edit("main", Edit::Rollback(good, Vec::new())).await.unwrap().commit.unwrap();

    assert_eq!((rollback.parent, rollback.origin), (bad, Some(Origin::Rollback(good))));
    assert_eq!(lake.keys("main").await, ["a"]);
}

async fn only_the_branchs_own_history_can_be_undone(lake: Lake) {
    lake.fork("main", "dev").await;
    let foreign = lake.put("dev", "t", table("t", 1)).await;

    assert!(matches!(
        lake.edit("main", Edit::Revert(foreign)).await,
        Err(StoreError::NotInHistory(_))
    ));
    assert_eq!(lake.head("main").await, CommitId::EMPTY);

    lake.merge("dev", "main").await.unwrap();
    assert!(matches!(
        lake.edit("main", Edit::Rollback(foreign, Vec::new())).await,
        Err(StoreError::NeverTheHead(_))
    ));
    lake.edit("main", Edit::Revert(foreign)).await.unwrap();
}
