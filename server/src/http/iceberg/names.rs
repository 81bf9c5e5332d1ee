//! A table's name can choose its ref: `orders@dev`, `orders@dev#1f2e3d4c`, `orders#2026-03-01T00:00:00Z`.

use morag_model::{ContentKind, Key, Problem, ProblemCode, Revision};
use serde::Deserialize;

use super::{Reply, Target, no_content};

/// A table or a view, at the revision that its name or else the URL has chosen.
#[derive(Clone)]
pub struct Named {
    pub revision: Revision,
    pub key: Key,
    /// As the client wrote it.
    pub spelling: Key,
}

#[derive(Deserialize)]
pub struct Identifier {
    namespace: Vec<String>,
    name: String,
}

#[derive(Deserialize)]
pub struct Rename {
    source: Identifier,
    destination: Identifier,
}

impl Target {
    pub async fn named(&self, namespace: &Key, name: &str) -> Result<Named, Problem> {
        let spelling = namespace.child(name)?;
        if let Some((plain, revision)) = self.revision.chosen_in(name)
            && !self.is_name_in_use(&spelling).await?
        {
            return Ok(Named { revision, key: namespace.child(plain)?, spelling });
        }
        Ok(Named { revision: self.revision.clone(), key: spelling.clone(), spelling })
    }

    pub async fn identified(&self, identifier: Identifier) -> Result<Named, Problem> {
        self.named(&Key::new(identifier.namespace)?, &identifier.name).await
    }

    pub async fn rename(&self, kind: ContentKind, request: Rename) -> Reply {
        let (from, to) =
            (self.identified(request.source).await?, self.identified(request.destination).await?);
        if to.key != to.spelling {
            same_revision(&from, &to)?;
        }
        self.repo.rename(&from.revision, kind, &from.key, &to.key).await?;
        no_content()
    }

    /// Nessie's API and imports can give a table a name that looks like a choice of ref.
    async fn is_name_in_use(&self, key: &Key) -> Result<bool, Problem> {
        for kind in [ContentKind::Table, ContentKind::View] {
            match self.repo.require(&self.revision, kind, key).await {
                Ok(()) => return Ok(true),
                Err(problem)
                    if matches!(problem.code, ProblemCode::Unavailable | ProblemCode::Internal) =>
                {
                    return Err(problem);
                }
                Err(_) => {}
            }
        }
        Ok(false)
    }
}

impl Named {
    /// For one who may have meant it all as a name.
    pub fn explain(&self, problem: Problem) -> Problem {
        if self.key == self.spelling {
            return problem;
        }
        problem.code.because(format!(
            "{problem} (the name {:?} chooses the ref {})",
            self.spelling.name(),
            self.revision
        ))
    }
}

pub fn same_revision(a: &Named, b: &Named) -> Result<(), Problem> {
    (a.revision == b.revision).then_some(()).ok_or_else(|| {
        ProblemCode::Invalid.because(format!(
            "one commit changes one branch, but {} is on {} and {} on {}",
            a.key, a.revision, b.key, b.revision
        ))
    })
}
