//! Temporary keys that read a table, and write only in a private folder of it.

use morag_model::{Key, ProblemCode, Revision};
use morag_tables::location::{self, is_on_s3, normal};
use morag_tables::{Reach, S3, TemporaryKeys, Writable};

use super::{PrivateWriter, Ticket, unless_refused};
use crate::errors::OrProblem;
use crate::{OpenRepo, Result, Table};

pub struct Vended {
    pub keys: TemporaryKeys,
    pub may_write: bool,
}

impl OpenRepo {
    /// Keys for the table, if its store hands out any. They open the writers' folders if
    /// the caller may write the table.
    pub async fn vend(
        &self,
        revision: &Revision,
        key: &Key,
        table: &Table,
        writers: &[PrivateWriter],
    ) -> Result<Option<Vended>> {
        let Some(s3) = self.s3_of(&*table.file).filter(|s3| s3.can_vend()) else { return Ok(None) };
        let Some(home) = normal(table.file.home()) else { return Ok(None) };
        let may_write = !writers.is_empty()
            && unless_refused(self.require_writer(revision, key).await)?.is_some();
        let write = writers
            .iter()
            .filter(|_| may_write)
            .map(|writer| self.private_folder(&home, &writer.name()));
        let mut reach = Reach { read: Vec::new(), write: write.collect() };
        for location in self.readable_locations(key, table).await? {
            reach.read.push(location);
            if !reach.fits_a_policy() {
                reach.read.pop();
            }
        }
        if !(reach.fits_a_policy() && (table.is_staged() || reach.read.contains(&home))) {
            return Ok(None);
        }
        Ok(Some(Vended { keys: self.keys_for(s3, &reach).await?, may_write }))
    }

    /// Those that this state of the table uses come first, so that another branch cannot crowd them out.
    async fn readable_locations(&self, key: &Key, table: &Table) -> Result<Vec<String>> {
        let Some(id) = &table.id else { return Ok(Vec::new()) };
        let mut used = self.own_claims(key, table).await?;
        let mut locations = self.repo.whole_locations_of(id).await.or_problem()?;
        locations.retain(|location| is_on_s3(location));
        if locations.len() > 1 {
            used.extend(table.file.used_locations());
            locations.sort_by_cached_key(|location| {
                used.iter().position(|known| known == location).unwrap_or(usize::MAX)
            });
        }
        Ok(locations)
    }

    /// New keys for a client whose own are about to expire, and the table's location.
    pub async fn renew(
        &self,
        revision: &Revision,
        key: &Key,
        ticket: &Ticket,
    ) -> Result<(String, Vended)> {
        let unavailable = || {
            ProblemCode::Invalid
                .because(format!("there are no temporary keys for {key}; use remote signing"))
        };
        match self.table(revision, key).await {
            Ok(table) => {
                let mut writer = None;
                if let Some(earlier) = ticket.writer {
                    writer = self.resume(table.file.home(), earlier).await?;
                }
                let vended = self.vend(revision, key, &table, writer.as_slice()).await?;
                Ok((table.file.home().to_owned(), vended.ok_or_else(unavailable)?))
            }
            Err(absent) => {
                let folder = self.staged_folder(revision, key, ticket, absent).await?;
                let s3 = self
                    .warehouse
                    .s3()
                    .filter(|s3| s3.can_vend() && is_on_s3(&folder))
                    .ok_or_else(unavailable)?;
                let home = location::around_own_folder(&folder).unwrap_or_default().to_owned();
                let keys =
                    self.keys_for(s3, &Reach { read: Vec::new(), write: vec![folder] }).await?;
                Ok((home, Vended { keys, may_write: true }))
            }
        }
    }

    async fn keys_for(&self, s3: &S3, reach: &Reach) -> Result<TemporaryKeys> {
        if reach.write.is_empty() {
            s3.vend_shared(reach).await
        } else {
            s3.vend(reach, self.caller.name()).await
        }
    }
}
