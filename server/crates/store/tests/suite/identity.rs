use std::time::Duration;

use morag_model::Timestamp;
use morag_store::{NewToken, Principal, SecretHash, StoreError};

use crate::lake::*;

on_both_databases!(
    a_revocation_reaches_every_server_and_frees_the_name,
    a_sign_in_link_works_once_and_only_while_it_is_the_newest,
    a_session_carries_its_token_until_it_ends,
);

fn in_an_hour() -> Timestamp {
    Timestamp::now().after(Duration::from_secs(3600))
}

fn token(owner: &Principal, secret: &str) -> NewToken {
    NewToken {
        name: "etl".parse().unwrap(),
        owner: owner.user_id,
        secret: SecretHash::of(secret),
        grants: vec!["writer:etl/*:sales.*".parse().unwrap(), "reader:main".parse().unwrap()],
        expires_at: Some(in_an_hour()),
    }
}

async fn a_revocation_reaches_every_server_and_frees_the_name(lake: Lake) {
    let admin = lake.store.ensure_admin("admin").await.unwrap();
    let other = lake.another_server().await;
    assert_eq!(other.store.ensure_admin("admin").await.unwrap(), admin);
    let look_up = async |secret| {
        let principal = other.store.principal_of_token(SecretHash::of(secret)).await.unwrap();
        principal.map(|principal| principal.token.unwrap().details)
    };

    let created = lake.repo.create_token(token(&admin, "first")).await.unwrap();
    assert_eq!(created.grants, token(&admin, "first").grants);
    assert_eq!(look_up("first").await, Some(created.clone()));
    assert_eq!(look_up("unknown").await, None);
    assert!(matches!(
        lake.repo.create_token(token(&admin, "second")).await,
        Err(StoreError::TokenExists(_))
    ));

    lake.repo.revoke_token(&created.name).await.unwrap();
    assert!(look_up("first").await.unwrap().revoked_at.is_some());
    assert!(matches!(lake.repo.revoke_token(&created.name).await, Err(StoreError::NoSuchToken(_))));

    lake.repo.create_token(token(&admin, "second")).await.unwrap();
    let revoked: Vec<_> =
        lake.repo.tokens().await.unwrap().iter().map(|t| t.revoked_at.is_some()).collect();
    assert_eq!(revoked, [false, true]);
    assert_eq!(lake.another_repo("other").await.repo.tokens().await.unwrap(), []);
}

async fn a_sign_in_link_works_once_and_only_while_it_is_the_newest(lake: Lake) {
    let admin = lake.store.ensure_admin("admin").await.unwrap();
    let issue = async |link, expiry| {
        lake.store.create_sign_in_link(admin.user_id, SecretHash::of(link), expiry).await
    };
    let redeem = async |link| {
        lake.store
            .redeem_sign_in_link(SecretHash::of(link), SecretHash::of("session"), in_an_hour())
            .await
            .unwrap()
    };

    issue("expired", Timestamp::now()).await.unwrap();
    assert!(!redeem("expired").await);

    issue("replaced", in_an_hour()).await.unwrap();
    issue("newest", in_an_hour()).await.unwrap();
    assert!(!redeem("replaced").await);
    assert!(redeem("newest").await);
    assert!(!redeem("newest").await);
    assert_eq!(
        lake.store.principal_of_session(SecretHash::of("session")).await.unwrap(),
        Some(admin)
    );
}

async fn a_session_carries_its_token_until_it_ends(lake: Lake) {
    let admin = lake.store.ensure_admin("admin").await.unwrap();
    lake.repo.create_token(token(&admin, "secret")).await.unwrap();
    let holder = lake.store.principal_of_token(SecretHash::of("secret")).await.unwrap().unwrap();
    let (live, expired) = (SecretHash::of("live"), SecretHash::of("expired"));
    lake.store.create_session(&holder, live, in_an_hour()).await.unwrap();
    lake.store.create_session(&holder, expired, Timestamp::now()).await.unwrap();

    assert_eq!(lake.store.principal_of_session(live).await.unwrap(), Some(holder));
    assert_eq!(lake.store.principal_of_session(expired).await.unwrap(), None);

    lake.store.end_session(live).await.unwrap();
    assert_eq!(lake.store.principal_of_session(live).await.unwrap(), None);
}
