//! Who may do what, for those who ask: one decision with its reason, or many in a matrix.

use std::collections::HashMap;

use morag_model::{
    Action, Decision, GroupName, Key, Matrix, MatrixColumn, MatrixRow, Pattern, RefKind, RefName,
    Role, Standing, Subject,
};
use morag_store::{AccountId, Principal, StoreError};

use crate::errors::{OrProblem, problem};
use crate::policy::{Explanation, Holder, Policy};
use crate::{Caller, OpenRepo, Result};

const MAX_COLUMNS: usize = 20;
const MAX_ROWS: usize = 100;

pub struct Question {
    /// The caller if absent.
    pub subject: Option<Subject>,
    pub action: Action,
    pub reference: RefName,
    pub key: Option<Key>,
}

struct Known {
    subject: Subject,
    holder: Holder,
    /// Why it may do nothing at all, if so.
    bar: Option<String>,
}

impl OpenRepo {
    /// Anyone may ask about themselves, but only administrators see rules.
    pub async fn explain(
        &self,
        Question { subject, action, reference, key }: Question,
    ) -> Result<Decision> {
        let own = self
            .caller
            .principal
            .token
            .as_ref()
            .map(|token| Subject::Token(token.details.name.clone()));
        let own =
            own.unwrap_or_else(|| Subject::Account(self.caller.principal.account.name.clone()));
        let subject = subject.unwrap_or_else(|| own.clone());
        let Explanation { is_allowed, reason, rule } = if subject == own {
            self.explain_for(&self.policy, action, &reference, key.as_ref()).await?
        } else {
            self.require_admin()?;
            let found =
                self.everyone_known().await?.into_iter().find(|known| known.subject == subject);
            match found.ok_or_else(|| problem(absence_of(&subject)))? {
                Known { bar: Some(reason), .. } => Explanation::refusal(reason),
                known => {
                    self.explain_for(&self.policy_of(known), action, &reference, key.as_ref())
                        .await?
                }
            }
        };
        Ok(Decision { subject, action, reference, key, is_allowed, reason, rule })
    }

    /// Takes into account what the ref and the key are, as far as the caller may see them.
    async fn explain_for(
        &self,
        policy: &Policy,
        mut action: Action,
        name: &RefName,
        key: Option<&Key>,
    ) -> Result<Explanation> {
        let (found, mut is_namespace) = (self.reference(name).await.ok(), false);
        if let Some((found, key)) = found.as_ref().zip(key) {
            let content = self.content_at(&self.head_of(found)?, key, true).await.ok().flatten();
            is_namespace = content.is_some_and(|content| content.is_namespace());
        }
        match (found.map(|found| found.kind), action) {
            (_, Action::Read | Action::Administer | Action::ManageTags) | (None, _) => {}
            (Some(RefKind::Tag), Action::CreateBranch | Action::DeleteBranch | Action::Reset) => {
                action = Action::ManageTags;
            }
            (Some(RefKind::Tag), _) => {
                return Ok(Explanation::refusal(format!("{name} is a tag, and so read-only")));
            }
            (_, Action::DeleteBranch) if *name == self.info().default_branch => {
                return Ok(Explanation::refusal(
                    StoreError::DefaultBranch(name.clone()).to_string(),
                ));
            }
            _ => {}
        }
        Ok(policy.explain(action, name, key, is_namespace, self.policy.is_repo_admin()))
    }

