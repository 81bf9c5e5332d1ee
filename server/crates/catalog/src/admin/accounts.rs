//! Users and service accounts.

use morag_model::{
    Account, AccountKind, AccountName, CreateAccount, GroupName, Me, ProblemCode, SetPassword,
    SignInLink, UpdateAccount,
};
use morag_store::{AccountId, NewAccount, StoredAccount};

use crate::authentication::{issue_link, passwords};
use crate::errors::OrProblem;
use crate::{Caller, Catalog, Result};

impl Catalog {
    pub async fn me(&self, caller: &Caller) -> Result<Me> {
        let mut me = Me { name: caller.name().to_owned(), account: None };
        if caller.principal.token.is_none() {
            me.account = Some(self.described(caller.principal.account.clone()).await?);
        }
        Ok(me)
    }

    pub async fn accounts(&self, caller: &Caller) -> Result<Vec<Account>> {
        caller.require_administrator()?;
        let memberships = self.store.memberships(None).await.or_problem()?;
        Ok(self
            .store
            .accounts()
            .await
            .or_problem()?
            .into_iter()
            .map(|account| shown(account, &memberships))
            .collect())
    }

    pub async fn create_account(&self, caller: &Caller, request: CreateAccount) -> Result<Account> {
        caller.require_administrator()?;
        let CreateAccount { name, kind, is_admin, password } = request;
        if is_admin || password.is_some() {
            require_user(kind)?;
        }
        let mut new = NewAccount { kind, is_admin, ..NewAccount::user(name) };
        if let Some(password) = password {
            new.password_hash = Some(passwords::hash(password).await?);
        }
        let mut change = self.administer(caller).await?;
        let account = change.create_account(new).await.or_problem()?;
        let detail = if is_admin { "as an administrator" } else { "" };
        change
            .commit(None, &format!("create-{kind}"), account.name.as_str(), detail)
            .await
            .or_problem()?;
        Ok(shown(account, &[]))
    }

    pub async fn update_account(
        &self,
        caller: &Caller,
        name: &AccountName,
        request: UpdateAccount,
    ) -> Result<Account> {
        let mut change = self.administer(caller).await?;
        let mut account = change.account(name).await.or_problem()?;
        account.is_admin = request.is_admin.unwrap_or(account.is_admin);
        account.is_disabled = request.is_disabled.unwrap_or(account.is_disabled);
        if account.is_admin {
            require_user(account.kind)?;
        }
        change
            .set_standing(account.id, account.is_admin, account.is_disabled)
            .await
            .or_problem()?;
        let state = if account.is_disabled { "disabled" } else { "enabled" };
        let detail = format!(
            "now {state}, and {} administrator",
            if account.is_admin { "an" } else { "no" }
        );
        change
            .commit(None, &format!("update-{}", account.kind), name.as_str(), &detail)
            .await
            .or_problem()?;
        self.described(account).await
    }

    pub async fn delete_account(&self, caller: &Caller, name: &AccountName) -> Result<()> {
        let mut change = self.administer(caller).await?;
        let kind = change.account(name).await.or_problem()?.kind;
        change.delete_account(name).await.or_problem()?;
        change
            .commit(None, &format!("delete-{kind}"), name.as_str(), "with its tokens and rules")
            .await
            .or_problem()
    }

    /// It ends all the user's sessions.
    pub async fn set_password(
        &self,
        caller: &Caller,
        name: &AccountName,
        request: SetPassword,
    ) -> Result<()> {
        let own = &caller.principal.account;
        if caller.principal.token.is_some() || own.name != *name {
            caller.require_administrator()?;
        } else if own.password_hash.is_some()
            && !self.confirm_password(caller, request.current_password.unwrap_or_default()).await?
        {
            return Err(ProblemCode::Invalid.because("the current password is wrong"));
        }
        let hash = passwords::hash(request.password).await?;
        let mut change = self.store.administer(caller.name()).await.or_problem()?;
        let account = require_local_user(change.account(name).await.or_problem()?)?;
        change.set_password(account, Some(&hash)).await.or_problem()?;
        change.commit(None, "set-password", name.as_str(), "").await.or_problem()
    }

    /// Takes away the user's password and sessions. The link lets them in to choose a new one.
    pub async fn reset_access(&self, caller: &Caller, name: &AccountName) -> Result<SignInLink> {
        let mut change = self.administer(caller).await?;
        let account = require_local_user(change.account(name).await.or_problem()?)?;
        change.set_password(account, None).await.or_problem()?;
        let link = issue_link(&mut change, account).await?;
        change
            .commit(None, "issue-sign-in-link", name.as_str(), "in place of any password")
            .await
            .or_problem()
            .map(|()| link)
    }

    async fn described(&self, account: StoredAccount) -> Result<Account> {
        let memberships = self.store.memberships(Some(account.id)).await.or_problem()?;
        Ok(shown(account, &memberships))
    }
}

fn require_user(kind: AccountKind) -> Result<()> {
    let cause =
        "a service account cannot sign in or administer the installation; give it rules and tokens";
    (kind == AccountKind::User).then_some(()).ok_or_else(|| ProblemCode::Invalid.because(cause))
}

/// A password would let someone in whom the identity provider has shut out.
pub(super) fn require_local_user(account: StoredAccount) -> Result<AccountId> {
    if account.is_external {
        return Err(ProblemCode::Invalid
            .because(format!("{} signs in through the identity provider only", account.name)));
    }
    require_user(account.kind).map(|()| account.id)
}

fn shown(account: StoredAccount, memberships: &[(AccountId, GroupName)]) -> Account {
    let StoredAccount {
        id,
        name,
        kind,
        is_admin,
        is_disabled,
        is_external,
        claimed_groups,
        created_at,
        ..
    } = account;
    let groups = memberships
        .iter()
        .filter(|(member, _)| *member == id)
        .map(|(_, group)| group.clone())
        .collect();
    Account {
        name,
        kind,
        is_admin,
        is_disabled,
        has_password: account.password_hash.is_some(),
        is_external,
        groups,
        claimed_groups,
        created_at,
    }
}
