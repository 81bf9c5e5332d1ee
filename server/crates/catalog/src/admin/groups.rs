//! Groups of accounts.

use morag_model::{Account, Group, GroupName, UpdateGroup};

use super::listed;
use crate::errors::OrProblem;
use crate::{Caller, Catalog, Result};

impl Catalog {
    pub async fn groups(&self, caller: &Caller) -> Result<Vec<Group>> {
        let accounts = self.accounts(caller).await?;
        Ok(self
            .store
            .groups()
            .await
            .or_problem()?
            .into_iter()
            .map(|name| with_members(name, &accounts))
            .collect())
    }

    pub async fn create_group(&self, caller: &Caller, name: GroupName) -> Result<Group> {
        let mut change = self.administer(caller).await?;
        change.create_group(&name).await.or_problem()?;
        change.commit(None, "create-group", name.as_str(), "").await.or_problem()?;
        Ok(with_members(name, &self.accounts(caller).await?))
    }

    pub async fn update_group(
        &self,
        caller: &Caller,
        name: GroupName,
        request: &UpdateGroup,
    ) -> Result<Group> {
        let mut change = self.administer(caller).await?;
        change.update_group(&name, request).await.or_problem()?;
        let parts = [("added", &request.add), ("removed", &request.remove)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty());
        let detail: Vec<_> =
            parts.map(|(verb, names)| format!("{verb} {}", listed(names))).collect();
        change
            .commit(None, "update-group", name.as_str(), &detail.join("; "))
            .await
            .or_problem()?;
        Ok(with_members(name, &self.accounts(caller).await?))
    }

    pub async fn delete_group(&self, caller: &Caller, name: &GroupName) -> Result<()> {
        let mut change = self.administer(caller).await?;
        change.delete_group(name).await.or_problem()?;
        change.commit(None, "delete-group", name.as_str(), "with its rules").await.or_problem()
    }
}

fn with_members(name: GroupName, accounts: &[Account]) -> Group {
    let members = |groups_of: fn(&Account) -> &[GroupName]| {
        accounts
            .iter()
            .filter(|account| groups_of(account).contains(&name))
            .map(|account| account.name.clone())
            .collect()
    };
    Group {
        members: members(|account| &account.groups),
        claimed_members: members(|account| &account.claimed_groups),
        name,
    }
}
