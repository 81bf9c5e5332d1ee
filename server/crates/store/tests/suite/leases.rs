use std::time::Duration;

use morag_model::Timestamp;
use morag_store::{Edit, Write};

use crate::lake::{Lake, change, name, table, write};

on_both_databases!(
    a_lease_holds_back_other_writers_of_its_tables_only,
    a_lease_that_is_never_ended_expires
);

async fn lease_t(lake: &Lake, lasting: Duration) {
    lake.put("main", "t", table("t", 1)).await;
    let tables = [table("t", 1).id].into();
    lake.repo.take_lease(&name("main"), "merge", &tables, lasting).await.unwrap();
}

async fn a_lease_holds_back_other_writers_of_its_tables_only(lake: Lake) {
    lease_t(&lake, Duration::from_secs(600)).await;
    let (other, update) = (lake.another_server().await, |version| {
        vec![change("t", Some(table("t", 1)), Some(table("t", version)))]
    });
    let rival = tokio::spawn(async move { other.commit("main", update(2)).await });

    for version in 1..20 {
        lake.put("main", "u", table("u", version)).await;
    }
    let own = Write { lease_holder: Some("merge".into()), ..write(Edit::Commit(update(3))) };
    lake.repo.write(&name("main"), own).await.unwrap();
    lake.repo.end_lease(&name("main"), "merge").await.unwrap();

    assert!(rival.await.unwrap().is_err());
    assert_eq!(lake.get("main", "t").await, Some(table("t", 3)));
}

async fn a_lease_that_is_never_ended_expires(lake: Lake) {
    let lasting = Duration::from_millis(500);
    let end = Timestamp::now().after(lasting);
    lease_t(&lake, lasting).await;

    lake.another_server().await.put("main", "t", table("t", 2)).await;

    assert!(Timestamp::now() >= end);
}
