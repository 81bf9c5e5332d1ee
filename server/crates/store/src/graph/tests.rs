use morag_model::{CommitId, CommitMeta, Distance};

use crate::{Edit, History, Repo};

async fn add(history: &mut History, head: CommitId, edit: Edit) -> CommitId {
    let plan = history.plan(head, &edit).await.unwrap();
    // Keeps two empty commits on one parent apart, even within one microsecond.
    let meta = CommitMeta { message: history.staged_count().to_string(), ..Default::default() };
    history.stage_commit(&plan, meta).await.unwrap().id
}

async fn extend(history: &mut History, mut head: CommitId, count: usize) -> CommitId {
    for _ in 0..count {
        head = add(history, head, Edit::Commit(Vec::new())).await;
    }
    head
}

#[tokio::test]
async fn a_busy_target_is_counted_without_being_walked() {
    let (repo, _dir) = Repo::for_a_test().await;
    let mut history = repo.history();
    let base = extend(&mut history, CommitId::EMPTY, 1000).await;
    let branch = extend(&mut history, base, 5).await;
    let mut main = base;
    for _ in 0..2000 {
        let daily = extend(&mut history, main, 3).await;
        main = extend(&mut history, main, 1).await;
        main = add(&mut history, main, Edit::Merge(daily)).await;
    }

    let found = history.divergence(&[branch], &[main]).await.unwrap();

    assert_eq!(found.bases, [base]);
    assert_eq!(found.distance, Distance { ahead: 5, behind: 10_000 });
    assert!(found.visited < 80, "visited {} commits", found.visited);
}
