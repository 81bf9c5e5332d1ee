//! Rights, kept until the repository's `access_version` changes. Every request reads that
//! version afresh, so a change on any server applies to the next request on all.

use std::sync::Arc;

use morag_model::GroupName;
use morag_store::{AccountId, Repo, RepoId, Store, TokenId};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::rights::{Holder, Rights, RuleBook};
use crate::errors::OrProblem;
use crate::{Caller, Result};

const RULES_IN_MEMORY: u64 = 200_000;

pub(crate) struct RightsCache {
    books: Cache<RepoId, (i64, Arc<RuleBook>)>,
    rights: Cache<Who, Arc<Rights>, ByRules>,
}

/// With all that rights depend on and that `access_version` does not cover.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Who {
    repo: (RepoId, i64),
    account: (AccountId, bool),
    claimed_groups: Vec<GroupName>,
    token: Option<TokenId>,
}

#[derive(Clone)]
struct ByRules;

impl Weighter<Who, Arc<Rights>> for ByRules {
    fn weight(&self, _: &Who, rights: &Arc<Rights>) -> u64 {
        // An entry that is too heavy for the cache would be worked out for every request.
        (20 + rights.size as u64).min(RULES_IN_MEMORY / 20)
    }
}

impl RightsCache {
    pub fn new() -> Self {
        Self {
            books: Cache::new(1000),
            rights: Cache::with_weighter(100, RULES_IN_MEMORY, ByRules),
        }
    }

    pub async fn rights(&self, store: &Store, repo: &Repo, caller: &Caller) -> Result<Arc<Rights>> {
        if caller.is_unchecked {
            return Ok(Arc::new(Rights::new(self.book(repo).await?, Holder::unchecked())));
        }
        let account = &caller.principal.account;
        let who = Who {
            repo: (repo.id(), repo.access_version()),
            account: (account.id, account.is_admin),
            claimed_groups: account.claimed_groups.clone(),
            token: caller.principal.token.as_ref().map(|token| token.id),
        };
        let work_out = async {
            let memberships = store.memberships(Some(account.id)).await.or_problem()?;
            let groups = memberships
                .into_iter()
                .map(|(_, group)| group)
                .chain(account.claimed_groups.clone());
            Ok(Arc::new(Rights::new(self.book(repo).await?, Holder::of(&caller.principal, groups))))
        };
        self.rights.get_or_insert_async(&who, work_out).await
    }

    async fn book(&self, repo: &Repo) -> Result<Arc<RuleBook>> {
        if let Some((_, book)) =
            self.books.get(&repo.id()).filter(|(version, _)| *version == repo.access_version())
        {
            return Ok(book);
        }
        let (rules, protections) =
            (repo.rules().await.or_problem()?, repo.protections().await.or_problem()?);
        let book = Arc::new(RuleBook::new(repo.info().default_branch.clone(), rules, protections));
        if self.books.get(&repo.id()).is_some() {
            // Rights of the old version would keep its book in memory.
            self.rights
                .retain(|who, _| who.repo.0 != repo.id() || who.repo.1 == repo.access_version());
        }
        self.books.insert(repo.id(), (repo.access_version(), book.clone()));
        Ok(book)
    }
}
