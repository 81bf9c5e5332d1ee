//! The outcomes of requests that a client may repeat, kept where every server finds them.

use std::time::Duration;

use morag_model::Timestamp;

use crate::db::{Statement, sql};
use crate::{Repo, Result};

/// What clients are promised. Keys are kept twice as long, for clocks that differ.
pub const IDEMPOTENCY_KEY_LIFETIME: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, PartialEq)]
pub enum Reservation {
    /// The caller is the first, and must settle the key.
    Granted,
    /// The first request is under way, or its server has died.
    Pending,
    Settled(Vec<u8>),
    UsedForAnotherRequest,
}

impl Repo {
    pub async fn reserve_key(
        &self,
        key: [u8; 32],
        request: [u8; 32],
        now: Timestamp,
    ) -> Result<Reservation> {
        let oldest = now.micros() - 2 * IDEMPOTENCY_KEY_LIFETIME.as_micros() as i64;
        let insert = sql(
            "INSERT INTO idempotency_keys (repository_id, key_hash, request_hash, created_at) \
            VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING created_at",
        );
        let select =
            sql("SELECT * FROM idempotency_keys WHERE repository_id = $1 AND key_hash = $2");

        let mut transaction = self.store().db().begin().await?;
        transaction
            .run(sql("DELETE FROM idempotency_keys WHERE created_at < $1").bind(oldest))
            .await?;
        if !transaction.run(self.with_key(insert, key).bind(request).bind(now)).await?.is_empty() {
            return transaction.commit().await.map(|()| Reservation::Granted);
        }
        Ok(match transaction.run(self.with_key(select, key)).await?.first() {
            Some(row) if row.hash("request_hash")? != request => Reservation::UsedForAnotherRequest,
            Some(row) => row
                .get::<Option<Vec<u8>>>("outcome")?
                .map_or(Reservation::Pending, Reservation::Settled),
            None => Reservation::Pending,
        })
    }

    /// With no outcome, the request has had no effect and may run again.
    pub async fn settle_key(&self, key: [u8; 32], outcome: Option<Vec<u8>>) -> Result<()> {
        let update = sql(
            "UPDATE idempotency_keys SET outcome = $3 WHERE repository_id = $1 AND key_hash = $2",
        );
        let delete = sql("DELETE FROM idempotency_keys WHERE repository_id = $1 AND key_hash = $2");
        let statement = match outcome {
            Some(outcome) => self.with_key(update, key).bind(outcome),
            None => self.with_key(delete, key),
        };
        self.store().db().write(statement).await.map(drop)
    }

    fn with_key(&self, statement: Statement, key: [u8; 32]) -> Statement {
        statement.bind(self.id()).bind(key)
    }
}
