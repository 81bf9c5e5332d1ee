//! The statements about branches and tags. Their results have the columns that Nessie's have.

use morag_model::{
    CreateRef, Key, Merge, ProblemCode, RefKind, RefName, Reference, ResultColumn, Revision,
    SqlResult,
};
use morag_query::{Parsed, Statement};

use crate::{OpenRepo, RefQuery, Result};

fn result<const N: usize>(
    names: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> SqlResult {
    SqlResult {
        columns: names
            .map(|name| ResultColumn { name: name.to_owned(), data_type: "string".to_owned() })
            .into(),
        rows: rows.into_iter().map(|row| row.map(Into::into).into()).collect(),
        has_more: false,
    }
}

fn references(all: impl IntoIterator<Item = Reference>) -> SqlResult {
    let row = |found: Reference| {
        let kind = if found.kind == RefKind::Tag { "Tag" } else { "Branch" };
        [kind.to_owned(), found.name.to_string(), found.head.to_string()]
    };
    result(["refType", "name", "hash"], all.into_iter().map(row))
}

impl OpenRepo {
    pub(super) async fn branch_statement(
        &self,
        Parsed { statement, within }: Parsed,
        current: Revision,
        limit: usize,
        may_write: bool,
    ) -> Result<SqlResult> {
        let current_ref = || -> Result<RefName> {
            current.as_head().cloned().ok_or_else(|| {
                ProblemCode::Invalid
                    .because(format!("{current} is not a branch or a tag; name one"))
            })
        };
        if let Some(name) = within
            .as_ref()
            .filter(|_| statement != Statement::ShowTables)
            .and_then(|name| name.parse().ok())
            && self.reference(&name).await.is_ok()
        {
            return Err(ProblemCode::Invalid.because(format!(
                "IN names a catalog, and {name} is a ref; use INTO, FROM or TO"
            )));
        }
        Ok(match statement {
            Statement::ListReferences => {
                let page = self.refs(RefQuery { limit, ..RefQuery::default() }).await?;
                SqlResult {
                    has_more: page.next.is_some(),
                    ..references(page.refs.into_iter().map(|listed| listed.reference))
                }
            }
            Statement::ShowReference => references([self.reference(&current_ref()?).await?]),
            Statement::ShowLog(revision) => {
                let page = self.log(revision.as_ref().unwrap_or(&current), limit).await?;
                let rows = page.commits.iter().map(|commit| {
                    let meta = &commit.meta;
                    let (author_time, time) =
                        (commit.author_time().to_string(), commit.original_time().to_string());
                    [
                        commit.authors().join(", "),
                        meta.committer.clone(),
                        commit.id.to_string(),
                        meta.message.clone(),
                        meta.signed_off_by.join(", "),
                        author_time,
                        time,
                    ]
                });
                let names = [
                    "author",
                    "committer",
                    "hash",
                    "message",
                    "signedOffBy",
                    "authorTime",
                    "committerTime",
                ];
                SqlResult { has_more: page.next.is_some(), ..result(names, rows) }
            }
            Statement::ShowTables => {
                let (at, namespace) = (
                    self.resolve(&current).await?,
                    within.map(|name| name.parse::<Key>()).transpose()?,
                );
                if let Some(namespace) = &namespace {
                    self.namespace_at(&at, namespace).await?;
                }
                let found = self
                    .find_tables(&at, limit + 1, |key| {
                        namespace.is_none() || key.parent() == namespace
                    })
                    .await?;
                let rows = found
                    .iter()
                    .take(limit)
                    .map(|entry| [entry.key.to_string(), entry.content.kind().to_string()]);
                SqlResult { has_more: found.len() > limit, ..result(["name", "kind"], rows) }
            }
            Statement::Create { kind, name, from, if_absent } if may_write => {
                match self
                    .create_ref(CreateRef {
                        name: name.clone(),
                        kind,
                        from: Some(from.unwrap_or(current)),
                    })
                    .await
                {
                    Err(problem) if if_absent && problem.code == ProblemCode::AlreadyExists => {
                        references([self.reference(&name).await?])
                    }
                    outcome => references([outcome?]),
                }
            }
            Statement::Drop { kind, name, if_present } if may_write => {
                match self.delete_ref(&name, kind, None).await {
                    Err(problem) if !(if_present && problem.code == ProblemCode::NoSuchRef) => {
                        return Err(problem);
                    }
                    _ => result(["status"], [["OK".to_owned()]]),
                }
            }
            Statement::Assign { kind, name, to } if may_write => {
                let found = self.reference(&name.map_or_else(current_ref, Ok)?).await?;
                let to = self.resolve(&self.or_default_branch(to)).await?;
                references([self.reset_ref(&found.name, kind, found.head, &to).await?])
            }
            Statement::Merge { source, into } if may_write => {
                let into = into.unwrap_or_else(|| self.info().default_branch.clone());
                let report = self.merge(Merge::new(source.unwrap_or(current), into)).await?;
                let head = report.commit.map_or(report.previous_head, |commit| commit.id);
                result(["name", "hash"], [[report.branch.to_string(), head.to_string()]])
            }
            _ => {
                return Err(ProblemCode::Invalid
                    .because("a statement that changes a ref cannot be downloaded"));
            }
        })
    }
}
