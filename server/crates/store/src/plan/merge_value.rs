//! The three-way merge of one key.

use morag_model::{ConflictKind, Content, Payload, Properties};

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