    /// Leaves out those who may read none of the branches.
    pub async fn matrix(
        &self,
        branches: Option<&Pattern>,
        subjects: Option<&Pattern>,
    ) -> Result<Matrix> {
        self.require_admin()?;
        let is_wanted = |pattern: Option<&Pattern>, text: &str| {
            pattern.is_none_or(|pattern| pattern.matches(text))
        };
        let mut refs: Vec<_> =
            self.readable_refs().await?.into_iter().map(|(found, _)| found).collect();
        refs.retain(|found| {
            found.kind == RefKind::Branch && is_wanted(branches, found.name.as_str())
        });
        refs.sort_by_key(|found| (found.name != self.info().default_branch, !found.is_protected));
        let has_more_branches = refs.len() > MAX_COLUMNS;
        refs.truncate(MAX_COLUMNS);

        let active =
            self.everyone_known().await?.into_iter().filter(|known| {
                known.bar.is_none() && is_wanted(subjects, &known.subject.to_string())
            });
        let rows = active.map(|known| {
            let (subject, policy) = (known.subject.clone(), self.policy_of(known));
            MatrixRow {
                subject,
                cells: refs.iter().map(|found| standing(&policy, &found.name)).collect(),
            }
        });
        let mut rows = rows.filter(|row| row.cells.iter().any(Option::is_some));
        Ok(Matrix {
            rows: rows.by_ref().take(MAX_ROWS).collect(),
            has_more_rows: rows.next().is_some(),
            branches: refs
                .iter()
                .map(|found| MatrixColumn {
                    name: found.name.clone(),
                    is_protected: found.is_protected,
                })
                .collect(),
            has_more_branches,
        })
    }

    /// The tokens that work, and that may at least read the ref.
    pub(super) async fn tokens_reaching(&self, name: &RefName) -> Result<Vec<Subject>> {
        let tokens = self
            .everyone_known()
            .await?
            .into_iter()
            .filter(|known| known.bar.is_none() && known.holder.token_grants.is_some());
        Ok(tokens
            .filter_map(|known| {
                Some(known.subject.clone())
                    .filter(|_| self.policy_of(known).readable(name).is_some())
            })
            .collect())
    }

    /// All whom a rule can name.
    pub async fn subjects(&self) -> Result<Vec<Subject>> {
        self.require_admin()?;
        Ok(self.everyone_known().await?.into_iter().map(|known| known.subject).collect())
    }

    fn policy_of(&self, known: Known) -> Policy {
        self.policy.for_another(known.subject.to_string(), known.holder)
    }

    async fn everyone_known(&self) -> Result<Vec<Known>> {
        let mut memberships: HashMap<AccountId, Vec<GroupName>> = HashMap::new();
        for (account, group) in self.store.memberships(None).await.or_problem()? {
            memberships.entry(account).or_default().push(group);
        }
        let groups =
            [None].into_iter().chain(self.store.groups().await.or_problem()?.into_iter().map(Some));
        let groups = groups.map(|group| Known {
            subject: group.clone().map_or(Subject::Everyone, Subject::Group),
            holder: Holder::member_of(group),
            bar: None,
        });

        let accounts = self
            .store
            .accounts()
            .await
            .or_problem()?
            .into_iter()
            .map(|account| Principal { account, token: None });
        let mut tokens = self.repo.tokens().await.or_problem()?;
        tokens.retain(|principal| {
            principal.token.as_ref().is_some_and(|token| token.details.revoked_at.is_none())
        });
        let principals = accounts.chain(tokens).map(|principal| {
            let (account, token) = (&principal.account, principal.token.as_ref());
            let groups = memberships
                .get(&account.id)
                .into_iter()
                .flatten()
                .chain(&account.claimed_groups)
                .cloned();
            let subject = token.map_or_else(
                || Subject::Account(account.name.clone()),
                |token| Subject::Token(token.details.name.clone()),
            );
            Known {
                subject,
                holder: Holder::of(&principal, groups),
                bar: Caller::new(principal).bar(),
            }
        });
        Ok(groups.chain(principals).collect())
    }
}

fn standing(policy: &Policy, name: &RefName) -> Option<Standing> {
    Role::ALL.iter().rev().find_map(|&role| {
        Some(Standing { role, is_partial: !policy.scope(role, name).ok()?.is_everything() })
    })
}

fn absence_of(subject: &Subject) -> StoreError {
    match subject.clone() {
        Subject::Account(name) => StoreError::NoSuchAccount(name),
        Subject::Group(name) => StoreError::NoSuchGroup(name),
        Subject::Token(name) => StoreError::NoSuchToken(name),
        Subject::Everyone => StoreError::NoSuchRule("such subject".to_owned()),
    }
}
