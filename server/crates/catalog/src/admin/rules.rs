//! A repository's rules and protected branches.

use morag_model::{
    CreateRules, Pattern, ProblemCode, Protection, RefPattern, Rule, RuleEffect, RulePage, Subject,
};

use super::listed;
use crate::errors::OrProblem;
use crate::{OpenRepo, Result};

const MAX_GRANTS: usize = 1000;

impl OpenRepo {
    /// Oldest first. `subjects` is matched against each rule's subject.
    pub fn rules(
        &self,
        subjects: Option<&Pattern>,
        after: Option<i64>,
        limit: usize,
    ) -> Result<RulePage> {
        self.require_admin()?;
        let is_wanted = |rule: &&Rule| {
            Some(rule.id) > after
                && subjects.is_none_or(|pattern| pattern.matches(&rule.subject.to_string()))
        };
        let mut wanted = self.policy.book().rules.iter().filter(is_wanted);
        let rules: Vec<_> = wanted.by_ref().take(limit).cloned().collect();
        Ok(RulePage { next: wanted.next().and(rules.last()).map(|last| last.id), rules })
    }

    pub async fn create_rules(&self, request: &CreateRules) -> Result<Vec<Rule>> {
        let mut change = self.administer().await?;
        if !(1..=MAX_GRANTS).contains(&request.grants.len()) {
            return Err(ProblemCode::Invalid.because("give 1 to 1,000 grants"));
        } else if matches!(request.subject, Subject::Token(_))
            && request.effect == RuleEffect::Allow
        {
            return Err(ProblemCode::Invalid.because(
                "a token gets its grants when it is created; a rule can only deny it things",
            ));
        }
        let rules = change.create_rules(&self.repo, request).await.or_problem()?;
        self.conclude(change, "create-rule", &request.subject.to_string(), &listed(&rules))
            .await
            .map(|()| rules)
    }

    pub async fn delete_rule(&self, id: i64) -> Result<Rule> {
        let mut change = self.administer().await?;
        let rule = change.delete_rule(&self.repo, id).await.or_problem()?;
        self.conclude(change, "delete-rule", &rule.subject.to_string(), &rule.to_string())
            .await
            .map(|()| rule)
    }

    pub fn protections(&self) -> Result<Vec<Protection>> {
        self.require_admin().map(|()| self.policy.book().protections.clone())
    }

    pub async fn protect(&self, branches: &RefPattern) -> Result<Protection> {
        let mut change = self.administer().await?;
        // A misspelt name must not look like success.
        if !branches.as_str().contains('*')
            && self.repo.reference(&branches.as_str().parse()?).await.or_problem()?.kind
                != morag_model::RefKind::Branch
        {
            return Err(ProblemCode::Invalid
                .because(format!("{branches} is a tag, and only branches can be protected")));
        }
        let protection = change.protect(&self.repo, branches).await.or_problem()?;
        self.conclude(change, "protect", branches.as_str(), "").await.map(|()| protection)
    }

    pub async fn unprotect(&self, branches: &RefPattern) -> Result<()> {
        let mut change = self.administer().await?;
        change.unprotect(&self.repo, branches).await.or_problem()?;
        self.conclude(change, "unprotect", branches.as_str(), "").await
    }
}
