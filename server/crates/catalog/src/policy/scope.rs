//! The keys that a caller's grants reach on one ref.

use morag_model::{Change, Conflict, ConflictKind, Key, Pattern};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scope {
    granted: Vec<Pattern>,
    /// A key must match one of these too. It is the same in all of a caller's scopes.
    ceiling: Vec<Pattern>,
}

impl Scope {
    /// `None` if nothing is granted. An empty `ceiling` is no ceiling.
    pub(super) fn of(granted: Vec<Pattern>, ceiling: &[Pattern]) -> Option<Self> {
        let ceiling =
            if ceiling.is_empty() { vec![Pattern::everything()] } else { ceiling.to_vec() };
        (!granted.is_empty()).then_some(Self { granted, ceiling })
    }

    pub fn everything() -> Self {
        Self { granted: vec![Pattern::everything()], ceiling: vec![Pattern::everything()] }
    }

    pub fn union(mut self, other: Self) -> Self {
        self.granted.extend(other.granted);
        self.granted.sort();
        self.granted.dedup();
        self
    }

    pub fn is_everything(&self) -> bool {
        self.layers().all(|layer| layer.iter().any(Pattern::matches_everything))
    }

    /// May say no when only several patterns together include one of `other`'s.
    pub fn includes(&self, other: &Self) -> bool {
        let within = |inner: &[Pattern], outer: &[Pattern]| {
            inner.iter().all(|a| outer.iter().any(|b| b.includes(a)))
        };
        self.layers().all(|outer| other.layers().any(|inner| within(inner, outer)))
    }

    fn layers(&self) -> impl Iterator<Item = &[Pattern]> {
        [self.granted.as_slice(), self.ceiling.as_slice()].into_iter()
    }

    /// `sales.*` also covers the namespace `sales` itself.
    pub fn covers(&self, key: &Key, is_namespace: bool) -> bool {
        self.matches(key, is_namespace, Pattern::matches)
    }

    /// Also shows the namespaces on the way to a covered key.
    pub fn shows(&self, key: &Key, is_namespace: bool) -> bool {
        self.matches(key, is_namespace, Pattern::reaches_under)
    }

    pub fn shows_change(&self, change: &Change) -> bool {
        self.shows(&change.key, change.is_namespace())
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
        matches_inside: fn(&Pattern, &str) -> bool,
    ) -> bool {
        if self.is_everything() {
            return true;
        }
        let (name, inside) = (key.to_string(), format!("{key}."));
        let reaches = |pattern: &Pattern| {
            pattern.matches(&name) || is_namespace && matches_inside(pattern, &inside)
        };
        self.layers().all(|layer| layer.iter().any(reaches))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_pattern_reaches_its_namespace_and_shows_the_way_there() {
        let scope = Scope::of(vec!["eu.sales.*".parse().unwrap()], &[]).unwrap();
        for (key, is_namespace, covers, shows) in [
            ("eu.sales.orders", false, true, true),
            ("eu.sales", true, true, true),
            ("eu.sales", false, false, false),
            ("eu", true, false, true),
            ("eu.hr", true, false, false),
            ("eu.salesforce", true, false, false),
            ("`eu.sales.orders`", true, false, false),
        ] {
            let key = key.parse().unwrap();
            assert_eq!(
                (scope.covers(&key, is_namespace), scope.shows(&key, is_namespace)),
                (covers, shows),
                "{key}"
            );
        }
    }
}
