//! A table's name can choose its ref.

use crate::{CommitPrefix, Revision, Start, Step};

impl Revision {
    /// Splits `orders@dev`, `orders@dev#1f2e3d4c` or `orders#2026-03-01T00:00:00Z`, read at this revision.
    /// `None` if the name chooses nothing, and so is all name.
    pub fn chosen_in<'a>(&self, name: &'a str) -> Option<(&'a str, Revision)> {
        let (rest, point) =
            name.rsplit_once('#').map_or((name, None), |(rest, point)| (rest, Some(point)));
        let (plain, mut revision) = match rest.rsplit_once('@') {
            Some((plain, chosen)) => (plain, chosen.parse().ok()?),
            None => (rest, point.map(|_| self.clone())?),
        };
        match point.map(|point| (point.parse::<CommitPrefix>(), point)) {
            Some((Ok(hash), _)) => {
                revision = revision
                    .ref_name()
                    .cloned()
                    .map_or(Start::Commit(hash.clone()), |name| Start::Pinned(name, hash))
                    .into();
            }
            Some((Err(_), time)) => revision.steps.push(Step::AsOf(time.parse().ok()?)),
            None => {}
        }
        (!plain.is_empty()).then_some((plain, revision))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_chooses_a_revision_only_if_all_of_it_makes_sense() {
        for (name, expected) in [
            ("orders@etl/today", Some("orders etl/today")),
            ("orders@dev#1f2e3d4c", Some("orders dev@1f2e3d4c")),
            ("orders#1f2e3d4c", Some("orders main@1f2e3d4c")),
            ("orders@1f2e3d4c", Some("orders 1f2e3d4c")),
            ("a@b@dev#2026-03-01T01:00:00+01:00", Some("a@b dev*2026-03-01T00:00:00.000000Z")),
            ("orders", None),
            ("orders#1", None),
            ("orders@dev#yesterday", None),
            ("orders@5 pm", None),
            ("@dev", None),
        ] {
            let split = "main".parse::<Revision>().unwrap().chosen_in(name);
            assert_eq!(
                split.map(|(plain, at)| format!("{plain} {at}")).as_deref(),
                expected,
                "{name}"
            );
        }
    }
}
