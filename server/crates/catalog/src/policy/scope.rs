//! The keys that a caller's rights reach on one ref.

use std::sync::Arc;

use morag_model::{Change, Conflict, ConflictKind, Key, Pattern};

use super::index::PatternIndex;

/// Key patterns, shared between scopes. Two are equal if they are the same set.
#[derive(Clone, Debug)]
pub(super) struct KeySet(Arc<PatternIndex<()>>);

/// A key is in it if it is in any of its reaches.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scope(Vec<Reach>);

#[derive(Clone, Debug, PartialEq)]
struct Reach {
    /// A key must be in some set of each.
    limits: Vec<Vec<KeySet>>,
    denied: Vec<KeySet>,
}

impl FromIterator<Pattern> for KeySet {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Self {
        Self(Arc::new(patterns.into_iter().map(|pattern| (pattern, ())).collect()))
    }
}

impl PartialEq for KeySet {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl KeySet {
    /// Only a pattern of nothing but `*` matches no text at all.
    pub fn is_everything(&self) -> bool {
        self.0.matches("")
    }

    /// To deny a namespace is to deny what it holds, and `hr.*` takes `hr` with it.
    pub fn denies(&self, key: &Key, is_namespace: bool) -> bool {
        key.ancestors().chain([key.clone()]).any(|level| self.0.matches(&level.to_string()))
            || is_namespace && self.0.matches(&format!("{key}."))
    }
}

impl Scope {
    /// `None` if that plainly leaves nothing.
    pub(super) fn of(mut limits: Vec<Vec<KeySet>>, denied: Vec<KeySet>) -> Option<Self> {
        if limits.iter().any(Vec::is_empty) || denied.iter().any(KeySet::is_everything) {
            return None;
        }
        limits.retain(|sets| !sets.iter().any(KeySet::is_everything));
        Some(Self(vec![Reach { limits, denied }]))
    }

    pub fn everything() -> Self {
        Self(vec![Reach { limits: Vec::new(), denied: Vec::new() }])
    }

    pub fn union(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn is_everything(&self) -> bool {
        self.0.iter().any(|reach| reach.limits.is_empty() && reach.denied.is_empty())
    }

    /// May say no when only several patterns together include one of `other`'s.
    pub fn includes(&self, other: &Self) -> bool {
        // Only a `*` can match a `*`, so a pattern that matches another's text includes it.
        let within = |inner: &[KeySet], outer: &[KeySet]| {
            let mut patterns =
                inner.iter().filter(|set| !outer.contains(set)).flat_map(|set| set.0.patterns());
            patterns.all(|pattern| outer.iter().any(|set| set.0.matches(pattern.as_str())))
        };
        let includes = |outer: &Reach, inner: &Reach| {
            within(&outer.denied, &inner.denied)
                && outer
                    .limits
                    .iter()
                    .all(|limit| inner.limits.iter().any(|own| within(own, limit)))
        };
        other.0.iter().all(|inner| self.0.iter().any(|outer| includes(outer, inner)))
    }

    /// `sales.*` also covers the namespace `sales` itself.
    pub fn covers(&self, key: &Key, is_namespace: bool) -> bool {
        self.matches(key, is_namespace, PatternIndex::matches)
    }

    /// Also shows the namespaces on the way to a covered key.
    pub fn shows(&self, key: &Key, is_namespace: bool) -> bool {
        self.matches(key, is_namespace, PatternIndex::reaches_under)
    }

    pub fn shows_change(&self, change: &Change) -> bool {
        let mut sides = change.before.iter().chain(&change.after);
        sides.all(|content| self.shows(&change.key, content.is_namespace()))
    }

    pub fn shows_conflict(&self, conflict: &Conflict) -> bool {
        let is_namespace = matches!(
            conflict.kind,
            ConflictKind::NamespaceAbsent | ConflictKind::NamespaceNotEmpty
        );
        self.shows(&conflict.key, is_namespace)
    }

    fn matches(
        &self,
        key: &Key,
        is_namespace: bool,
        matches_inside: fn(&PatternIndex<()>, &str) -> bool,
    ) -> bool {
        if self.is_everything() {
            return true;
        }
        let (name, inside) = (key.to_string(), format!("{key}."));
        let allows = |KeySet(set): &KeySet| {
            set.matches(&name) || is_namespace && matches_inside(set, &inside)
        };
        self.0.iter().any(|reach| {
            reach.limits.iter().all(|sets| sets.iter().any(allows))
                && !reach.denied.iter().any(|set| set.denies(key, is_namespace))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn scope<T: AsRef<str>>(allowed: &[T], denied: &[T]) -> Option<Scope> {
        let sets = |texts: &[T]| {
            texts.iter().map(|text| KeySet::from_iter([text.as_ref().parse().unwrap()])).collect()
        };
        Scope::of(vec![sets(allowed)], sets(denied))
    }

    #[test]
    fn a_key_pattern_reaches_its_namespace_and_shows_the_way_there() {
        let scope = scope(&["eu.sales.*"], &["eu.sales.pay", "*.pii.*"]).unwrap();
        for (key, is_namespace, covers, shows) in [
            ("eu.sales.orders", false, true, true),
            ("eu.sales", true, true, true),
            ("eu.sales", false, false, false),
            ("eu", true, false, true),
            ("eu.hr", true, false, false),
            ("eu.salesforce", true, false, false),
            ("`eu.sales.orders`", true, false, false),
            ("eu.sales.pay.rates", false, false, false),
            ("eu.sales.payments", false, true, true),
            ("eu.sales.pii", true, false, false),
        ] {
            let key = key.parse().unwrap();
            assert_eq!(
                (scope.covers(&key, is_namespace), scope.shows(&key, is_namespace)),
                (covers, shows),
                "{key}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(3000) })]

        #[test]
        fn a_scope_that_includes_another_hides_nothing_that_the_other_shows(
            sets in prop::collection::vec(prop::collection::vec("[ab*][.*]?[ab*]?", 0..3), 4),
            key in "[ab](\\.[ab]){0,2}",
            is_namespace: bool,
        ) {
            if let (Some(outer), Some(inner)) = (scope(&sets[0], &sets[1]), scope(&sets[2], &sets[3])) {
                let key = key.parse().unwrap();
                prop_assert!(!outer.includes(&inner) || outer.shows(&key, is_namespace) || !inner.shows(&key, is_namespace));
            }
        }
    }
}
