//! Races, failed transactions and damage.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::join_all;
use morag_model::{CommitId, ConflictKind};
use morag_store::{Edit, Store, StoreError, Write};

use crate::lake::*;

on_both_databases!(
    racing_servers_lose_no_acknowledged_commit,
    one_of_fifty_creates_of_a_key_wins,
    more_busy_branches_than_connections_all_finish,
    a_failed_transaction_acknowledges_nothing,
    the_queue_outlives_a_panic,
    a_damaged_object_is_reported_not_served,
    a_database_from_a_newer_release_is_refused,
);

async fn racing_servers_lose_no_acknowledged_commit(lake: Lake) {
    let servers = [lake.another_server().await, lake.another_server().await, lake.clone()];
    let writers = (0..30).map(|writer| {
        let server = servers[writer % 3].clone();
        tokio::spawn(async move {
            let at = format!("t{writer}");
            let mut acknowledged = Vec::new();
            for version in 1..=10 {
                acknowledged.push(server.put("main", &at, table(&at, version)).await);
            }
            acknowledged
        })
    });
    let acknowledged: BTreeSet<_> =
        join_all(writers).await.into_iter().flat_map(Result::unwrap).collect();

    let restarted = lake.another_server().await;
    let log = restarted.repo.history().log(restarted.head("main").await, 1000).await.unwrap();
    assert_eq!(log.len(), 300);
    assert_eq!(log.iter().map(|commit| commit.id).collect::<BTreeSet<_>>(), acknowledged);
    assert!(log.is_sorted_by(|newer, older| newer.time > older.time));
    for at in (0..30).map(|writer| format!("t{writer}")) {
        assert_eq!(restarted.get("main", &at).await, Some(table(&at, 10)));
    }
    let reflog = restarted.repo.reflog(&name("main"), None, 300).await.unwrap();
    assert!(reflog.iter().map(|entry| entry.new_head).eq(log.iter().map(|commit| Some(commit.id))));
}

async fn one_of_fifty_creates_of_a_key_wins(lake: Lake) {
    let servers = [lake.another_server().await, lake.clone()];
    let create = |n: usize| {
        servers[n % 2].commit("main", vec![change("t", None, Some(table(&format!("t{n}"), 1)))])
    };

    let (won, lost): (Vec<_>, Vec<_>) =
        join_all((0..50).map(create)).await.into_iter().partition(Result::is_ok);

    assert_eq!(won.len(), 1);
    assert_eq!(lake.get("main", "t").await, won[0].as_ref().unwrap().changes[0].after);
    for outcome in lost {
        assert_conflicts(outcome, &[("t", ConflictKind::KeyExists)]);
    }
}

/// The branches also write identical tree nodes at the same time.
async fn more_busy_branches_than_connections_all_finish(lake: Lake) {
    lake.put("main", "t", table("t", 1)).await;
    let branches: Vec<_> = (0..40).map(|n| format!("branch{n}")).collect();
    join_all(branches.iter().map(|branch| lake.fork("main", branch))).await;
    let cold = lake.another_server().await;
    let changes: Vec<_> =
        (0..50).map(|n| format!("n{n}")).map(|at| change(&at, None, Some(table(&at, 1)))).collect();

    let outcomes =
        join_all(branches.iter().map(|branch| cold.commit(branch, changes.clone()))).await;

    for (branch, outcome) in branches.iter().zip(outcomes) {
        assert_eq!(outcome.unwrap().commit.unwrap().id, lake.head(branch).await);
    }
}

async fn a_failed_transaction_acknowledges_nothing(lake: Lake) {
    // Objects are the last thing that a batch writes.
    lake.run_sql("ALTER TABLE objects RENAME TO away").await;
    let create = |n: u32| lake.commit("main", vec![change("t", None, Some(table("t", n)))]);
    for outcome in join_all((0..10).map(create)).await {
        assert!(matches!(outcome, Err(StoreError::Database(_))), "{outcome:?}");
    }
    lake.run_sql("ALTER TABLE away RENAME TO objects").await;
    assert_eq!(lake.head("main").await, CommitId::EMPTY);
    assert_eq!(lake.repo.reflog(&name("main"), None, 10).await.unwrap().len(), 1);

    create(0).await.unwrap();
    assert_eq!(lake.another_server().await.get("main", "t").await, Some(table("t", 0)));
}

async fn the_queue_outlives_a_panic(lake: Lake) {
    let create = Edit::Commit(vec![change("t", None, Some(table("t", 1)))]);
    let faulty =
        Write { guard: Arc::new(|_| panic!("a fault in the queue")), ..write(create.clone()) };

    assert!(matches!(
        lake.repo.write(&name("main"), faulty).await,
        Err(StoreError::OutcomeUnknown(_))
    ));
    lake.edit("main", create).await.unwrap();
}

async fn a_damaged_object_is_reported_not_served(lake: Lake) {
    let commit = lake.put("main", "t", table("t", 1)).await;
    lake.run_sql("UPDATE objects SET body = substr(body, 1, 20)").await;

    let outcome = lake.another_server().await.repo.history().commit(commit).await;

    assert!(outcome.unwrap_err().to_string().contains("fails its checksum"));
}

async fn a_database_from_a_newer_release_is_refused(lake: Lake) {
    lake.run_sql(
        "INSERT INTO morag_migrations (version, description, success, checksum, execution_time) \
         SELECT 999, 'future', success, checksum, 0 FROM morag_migrations WHERE version = 1",
    )
    .await;

    let Err(error) = Store::open(&lake.location).await else { panic!("it opened") };

    assert!(matches!(error, StoreError::NewerRelease(_)), "{error}");
    assert!(error.to_string().contains("schema version 999"));
}
