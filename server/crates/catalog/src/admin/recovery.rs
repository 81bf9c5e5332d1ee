//! The way back in for whoever can open the database.

use morag_model::{AccountName, SignInLink};
use morag_store::{DatabaseLocation, NewAccount, Store, StoreError};

use super::accounts::require_local_user;
use crate::Result;
use crate::authentication::issue_link;
use crate::errors::OrProblem;

/// Makes the user an administrator with no password, creating or enabling it as needed.
pub async fn recover(database: &DatabaseLocation, name: &AccountName) -> Result<SignInLink> {
    let opened = Store::open(database).await;
    let store = opened.map_err(|error| {
        morag_model::ProblemCode::Unavailable.because(format!("cannot open {database}: {error}"))
    })?;
    let mut change = store.administer("(recovery)").await.or_problem()?;
    let account = match change.account(name).await {
        Err(StoreError::NoSuchAccount(_)) => {
            change.create_account(NewAccount::user(name.clone())).await
        }
        found => found,
    };
    let account = require_local_user(account.or_problem()?)?;
    change.set_standing(account, true, false).await.or_problem()?;
    change.set_password(account, None).await.or_problem()?;
    let link = issue_link(&mut change, account).await?;
    change
        .commit(
            None,
            "recover",
            name.as_str(),
            "now an administrator, with a sign-in link in place of any password",
        )
        .await
        .or_problem()?;
    store.close().await;
    Ok(link)
}
