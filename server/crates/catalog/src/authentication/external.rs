//! The accounts of those whom an identity provider vouches for.

use morag_model::{AccountName, AuditKind, GroupName, Timestamp};
use morag_store::{ExternalId, NewAccount, NewEvent, StoreError, StoredAccount};

use super::{Caller, unauthenticated};
use crate::errors::OrProblem;
use crate::{Catalog, Result};

/// What a verified JWT says.
pub(super) struct Vouched {
    pub id: ExternalId,
    pub name: Option<AccountName>,
    /// `None` if it does not speak of groups.
    pub groups: Option<Vec<GroupName>>,
    pub issued_at: Timestamp,
    pub expires_at: Timestamp,
}

impl Catalog {
    pub(super) async fn identify_external(&self, vouched: Vouched) -> Result<Caller> {
        let mut account = match self.store.external_account(vouched.id).await.or_problem()? {
            Some(account) => account,
            None => self.create_external(&vouched).await?,
        };
        // To count no groups would lift the deny rules on them.
        if vouched.groups.is_none() && !account.claimed_groups.is_empty() {
            return Err(unauthenticated(format!(
                "{} is in groups at the identity provider, but this JWT has no groups claim; have the provider add one",
                account.name
            )));
        }
        // The account's sessions and tokens go by the newest claim, and a JWT by its own.
        if let Some(groups) = vouched.groups.as_ref().filter(|&groups| {
            *groups != account.claimed_groups || vouched.issued_at > account.claimed_at
        }) && vouched.issued_at >= account.claimed_at
        {
            self.store
                .record_claimed_groups(account.id, groups, vouched.issued_at)
                .await
                .or_problem()?;
            if *groups != account.claimed_groups {
                let names: Vec<_> = groups.iter().map(GroupName::as_str).collect();
                self.record(NewEvent {
                    kind: AuditKind::Admin,
                    actor: account.name.to_string(),
                    repo: None,
                    action: "claim-groups".to_owned(),
                    target: account.name.to_string(),
                    detail: names.join(", "),
                })
                .await;
            }
        }
        account.claimed_groups = vouched.groups.unwrap_or_default();
        Ok(Caller { expires_at: Some(vouched.expires_at), ..Caller::of(account) })
    }

    /// It is never joined to an account that exists: people can often choose their name at a provider.
    async fn create_external(&self, vouched: &Vouched) -> Result<StoredAccount> {
        let name = vouched.name.clone().ok_or_else(|| {
            unauthenticated("the identity provider has given no name that Morag can use")
        })?;
        let mut change = self.store.administer(name.as_str()).await.or_problem()?;
        match change
            .create_account(NewAccount {
                external_id: Some(vouched.id),
                ..NewAccount::user(name.clone())
            })
            .await
        {
            Err(StoreError::AccountExists(_)) => {
                drop(change);
                let created_meanwhile =
                    self.store.external_account(vouched.id).await.or_problem()?;
                created_meanwhile.ok_or_else(|| {
                    unauthenticated(format!("another account already has the name {name}"))
                })
            }
            created => {
                let account = created.or_problem()?;
                change
                    .commit(None, "create-user", name.as_str(), "by single sign-on")
                    .await
                    .or_problem()
                    .map(|()| account)
            }
        }
    }
}
