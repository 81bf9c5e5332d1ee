use morag_model::RefKind::{Branch, Tag};
use morag_model::{CommitId, RefAction};
use morag_store::StoreError;

use crate::lake::*;

on_both_databases!(
    branches_and_tags_share_one_name_space,
    refs_are_listed_in_byte_order,
    a_reset_or_delete_needs_the_head_that_was_seen,
    the_reflog_can_bring_back_a_deleted_branch,
);

async fn branches_and_tags_share_one_name_space(lake: Lake) {
    let create =
        async |text, kind, head| lake.repo.create_ref(&name(text), kind, head, "test").await;
    create("v1", Tag, CommitId::EMPTY).await.unwrap();

    assert!(matches!(create("v1", Branch, CommitId::EMPTY).await, Err(StoreError::RefExists(_))));
    assert!(matches!(create("v2", Tag, CommitId([7; 32])).await, Err(StoreError::NoSuchCommit(_))));
    assert!(matches!(lake.commit("v1", vec![]).await, Err(StoreError::WrongRefKind { .. })));
    assert!(matches!(lake.commit("v2", vec![]).await, Err(StoreError::NoSuchRef(_))));
    let deleted = lake.repo.delete_ref(&name("v1"), Branch, None, "test").await;
    assert!(matches!(deleted, Err(StoreError::WrongRefKind { .. })));
}

async fn refs_are_listed_in_byte_order(lake: Lake) {
    for branch in ["a_b", "a/b", "Z", "a-b"] {
        lake.fork("main", branch).await;
    }
    let page = async |after: Option<&str>, limit| {
        let refs = lake.repo.refs(after.map(name).as_ref(), limit).await.unwrap();
        refs.iter().map(|found| found.name.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(page(None, 3).await, ["Z", "a-b", "a/b"]);
    assert_eq!(page(Some("a/b"), usize::MAX).await, ["a_b", "main"]);
}

async fn a_reset_or_delete_needs_the_head_that_was_seen(lake: Lake) {
    lake.fork("main", "dev").await;
    let seen = lake.put("dev", "t", table("t", 1)).await;
    let newer = lake.put("dev", "t", table("t", 2)).await;
    let dev = name("dev");

    let reset = lake.repo.reset_ref(&dev, Branch, seen, CommitId::EMPTY, "test").await;
    assert!(matches!(reset, Err(StoreError::RefMoved { actual, .. }) if actual == newer));
    let deleted = lake.repo.delete_ref(&dev, Branch, Some(seen), "test").await;
    assert!(matches!(deleted, Err(StoreError::RefMoved { .. })));
    let deleted = lake.repo.delete_ref(&name("main"), Branch, None, "test").await;
    assert!(matches!(deleted, Err(StoreError::DefaultBranch(_))));

    lake.repo.reset_ref(&dev, Branch, newer, seen, "test").await.unwrap();
    assert_eq!(lake.get("dev", "t").await, Some(table("t", 1)));
}

async fn the_reflog_can_bring_back_a_deleted_branch(lake: Lake) {
    lake.fork("main", "dev").await;
    let head = lake.put("dev", "t", table("t", 1)).await;
    let dev = name("dev");
    lake.repo.delete_ref(&dev, Branch, None, "cleaner").await.unwrap();

    let reflog = lake.repo.reflog(&dev, None, 10).await.unwrap();

    let seen: Vec<_> =
        reflog.iter().map(|e| (e.action, e.old_head, e.new_head, &*e.actor)).collect();
    let empty = Some(CommitId::EMPTY);
    let expected = [
        (RefAction::Delete, Some(head), None, "cleaner"),
        (RefAction::Commit, empty, Some(head), "test"),
        (RefAction::Create, None, empty, "test"),
    ];
    assert_eq!(seen, expected);
    assert_eq!(lake.repo.reflog(&dev, Some(reflog[0].sequence), 1).await.unwrap(), reflog[1..2]);
    assert_eq!(lake.repo.refs_once_at(head).await.unwrap(), [name("dev")]);

    lake.repo.create_ref(&dev, Branch, reflog[0].old_head.unwrap(), "test").await.unwrap();
    assert_eq!(lake.keys("dev").await, ["t"]);
}
