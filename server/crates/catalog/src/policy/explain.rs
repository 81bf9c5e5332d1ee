//! Why something is allowed or not. The verdict is the enforcing code's own; only the reason is looked for here.

use morag_model::{Action, Grant, Key, RefName, Role, Rule, RuleEffect};

use super::Policy;
use super::scope::{KeySet, Scope};

pub(crate) struct Explanation {
    pub is_allowed: bool,
    pub reason: String,
    pub rule: Option<Rule>,
}

impl Explanation {
    pub fn refusal(reason: String) -> Self {
        Self { is_allowed: false, reason, rule: None }
    }
}

impl Policy {
    /// A rule's patterns may name what is hidden, so only with `shows_rules` is one quoted.
    pub fn explain(
        &self,
        action: Action,
        name: &RefName,
        key: Option<&Key>,
        is_namespace: bool,
        shows_rules: bool,
    ) -> Explanation {
        let cite =
            |rule: &Rule| if shows_rules { rule.to_string() } else { format!("rule {}", rule.id) };
        let (book, holder) = (&self.rights.book, &self.rights.holder);
        let Some(role) = action.needs(self.sees_protection(action, name)) else {
            return Explanation::refusal(format!(
                "no role allows that, because {name} is protected"
            ));
        };
        let scope = self.rights.scope(role, name);
        let covers = |scope: &Scope, key| match action {
            Action::Read => scope.shows(key, is_namespace),
            _ => scope.covers(key, is_namespace),
        };
        let is_allowed = match action {
            Action::Administer => self.rights.is_repo_admin,
            _ => scope.as_ref().is_some_and(|scope| key.is_none_or(|key| covers(scope, key))),
        };
        let gives = |grant: &Grant| match action {
            Action::Administer => grant.is_unlimited(role),
            _ => {
                grant.role >= role
                    && grant.refs.matches(name.as_str())
                    && key.is_none_or(|key| {
                        let keys = vec![KeySet::from_iter([grant.keys.clone()])];
                        Scope::of(vec![keys], Vec::new()).is_some_and(|scope| covers(&scope, key))
                    })
            }
        };
        let takes_away = |Grant { role: lowest, refs, keys }: &Grant| {
            let denies_key =
                key.is_some_and(|key| KeySet::from_iter([keys.clone()]).denies(key, is_namespace));
            match (action, keys.matches_everything()) {
                (Action::Administer, all_keys) => all_keys && refs.matches_everything(),
                (_, true) => *lowest <= role && refs.matches(name.as_str()),
                (_, false) => {
                    let hides_it_everywhere =
                        *lowest == Role::Reader && refs.matches(book.default_branch.as_str());
                    denies_key
                        && (hides_it_everywhere || *lowest <= role && refs.matches(name.as_str()))
                }
            }
        };
        let giver = book
            .rules_for(holder, RuleEffect::Allow)
            .find(|rule| gives(&rule.grant))
            .filter(|_| !holder.is_admin);
        let denier = book.rules_for(holder, RuleEffect::Deny).find(|rule| takes_away(&rule.grant));
        let token_grant =
            holder.token_grants.as_ref().map(|grants| grants.iter().find(|grant| gives(grant)));
        let whose = if token_grant.is_some() { "the token's owner" } else { &self.holder };

        let (why, rule) = match (is_allowed, denier, token_grant) {
            (true, ..) => {
                let own = token_grant
                    .flatten()
                    .map(|grant| format!("the token's grant {grant} gives it, and "))
                    .unwrap_or_default();
                let held = giver.map_or(format!("{whose} is an administrator"), |rule| {
                    format!("{} gives it to {whose}", cite(rule))
                });
                let is_partial = key.is_none()
                    && action != Action::Administer
                    && !scope.as_ref().is_some_and(Scope::is_everything);
                (
                    format!(
                        "{own}{held}{}",
                        if is_partial { ", though not for every table" } else { "" }
                    ),
                    giver,
                )
            }
            (false, Some(rule), _) => (format!("{} takes it away", cite(rule)), denier),
            (false, None, Some(None)) => ("none of the token's grants gives it".to_owned(), None),
            _ if giver.is_none() && !holder.is_admin => {
                (format!("no rule gives it to {whose}"), None)
            }
            _ => (
                format!("the table is hidden on {}, and so on every ref", book.default_branch),
                None,
            ),
        };
        let place = if action.needs(false) == Some(role) { "" } else { " on a protected branch" };
        Explanation {
            is_allowed,
            reason: format!("this needs the {role} role{place}: {why}"),
            rule: rule.filter(|_| shows_rules).cloned(),
        }
    }
}
