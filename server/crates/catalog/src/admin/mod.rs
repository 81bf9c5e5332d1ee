//! Administration. Each change is stored together with its audit event.

mod accounts;
mod groups;
mod inspection;
mod recovery;
mod repositories;
mod rules;
mod tokens;

pub use inspection::Question;
pub use recovery::recover;

use morag_store::Administration;

use crate::errors::OrProblem;
use crate::{Caller, Catalog, OpenRepo, Result};

impl Catalog {
    async fn administer(&self, caller: &Caller) -> Result<Administration> {
        caller.require_administrator()?;
        self.store.administer(caller.name()).await.or_problem()
    }
}

impl OpenRepo {
    async fn administer(&self) -> Result<Administration> {
        self.require_admin()?;
        self.store.administer(self.caller.name()).await.or_problem()
    }

    async fn conclude(
        &self,
        change: Administration,
        action: &str,
        target: &str,
        detail: &str,
    ) -> Result<()> {
        change.commit(Some(&self.info().name), action, target, detail).await.or_problem()
    }
}

fn listed<T: ToString>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}
