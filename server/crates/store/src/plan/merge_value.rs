//! The three-way merge of one key.

use morag_model::{
    ConflictKind, Content, Key, KeyRule, MergeMode, MergeRules, Payload, Properties,
};

/// A key's value at the merge base.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Base {
    Known(Option<Content>),
    /// Several merge bases conflict on it, so it equals neither side.
    Disputed,
}

pub(super) fn merge_value(
    base: &Base,
    target: Option<&Content>,
    source: Option<&Content>,
) -> Result<Option<Content>, ConflictKind> {
    if Content::same(source, target) {
        return Ok(target.cloned());
    }
    let Base::Known(base) = base else { return Err(ConflictKind::BothChanged) };
    let base = base.as_ref();

    if let Some(merged) = merge_namespaces(base, target, source) {
        Ok(Some(merged))
    } else if Content::same(source, base) {
        Ok(target.cloned())
    } else if Content::same(target, base) {
        Ok(source.cloned())
    } else if base.is_none() {
        Err(ConflictKind::BothAdded)
    } else if source.is_none() || target.is_none() {
        Err(ConflictKind::RemovedAndChanged)
    } else {
        Err(ConflictKind::BothChanged)
    }
}

/// Lets the caller's rules overrule what the three-way merge made of a key.
pub(super) fn apply_rules(
    rules: &MergeRules,
    key: &Key,
    merged: Result<Option<Content>, ConflictKind>,
    target: &Option<Content>,
    source: Option<Content>,
) -> Result<Option<Content>, ConflictKind> {
    if let Some(KeyRule { expected_target: Some(expected), resolved, .. }) = rules.keys.get(key) {
        // A client cannot see `restored_from`, so it is left out of the comparison.
        let mut current = target.clone().ok_or(ConflictKind::KeyMissing)?;
        if let Payload::Table(pointer) = &mut current.payload {
            pointer.restored_from = None;
        }
        return if current == *expected {
            Ok(resolved.clone().or(source))
        } else {
            Err(ConflictKind::ValueDiffers)
        };
    }
    let are_namespaces =
        [target, &source].iter().all(|side| side.as_ref().is_some_and(Content::is_namespace));
    match (merged, rules.mode(key)) {
        (Err(ConflictKind::BothAdded), _) if rules.like_nessie && are_namespaces => Ok(source),
        (Err(_), MergeMode::Force) => Ok(source),
        (Err(_), MergeMode::Drop) => Ok(target.clone()),
        (merged, _) => merged,
    }
}

/// Merges property by property, if both sides hold a namespace and no property conflicts.
fn merge_namespaces(
    base: Option<&Content>,
    target: Option<&Content>,
    source: Option<&Content>,
) -> Option<Content> {
    let none = Properties::new();
    let base = base.and_then(Content::namespace_properties).unwrap_or(&none);
    let (ours, theirs) = (target?.namespace_properties()?, source?.namespace_properties()?);

    let mut properties = Properties::new();
    for name in ours.keys().chain(theirs.keys()) {
        let value = match (base.get(name), ours.get(name), theirs.get(name)) {
            (base, ours, theirs) if theirs == base || theirs == ours => ours,
            (base, ours, theirs) if ours == base => theirs,
            _ => return None,
        };
        properties.extend(value.map(|value| (name.clone(), value.clone())));
    }
    Some(Content { id: target?.id.clone(), payload: Payload::Namespace { properties } })
}
