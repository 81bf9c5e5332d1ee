use std::sync::Arc;

use morag_model::ConflictKind::*;
use morag_model::{CommitId, Key};
use morag_store::{Edit, StoreError, Write};

use crate::lake::*;

on_both_databases!(
    a_stale_write_names_what_changed_and_writes_nothing,
    a_value_that_changed_and_changed_back_is_no_conflict,
    keys_need_their_namespaces,
    a_table_cannot_have_two_names,
    a_key_may_appear_once_in_a_commit,
    the_guard_and_the_expected_head_can_refuse,
    children_are_listed_in_pages_without_their_descendants,
    a_prefix_finds_commits_only_in_their_own_repository,
);

async fn a_stale_write_names_what_changed_and_writes_nothing(lake: Lake) {
    let old = |id| Some(table(id, 1));
    let values = vec![
        ("a", old("a")),
        ("c", Some(namespace(&[]))),
        ("d", old("new")),
        ("e", Some(table("e", 2))),
    ];
    let head = lake.set("main", values).await;

    let stale = vec![
        change("a", None, old("x")),
        change("b", old("b"), None),
        change("c", old("c"), None),
        change("d", old("d"), None),
        change("e", old("e"), old("e")),
        change("fine", None, old("fine")),
    ];

    assert_conflicts(
        lake.commit("main", stale).await,
        &[
            ("a", KeyExists),
            ("b", KeyMissing),
            ("c", KindDiffers),
            ("d", IdDiffers),
            ("e", ValueDiffers),
        ],
    );
    assert_eq!(lake.head("main").await, head);
}

async fn a_value_that_changed_and_changed_back_is_no_conflict(lake: Lake) {
    for version in [1, 2, 1] {
        lake.put("main", "t", table("t", version)).await;
    }
    lake.commit("main", vec![change("t", Some(table("t", 1)), Some(table("t", 3)))]).await.unwrap();
    assert_eq!(lake.get("main", "t").await, Some(table("t", 3)));
}

async fn keys_need_their_namespaces(lake: Lake) {
    let create = |at| vec![change(at, None, Some(table("new", 1)))];
    assert_conflicts(
        lake.commit("main", create("a.b.t")).await,
        &[("a", NamespaceAbsent), ("a.b", NamespaceAbsent)],
    );

    lake.set("main", vec![("a", Some(namespace(&[]))), ("a.t", Some(table("t", 1)))]).await;
    assert_conflicts(lake.commit("main", create("a.t.x")).await, &[("a.t", NotANamespace)]);

    let drop_namespace = vec![change("a", lake.get("main", "a").await, None)];
    assert_conflicts(lake.commit("main", drop_namespace).await, &[("a", NamespaceNotEmpty)]);

    lake.set("main", vec![("a", None), ("a.t", None)]).await;
    assert_eq!(lake.keys("main").await, [""; 0]);
}

async fn a_table_cannot_have_two_names(lake: Lake) {
    lake.put("main", "a", table("t", 1)).await;
    let copy = vec![change("b", None, Some(table("t", 1)))];
    assert_conflicts(lake.commit("main", copy).await, &[("b", DuplicateId)]);

    let renamed = lake.rename("main", "a", "b").await;
    let history = lake.repo.history();
    let found = history.contents(renamed).await.unwrap().locate(&"t".parse().unwrap()).await;
    assert_eq!(found.unwrap(), [key("b")]);
}

async fn a_key_may_appear_once_in_a_commit(lake: Lake) {
    let twice =
        vec![change("a", None, Some(table("x", 1))), change("a", None, Some(table("y", 1)))];
    assert!(matches!(lake.commit("main", twice).await, Err(StoreError::RepeatedKey(_))));
}

async fn the_guard_and_the_expected_head_can_refuse(lake: Lake) {
    lake.fork("main", "dev").await;
    let source =
        lake.set("dev", vec![("open", Some(table("o", 1))), ("secret", Some(table("s", 1)))]).await;
    let merge = || write(Edit::Merge(source));

    let guarded = Write { guard: Arc::new(|change| change.key != key("secret")), ..merge() };
    let outcome = lake.repo.write(&name("main"), guarded).await;
    assert!(matches!(outcome, Err(StoreError::Refused(change)) if change.key == key("secret")));

    let outcome =
        lake.repo.write(&name("main"), Write { expected_head: Some(source), ..merge() }).await;
    assert!(matches!(outcome, Err(StoreError::RefMoved { .. })));
    assert_eq!(lake.head("main").await, CommitId::EMPTY);
}

async fn children_are_listed_in_pages_without_their_descendants(lake: Lake) {
    let namespaces =
        ["a", "a b", "a.inner", "ab", "é"].map(|at| change(at, None, Some(namespace(&[]))));
    let tables =
        (0..700).map(|n| format!("a.inner.t{n:03}")).chain(["a.x".into(), "a.`y.z`".into()]);
    let tables = tables.map(|at| change(&at, None, Some(table(&at, 1))));
    lake.commit("main", namespaces.into_iter().chain(tables).collect()).await.unwrap();

    let history = lake.another_server().await.repo.history();
    let contents = history.contents(lake.head("main").await).await.unwrap();
    let list = async |namespace: Option<&str>, after: Option<&str>, limit| {
        let (namespace, after) = (namespace.map(key), after.map(key));
        let entries = contents.children(namespace.as_ref(), after.as_ref(), limit).await.unwrap();
        entries.iter().map(|entry| Key::to_string(&entry.key)).collect::<Vec<_>>()
    };

    assert_eq!(list(None, None, 10).await, ["a", "a b", "ab", "é"]);
    assert_eq!(list(None, Some("a"), 2).await, ["a b", "ab"]);
    assert_eq!(list(Some("a"), None, 10).await, ["a.inner", "a.x", "a.`y.z`"]);
    assert_eq!(list(Some("a.inner"), None, usize::MAX).await.len(), 700);
    assert_eq!(list(Some("a.inner"), Some("a.inner.t698"), 10).await, ["a.inner.t699"]);
    assert_eq!(list(Some("ab"), None, 10).await, [""; 0]);
}

async fn a_prefix_finds_commits_only_in_their_own_repository(lake: Lake) {
    let commit = lake.put("main", "t", table("t", 1)).await;
    let prefix = commit.short().parse().unwrap();
    assert_eq!(lake.repo.history().commits_with_prefix(&prefix).await.unwrap(), [commit]);

    let other = lake.another_repo("other").await;
    assert_eq!(other.repo.history().commits_with_prefix(&prefix).await.unwrap(), []);
    assert!(matches!(
        other.edit("main", Edit::Merge(commit)).await,
        Err(StoreError::NoSuchCommit(_))
    ));
    assert!(lake.repo.has_commits().await.unwrap());
    assert!(!other.repo.has_commits().await.unwrap());
}
