//! Many patterns, searched by what their matches start with, so that their number hardly counts.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use morag_model::Pattern;

#[derive(Debug)]
pub(crate) struct PatternIndex<T> {
    by_head: BTreeMap<String, Vec<(Pattern, T)>>,
    head_lengths: BTreeSet<usize>,
}

impl<T> FromIterator<(Pattern, T)> for PatternIndex<T> {
    fn from_iter<I: IntoIterator<Item = (Pattern, T)>>(entries: I) -> Self {
        let mut by_head: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in entries {
            by_head.entry(entry.0.head().to_owned()).or_default().push(entry);
        }
        Self { head_lengths: by_head.keys().map(String::len).collect(), by_head }
    }
}

impl<T> PatternIndex<T> {
    pub fn matching(&self, text: &str) -> impl Iterator<Item = &T> {
        self.with_head_of(text).filter(|(pattern, _)| pattern.matches(text)).map(|(_, value)| value)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.matching(text).next().is_some()
    }

    /// Whether any matches some text that starts with `prefix`.
    pub fn reaches_under(&self, prefix: &str) -> bool {
        let next_head =
            self.by_head.range::<str, _>((Bound::Included(prefix), Bound::Unbounded)).next();
        next_head.is_some_and(|(head, _)| head.starts_with(prefix))
            || self.with_head_of(prefix).any(|(pattern, _)| pattern.reaches_under(prefix))
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.by_head.values().flatten().map(|(pattern, _)| pattern)
    }

    fn with_head_of(&self, text: &str) -> impl Iterator<Item = &(Pattern, T)> {
        let heads = self.head_lengths.range(..=text.len()).filter_map(|&length| text.get(..length));
        heads.filter_map(|head| self.by_head.get(head)).flatten()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn agrees_with_trying_each(texts in prop::collection::vec("[aé.*]{1,4}", 0..6), text in "[aé.]{0,5}") {
            let patterns: Vec<Pattern> = texts.iter().map(|text| text.parse().unwrap()).collect();
            let index: PatternIndex<()> = patterns.iter().map(|pattern| (pattern.clone(), ())).collect();
            prop_assert_eq!(index.matching(&text).count(), patterns.iter().filter(|pattern| pattern.matches(&text)).count());
            prop_assert_eq!(index.reaches_under(&text), patterns.iter().any(|pattern| pattern.reaches_under(&text)));
        }
    }
}
