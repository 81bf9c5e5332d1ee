//! The statements of Nessie's SQL, which are about branches and need no query engine.

use std::str::FromStr;

use morag_model::{Invalid, Problem, RefKind, RefName, Revision, Start, Step};

use crate::invalid;

/// Where a ref is absent, the statement means the one that it is run at.
#[derive(Debug, PartialEq)]
pub enum Statement {
    /// Anything else.
    Query,
    Create {
        kind: RefKind,
        name: RefName,
        from: Option<Revision>,
        if_absent: bool,
    },
    Drop {
        kind: RefKind,
        name: RefName,
        if_present: bool,
    },
    Assign {
        kind: RefKind,
        name: Option<RefName>,
        to: Option<Revision>,
    },
    Merge {
        source: Option<Revision>,
        into: Option<RefName>,
    },
    ListReferences,
    ShowReference,
    ShowLog(Option<Revision>),
    ShowTables,
}

pub struct Parsed {
    pub statement: Statement,
    /// What follows `IN`: Spark's name for its catalog, or for `SHOW TABLES` a namespace.
    pub within: Option<String>,
}

/// No statement here has more.
const MAX_WORDS: usize = 32;

/// A word, and whether it was in quotes and so is no keyword.
struct Words(std::iter::Peekable<std::vec::IntoIter<(String, bool)>>);

impl Words {
    fn split(mut text: &str) -> Self {
        let mut words = Vec::new();
        while words.len() < MAX_WORDS {
            text = text.trim_start();
            let up_to = |end: &str, from: usize| {
                text[from..].split_once(end).unwrap_or((&text[from..], ""))
            };
            text = match text.chars().next() {
                None => break,
                Some('-') if text.starts_with("--") => up_to("\n", 2).1,
                Some('/') if text.starts_with("/*") => up_to("*/", 2).1,
                Some('`' | '\'' | '"') => {
                    let (word, rest) = up_to(&text[..1], 1);
                    words.push((word.to_owned(), true));
                    rest
                }
                Some(first) => {
                    let end = text
                        .find(|c: char| c.is_whitespace() || c == ';')
                        .unwrap_or(text.len())
                        .max(first.len_utf8());
                    words.push((text[..end].to_owned(), false));
                    &text[end..]
                }
            };
        }
        words.pop_if(|(word, is_quoted)| word == ";" && !*is_quoted);
        Self(words.into_iter().peekable())
    }

    fn take(&mut self, keyword: &str) -> bool {
        self.0
            .next_if(|(word, is_quoted)| !is_quoted && word.eq_ignore_ascii_case(keyword))
            .is_some()
    }

    fn kind(&mut self) -> Option<RefKind> {
        RefKind::ALL.iter().copied().find(|kind| self.take(kind.as_str()))
    }

    fn name<T: FromStr<Err = Invalid>>(&mut self) -> Result<T, Problem> {
        Ok(self
            .0
            .next()
            .ok_or_else(|| invalid("the statement ends where a name should be"))?
            .0
            .parse()?)
    }

    fn optional<T: FromStr<Err = Invalid>>(&mut self) -> Result<Option<T>, Problem> {
        let is_keyword = |word: &str| {
            ["in", "into", "to", "at"].iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
        };
        let word = self.0.next_if(|(word, is_quoted)| *is_quoted || !is_keyword(word));
        Ok(word.map(|(word, _)| word.parse()).transpose()?)
    }

    /// `ref [AT hash-or-time]`.
    fn point(&mut self, revision: Option<Revision>) -> Result<Option<Revision>, Problem> {
        if !self.take("at") {
            return Ok(revision);
        }
        let name = revision
            .as_ref()
            .and_then(Revision::as_head)
            .ok_or_else(|| invalid("AT must follow the name of a ref"))?
            .clone();
        let (word, _) = self.0.next().unwrap_or_default();
        Ok(Some(match word.parse() {
            Ok(hash) => Start::Pinned(name, hash).into(),
            Err(_) => Revision { start: Start::Ref(name), steps: vec![Step::AsOf(word.parse()?)] },
        }))
    }

