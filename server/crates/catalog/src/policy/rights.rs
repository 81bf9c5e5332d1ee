//! What a repository's rules add up to for one holder, in a form that answers quickly.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use morag_model::{
    Grant, GroupName, Pattern, Protection, RefName, Role, Rule, RuleEffect, Subject,
};
use morag_store::Principal;

use super::index::PatternIndex;
use super::scope::{KeySet, Scope};

/// A repository's rules and protections, as of one `access_version`.
pub(crate) struct RuleBook {
    pub default_branch: RefName,
    pub rules: Vec<Rule>,
    pub protections: Vec<Protection>,
    by_subject: HashMap<Subject, Vec<usize>>,
    protected: PatternIndex<()>,
}

/// An account, a token or a group, as the rules see it.
#[derive(Clone)]
pub(crate) struct Holder {
    pub subjects: Vec<Subject>,
    /// Of the installation. It has every role, less what is denied.
    pub is_admin: bool,
    pub token_grants: Option<Vec<Grant>>,
}

pub(crate) struct Rights {
    pub book: Arc<RuleBook>,
    pub holder: Holder,
    /// Each must allow a thing: the rules, and a token's own grants.
    allowed: Vec<Grants>,
    denied: Grants,
    /// Other refs start as copies of the default branch, so what is hidden there is hidden on them all.
    ceilings: Vec<Vec<KeySet>>,
    hidden_everywhere: Option<KeySet>,
    /// The highest role that holds for every key of every ref.
    everywhere: Option<Role>,
    /// No higher role holds anywhere.
    pub highest: Option<Role>,
    pub is_repo_admin: bool,
    pub has_any: bool,
    pub size: usize,
}

struct Grants(PatternIndex<(Role, KeySet)>);

impl RuleBook {
    pub fn new(default_branch: RefName, rules: Vec<Rule>, protections: Vec<Protection>) -> Self {
        let mut by_subject: HashMap<_, Vec<_>> = HashMap::new();
        for (index, rule) in rules.iter().enumerate() {
            by_subject.entry(rule.subject.clone()).or_default().push(index);
        }
        let protected =
            protections.iter().map(|protection| (protection.branches.clone().into(), ())).collect();
        Self { default_branch, rules, protections, by_subject, protected }
    }

    pub fn protects(&self, branch: &RefName) -> bool {
        self.protected.matches(branch.as_str())
    }

    pub fn rules_for(&self, holder: &Holder, effect: RuleEffect) -> impl Iterator<Item = &Rule> {
        let indexes =
            holder.subjects.iter().filter_map(|subject| self.by_subject.get(subject)).flatten();
        indexes.map(|&index| &self.rules[index]).filter(move |rule| rule.effect == effect)
    }
}

impl Holder {
    pub fn of(principal: &Principal, groups: impl IntoIterator<Item = GroupName>) -> Self {
        let token = principal.token.as_ref().map(|token| &token.details);
        let mut subjects = vec![Subject::Account(principal.account.name.clone())];
        subjects.extend(groups.into_iter().map(Subject::Group).chain([Subject::Everyone]));
        subjects.extend(token.map(|token| Subject::Token(token.name.clone())));
        Self {
            subjects,
            is_admin: principal.account.is_admin,
            token_grants: token.map(|token| token.grants.clone()),
        }
    }

    /// Someone who is in the group, or in none, and has no rule of their own.
    pub fn member_of(group: Option<GroupName>) -> Self {
        let subjects = group.map(Subject::Group).into_iter().chain([Subject::Everyone]).collect();
        Self { subjects, is_admin: false, token_grants: None }
    }

    /// With authentication off, no rule is about anyone.
    pub fn unchecked() -> Self {
        Self { subjects: Vec::new(), is_admin: true, token_grants: None }
    }
}

impl Rights {
    pub fn new(book: Arc<RuleBook>, holder: Holder) -> Self {
        let (given, denied) =
            (given_by_rules(&book, &holder), book.rules_for(&holder, RuleEffect::Deny));
        let denied: Vec<_> = denied.map(|rule| rule.grant.clone()).collect();
        let layers: Vec<&[Grant]> =
            [given.as_slice()].into_iter().chain(holder.token_grants.as_deref()).collect();
        let allowed: Vec<_> = layers.iter().map(|grants| Grants::new(grants)).collect();

        let on_default = allowed.iter().map(|grants| grants.keys(&book.default_branch, |_| true));
        let hides_keys = |grant: &&Grant| {
            grant.role == Role::Reader
                && grant.refs.matches(book.default_branch.as_str())
                && !grant.keys.matches_everything()
        };
        let hidden: Vec<_> =
            denied.iter().filter(hides_keys).map(|grant| grant.keys.clone()).collect();
        let is_unlimited =
            |role| layers.iter().all(|grants| grants.iter().any(|grant| grant.is_unlimited(role)));
        let is_shut_out = denied.iter().any(|grant| grant.is_unlimited(Role::Reader));
        Self {
            ceilings: on_default.filter(|sets| !sets.is_empty()).collect(),
            hidden_everywhere: (!hidden.is_empty()).then(|| hidden.into_iter().collect()),
            everywhere: Role::ALL
                .iter()
                .copied()
                .rfind(|&role| is_unlimited(role) && denied.iter().all(|grant| grant.role > role)),
            // No rule can keep the installation's administrators from undoing it.
            is_repo_admin: holder.is_admin && holder.token_grants.is_none()
                || is_unlimited(Role::Admin) && !is_shut_out,
            highest: layers
                .iter()
                .map(|grants| grants.iter().map(|grant| grant.role).max())
                .min()
                .flatten(),
            has_any: !given.is_empty(),
            size: given.len() + denied.len(),
            denied: Grants::new(&denied),
            allowed,
            book,
            holder,
        }
    }

    pub fn scope(&self, role: Role, name: &RefName) -> Option<Scope> {
        let limits = self.allowed.iter().map(|grants| grants.keys(name, |held| held >= role));
        let mut denied = self.denied.keys(name, |lowest| lowest <= role);
        denied.extend(self.hidden_everywhere.clone());
        Scope::of(limits.chain(self.ceilings.iter().cloned()).collect(), denied)
    }

    pub fn holds_everywhere(&self, role: Role) -> bool {
        self.everywhere >= Some(role)
    }
}

/// Before any deny rule, and before a token's own grants.
pub(crate) fn given_by_rules(book: &RuleBook, holder: &Holder) -> Vec<Grant> {
    if holder.is_admin {
        return vec![Grant {
            role: Role::Admin,
            refs: Pattern::everything(),
            keys: Pattern::everything(),
        }];
    }
    book.rules_for(holder, RuleEffect::Allow).map(|rule| rule.grant.clone()).collect()
}

impl Grants {
    fn new(grants: &[Grant]) -> Self {
        let mut grouped: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for grant in grants {
            grouped.entry((&grant.refs, grant.role)).or_default().push(grant.keys.clone());
        }
        Self(
            grouped
                .into_iter()
                .map(|((refs, role), keys)| (refs.clone(), (role, keys.into_iter().collect())))
                .collect(),
        )
    }

    fn keys(&self, name: &RefName, counts: impl Fn(Role) -> bool) -> Vec<KeySet> {
        self.0
            .matching(name.as_str())
            .filter(|(role, _)| counts(*role))
            .map(|(_, keys)| keys.clone())
            .collect()
    }
}
