//! Which column a field ID stands for. Two branches hand out the same IDs, so an ID alone is no identity.

use std::collections::BTreeMap;

use morag_model::Problem;
use serde_json::Value;

use crate::schema::Schema;

/// Every form that each column has had, the first one first.
pub(crate) struct ColumnHistory {
    forms: BTreeMap<i32, Vec<Form>>,
    /// Whether no schema has been removed.
    is_whole: bool,
}

#[derive(PartialEq)]
struct Form {
    name: String,
    data_type: String,
    default: Value,
}

impl ColumnHistory {
    pub fn of(schemas: &[Schema]) -> Result<Self, Problem> {
        let mut forms: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for schema in schemas {
            schema.visit(&mut |column, field| {
                let form = Form {
                    name: column.name,
                    data_type: column.data_type.replace(' ', ""),
                    default: field["initial-default"].clone(),
                };
                let known = forms.entry(column.id).or_default();
                known.extend((known.last() != Some(&form)).then_some(form));
                Ok(())
            })?;
        }
        Ok(Self {
            forms,
            is_whole: schemas.iter().all(|schema| (schema.schema_id as usize) < schemas.len()),
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = i32> {
        self.forms.keys().copied()
    }

    pub fn has(&self, id: i32) -> bool {
        self.forms.contains_key(&id)
    }

    /// The two columns' first names, if the ID stands for a different one in each.
    pub fn clash<'a>(&'a self, other: &'a Self, id: i32) -> Option<[&'a str; 2]> {
        let (ours, theirs) = (self.forms.get(&id)?, other.forms.get(&id)?);
        let is_same = ours[0] == theirs[0]
            || !self.is_whole && theirs.contains(&ours[0])
            || !other.is_whole && ours.contains(&theirs[0]);
        (!is_same).then(|| [ours[0].name.as_str(), theirs[0].name.as_str()])
    }
}
