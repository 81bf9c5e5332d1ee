//! Private folders, and how long their writers may go on using them.

use std::fmt;
use std::str::FromStr;

use morag_model::{Action, CommitId, Content, ContentId, Problem, ProblemCode, RefKind, Timestamp};
use morag_store::History;
use morag_tables::location;

use crate::errors::OrProblem;
use crate::idempotency::digest;
use crate::{OpenRepo, Result};

/// How far the clocks of two servers may differ.
const CLOCK_TOLERANCE_MICROS: i64 = 2_000_000;

/// Names a private folder, together with the caller. It holds no secret: its time is part
/// of the folder's name, so a client that changes the time gets another folder.
#[derive(Clone, Copy, Default)]
pub struct Writer {
    since: Timestamp,
    random: u64,
}

/// A writer whose folder holds nothing that a ref which is closed to the caller uses.
#[derive(Clone, Copy)]
pub struct PrivateWriter(Writer);

impl PrivateWriter {
    pub fn fresh() -> Self {
        Self(Writer { since: Timestamp::now(), random: rand::random() })
    }

    pub fn name(self) -> Writer {
        self.0
    }
}

impl fmt::Display for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:016x}", self.since.micros(), self.random)
    }
}

impl FromStr for Writer {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(since, random): (&str, &str)| {
            Some(Self {
                since: Timestamp::from_micros(since.parse().ok()?),
                random: u64::from_str_radix(random, 16).ok()?,
            })
        };
        text.split_once('-')
            .and_then(parse)
            .filter(|writer| {
                writer.since.micros() <= Timestamp::now().micros() + CLOCK_TOLERANCE_MICROS
            })
            .ok_or_else(|| {
                ProblemCode::Invalid.because("the writer is not one that Morag has named")
            })
    }
}

impl OpenRepo {
    pub fn private_folder(&self, table_location: &str, writer: &Writer) -> String {
        let hash = digest(&[
            self.info().name.as_str().as_bytes(),
            self.caller.fingerprint().as_bytes(),
            writer.to_string().as_bytes(),
        ]);
        location::private_folder(table_location, &hex::encode(&hash[..12]))
    }

    /// `None` if a ref that is closed to the caller may have come to use the writer's files.
    pub async fn resume(
        &self,
        table_location: &str,
        writer: Writer,
    ) -> Result<Option<PrivateWriter>> {
        let home = location::normal(table_location).unwrap_or_default();
        Ok(self.is_still_private(&home, &writer).await?.then_some(PrivateWriter(writer)))
    }

    async fn is_still_private(&self, home: &str, writer: &Writer) -> Result<bool> {
        const MAX_HANDOVERS: usize = 2000;
        if self.caller.is_unchecked {
            return Ok(true);
        }
        let since = Timestamp::from_micros(writer.since.micros() - CLOCK_TOLERANCE_MICROS);
        if self.policy.book().protections.iter().any(|protection| protection.created_at >= since) {
            return Ok(false);
        }
        let handovers = self.repo.handovers_since(since, MAX_HANDOVERS).await.or_problem()?;
        if handovers.len() == MAX_HANDOVERS {
            return Ok(false);
        }
        let bindings = self.repo.bindings_around(home).await.or_problem()?.into_iter();
        let tables: Vec<_> = bindings.filter_map(|binding| binding.table).collect();
        let history = self.repo.history();
        for moved in handovers {
            let permit = self.policy.permit(Action::Commit, &moved.name);
            let is_open = moved.kind == RefKind::Branch
                && permit.is_ok_and(|permit| permit.covers_everything());
            let Some(head) = moved.new_head.filter(|_| !is_open) else { continue };
            let before = match moved.old_head {
                Some(old_head) => old_head,
                None => history.as_of(head, since).await.or_problem()?,
            };
            for table in &tables {
                if state_at(&history, head, table).await?
                    != state_at(&history, before, table).await?
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

async fn state_at(
    history: &History,
    commit: CommitId,
    table: &ContentId,
) -> Result<Vec<Option<Content>>> {
    let contents = history.contents(commit).await.or_problem()?;
    contents.get_many(&contents.locate(table).await.or_problem()?).await.or_problem()
}