    fn within(&mut self) -> Result<Option<String>, Problem> {
        let missing = || invalid("the statement ends where a name should be");
        self.take("in").then(|| self.0.next().map(|(word, _)| word).ok_or_else(missing)).transpose()
    }
}

impl FromStr for Parsed {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let (mut words, mut within) = (Words::split(text), None);
        let verb = words.0.next().map(|(verb, _)| verb.to_ascii_lowercase()).unwrap_or_default();
        let statement = match (verb.as_str(), words.kind()) {
            ("create", Some(kind)) => {
                let if_absent = words.take("if") && words.take("not") && words.take("exists");
                let name = words.name()?;
                within = words.within()?;
                let from = words.take("from").then(|| words.name()).transpose()?;
                Statement::Create { kind, name, from: words.point(from)?, if_absent }
            }
            ("drop", Some(kind)) => {
                let if_present = words.take("if") && words.take("exists");
                Statement::Drop { kind, name: words.name()?, if_present }
            }
            ("assign", Some(kind)) => {
                let name = words.optional()?;
                let to = words.take("to").then(|| words.name()).transpose()?;
                Statement::Assign { kind, name, to: words.point(to)? }
            }
            ("merge", Some(RefKind::Branch)) => Statement::Merge {
                source: words.optional()?,
                into: words.take("into").then(|| words.name()).transpose()?,
            },
            ("list", None) if words.take("references") => Statement::ListReferences,
            ("show", None) if words.take("reference") => Statement::ShowReference,
            ("show", None) if words.take("tables") => Statement::ShowTables,
            ("show", None) if words.take("log") => {
                let revision = words.optional()?;
                Statement::ShowLog(words.point(revision)?)
            }
            ("use", None) => {
                return Err(invalid(
                    "each statement stands alone; choose its ref with --ref, or name it as in \"orders@dev\"",
                ));
            }
            _ => return Ok(Self { statement: Statement::Query, within }),
        };
        let within = words.within()?.or(within);
        match words.0.next() {
            Some((word, _)) => Err(invalid(format!("the statement should end before {word:?}"))),
            None => Ok(Self { statement, within }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_nessies_grammar() {
        let (name, at) = (|text: &str| text.parse().unwrap(), |text: &str| text.parse().ok());
        let kind = RefKind::Branch;
        for (text, expected) in [
            (
                "create branch IF NOT EXISTS etl/a IN nessie FROM main;",
                Statement::Create { kind, name: name("etl/a"), from: at("main"), if_absent: true },
            ),
            (
                "-- tidy\nDROP BRANCH `in` IN nessie",
                Statement::Drop { kind, name: name("in"), if_present: false },
            ),
            (
                "ASSIGN BRANCH TO main AT 1f2e3d4c",
                Statement::Assign { kind, name: None, to: at("main@1f2e3d4c") },
            ),
            ("MERGE BRANCH INTO main", Statement::Merge { source: None, into: Some(name("main")) }),
            (
                "SHOW LOG dev AT `2026-03-01T00:00:00Z`",
                Statement::ShowLog(at("dev*2026-03-01T00:00:00Z")),
            ),
            ("LIST REFERENCES; -- all", Statement::ListReferences),
            ("SELECT 'é; DROP BRANCH x", Statement::Query),
            ("CREATE TABLE t (a int)", Statement::Query),
        ] {
            assert_eq!(text.parse::<Parsed>().unwrap().statement, expected, "{text}");
        }
    }

    #[test]
    fn a_word_too_many_or_too_few_is_no_other_statement() {
        for text in [
            "DROP BRANCH",
            "DROP BRANCH a b",
            "MERGE BRANCH a TO b",
            "MERGE BRANCH a; DROP TAG b",
            "USE REFERENCE dev",
        ] {
            assert!(text.parse::<Parsed>().is_err(), "{text}");
        }
    }
}
