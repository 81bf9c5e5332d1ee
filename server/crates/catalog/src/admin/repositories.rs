//! Repositories: separate histories, rules and storage.

use morag_model::{CreateRepository, ProblemCode, RepoName, Repository};
use morag_store::{Repo, StoreError};
use morag_tables::location::overlaps;

use crate::errors::{OrProblem, problem};
use crate::{Caller, Catalog, Result};

impl Catalog {
    /// Those in which the caller has any right.
    pub async fn repositories(&self, caller: &Caller) -> Result<Vec<Repository>> {
        let mut shown = Vec::new();
        for repo in self.store.repositories().await.or_problem()? {
            shown.extend(self.policy_in(&repo, caller).await?.map(|_| repo.info().clone()));
        }
        Ok(shown)
    }

    pub async fn create_repository(
        &self,
        caller: &Caller,
        request: &CreateRepository,
    ) -> Result<Repository> {
        caller.require_administrator()?;
        let (name, mut warehouse) = (&request.name, None);
        if let Some(uri) = &request.warehouse {
            warehouse = Some(self.warehouse.admit(uri, name).await?);
        }
        let mut change = self.administer(caller).await?;
        if let Some(own) = &warehouse {
            require_apart(own, name, &change.repositories().await.or_problem()?)?;
        }
        let repo = change.create_repository(name, warehouse.as_deref()).await.or_problem()?;
        change
            .commit(Some(name), "create-repository", name.as_str(), &warehouse.unwrap_or_default())
            .await
            .or_problem()?;
        Ok(repo.info().clone())
    }

    pub async fn set_warehouse(
        &self,
        caller: &Caller,
        name: &RepoName,
        uri: &str,
    ) -> Result<Repository> {
        caller.require_administrator()?;
        let warehouse = self.warehouse.admit(uri, name).await?;
        let mut change = self.administer(caller).await?;
        let repos = change.repositories().await.or_problem()?;
        let repo = named(name, &repos)?;
        require_apart(&warehouse, name, &repos)?;
        change.set_warehouse(repo, &warehouse).await.or_problem()?;
        change.commit(Some(name), "set-warehouse", name.as_str(), &warehouse).await.or_problem()?;
        Ok(Repository { warehouse: Some(warehouse), ..repo.info().clone() })
    }

    /// Its history, rules and tokens go for good. Its files stay.
    pub async fn delete_repository(
        &self,
        caller: &Caller,
        name: &RepoName,
        confirmation: &str,
    ) -> Result<()> {
        let mut change = self.administer(caller).await?;
        let repos = change.repositories().await.or_problem()?;
        let repo = named(name, &repos)?;
        if *name == RepoName::default() {
            return Err(ProblemCode::Invalid.because("the default repository cannot be deleted"));
        } else if confirmation != name.as_str() {
            return Err(ProblemCode::Invalid.because(format!(
                "deleting a repository cannot be undone; confirm it with its name, {name}"
            )));
        }
        change.delete_repository(repo).await.or_problem()?;
        change.commit(Some(name), "delete-repository", name.as_str(), "").await.or_problem()
    }
}

fn named<'a>(name: &RepoName, repos: &'a [Repo]) -> Result<&'a Repo> {
    repos
        .iter()
        .find(|repo| repo.info().name == *name)
        .ok_or_else(|| problem(StoreError::NoSuchRepository(name.clone())))
}

fn require_apart(warehouse: &str, name: &RepoName, repos: &[Repo]) -> Result<()> {
    let mut others = repos.iter().filter(|repo| repo.info().name != *name);
    match others.find(|repo| repo.warehouses().iter().any(|theirs| overlaps(theirs, warehouse))) {
        Some(other) => Err(ProblemCode::Invalid.because(format!(
            "{warehouse} overlaps storage of the repository {}",
            other.info().name
        ))),
        None => Ok(()),
    }
}
