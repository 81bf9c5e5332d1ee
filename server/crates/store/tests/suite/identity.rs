use std::time::Duration;

use morag_model::{AuditKind, AuditQuery, Timestamp};
use morag_store::{
    Administration, Edit, NewAccount, NewEvent, NewToken, Principal, SecretHash, StoreError,
    StoredAccount, Write,
};

use crate::lake::*;

on_both_databases!(
    a_revocation_reaches_every_server_and_frees_the_name,
    a_sign_in_link_works_once_and_only_while_it_is_the_newest,
    a_session_carries_its_token_until_it_ends,
    a_password_that_has_just_been_replaced_starts_no_session,
    a_write_that_was_authorized_before_a_protection_is_refused,
    a_change_that_is_not_committed_leaves_no_trace,
);

fn in_an_hour() -> Timestamp {
    Timestamp::now().after(Duration::from_secs(3600))
}

fn token(owner: &StoredAccount, secret: &str) -> NewToken {
    NewToken {
        name: "etl".parse().unwrap(),
        owner: owner.id,
        secret: SecretHash::of(secret),
        grants: vec!["writer:etl/*:sales.*".parse().unwrap(), "reader:main".parse().unwrap()],
        expires_at: Some(in_an_hour()),
    }
}

async fn administer<T>(
    lake: &Lake,
    work: impl AsyncFnOnce(&mut Administration) -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    let mut change = lake.store.administer("test").await?;
    let outcome = work(&mut change).await?;
    change.commit(None, "test", "", "").await.map(|()| outcome)
}

async fn ann(lake: &Lake) -> StoredAccount {
    administer(lake, async |change| {
        change.create_account(NewAccount::user("ann".parse().unwrap())).await
    })
    .await
    .unwrap()
}

async fn start_session(
    lake: &Lake,
    principal: &Principal,
    secret: &str,
    expiry: Timestamp,
) -> bool {
    let [actor, action, target, detail] = ["ann", "sign-in", "", ""].map(str::to_owned);
    let event = NewEvent { kind: AuditKind::SignIn, actor, repo: None, action, target, detail };
    lake.store.create_session(principal, SecretHash::of(secret), expiry, event).await.unwrap()
}

async fn a_revocation_reaches_every_server_and_frees_the_name(lake: Lake) {
    let (ann, other) = (ann(&lake).await, lake.another_server().await);
    let look_up = async |secret| {
        let principal = other.store.principal_of_token(SecretHash::of(secret)).await.unwrap();
        principal.map(|principal| principal.token.unwrap().details)
    };
    let create = async |secret| {
        administer(&lake, async |change| change.create_token(&lake.repo, token(&ann, secret)).await)
            .await
    };
    let revoke = async || {
        administer(&lake, async |change| {
            let id = change.token(&lake.repo, &"etl".parse().unwrap()).await?.id;
            change.revoke_token(id).await
        })
        .await
    };

    let created = create("first").await.unwrap();
    assert_eq!(created.grants, token(&ann, "first").grants);
    assert_eq!(look_up("first").await, Some(created.clone()));
    assert_eq!(look_up("unknown").await, None);
    assert!(matches!(create("second").await, Err(StoreError::TokenExists(_))));

    revoke().await.unwrap();
    assert!(look_up("first").await.unwrap().revoked_at.is_some());
    assert!(matches!(revoke().await, Err(StoreError::NoSuchToken(_))));

    create("second").await.unwrap();
    let tokens = lake.repo.tokens().await.unwrap();
    assert!(
        tokens
            .into_iter()
            .map(|owned| owned.token.unwrap().details.revoked_at.is_some())
            .eq([false, true])
    );
    assert!(lake.another_repo("other").await.repo.tokens().await.unwrap().is_empty());
}

async fn a_sign_in_link_works_once_and_only_while_it_is_the_newest(lake: Lake) {
    let ann = ann(&lake).await;
    let issue = async |link, expiry| {
        administer(&lake, async |change| {
            change.create_sign_in_link(ann.id, SecretHash::of(link), expiry).await
        })
        .await
        .unwrap()
    };
    let redeem = async |link| {
        lake.store
            .redeem_sign_in_link(SecretHash::of(link))
            .await
            .unwrap()
            .map(|account| account.id)
    };

    issue("expired", Timestamp::now()).await;
    assert_eq!(redeem("expired").await, None);

    issue("replaced", in_an_hour()).await;
    issue("newest", in_an_hour()).await;
    assert_eq!(
        [redeem("replaced").await, redeem("newest").await, redeem("newest").await],
        [None, Some(ann.id), None]
    );
}

async fn a_session_carries_its_token_until_it_ends(lake: Lake) {
    let ann = ann(&lake).await;
    administer(&lake, async |change| change.create_token(&lake.repo, token(&ann, "secret")).await)
        .await
        .unwrap();
    let holder = lake.store.principal_of_token(SecretHash::of("secret")).await.unwrap().unwrap();
    let token_of = async |secret| {
        lake.store
            .principal_of_session(SecretHash::of(secret))
            .await
            .unwrap()
            .map(|found| found.token)
    };
    start_session(&lake, &holder, "live", in_an_hour()).await;
    start_session(&lake, &holder, "expired", Timestamp::now()).await;

    assert_eq!((token_of("live").await, token_of("expired").await), (Some(holder.token), None));

    lake.store.end_session(SecretHash::of("live")).await.unwrap();
    assert_eq!(token_of("live").await, None);
}

async fn a_password_that_has_just_been_replaced_starts_no_session(lake: Lake) {
    let checked = Principal { account: ann(&lake).await, token: None };
    administer(&lake, async |change| change.set_password(checked.account.id, Some("new")).await)
        .await
        .unwrap();
    assert!(!start_session(&lake, &checked, "late", in_an_hour()).await);
}

async fn a_write_that_was_authorized_before_a_protection_is_refused(lake: Lake) {
    let other = lake.another_server().await;
    administer(&other, async |change| change.protect(&other.repo, &"ma*".parse().unwrap()).await)
        .await
        .unwrap();
    let create = || write(Edit::Commit(vec![change("t", None, Some(table("t", 1)))]));

    assert!(matches!(
        lake.repo.write(&name("main"), create()).await,
        Err(StoreError::Protected(_))
    ));
    lake.repo.write(&name("main"), Write { may_be_protected: true, ..create() }).await.unwrap();
}

async fn a_change_that_is_not_committed_leaves_no_trace(lake: Lake) {
    let events = async || lake.store.audit_events(&AuditQuery::default(), 100).await.unwrap();
    let before = events().await;
    let mut change = lake.store.administer("test").await.unwrap();
    change.create_repository(&"eu".parse().unwrap(), None).await.unwrap();
    drop(change);

    assert_eq!((events().await, lake.store.repositories().await.unwrap().len()), (before, 1));
}
