//! Requests that take effect once, however often a client sends them.

use std::time::Duration;

use morag_model::{ProblemCode, Timestamp};
use morag_store::Reservation;
use sha2::{Digest, Sha256};

use crate::errors::OrProblem;
use crate::{OpenRepo, Result};

/// The right to carry out a request. Unless it is settled, the request's outcome stays unknown.
pub struct Reserved([u8; 32]);

pub enum Attempt {
    First(Reserved),
    /// With the outcome of the first.
    Repeat(Vec<u8>),
}

impl OpenRepo {
    /// A key is the caller's own: no one else can learn its outcome, or use it up.
    pub async fn begin_once(&self, key: &str, request: &[&[u8]]) -> Result<Attempt> {
        const PATIENCE: (usize, Duration) = (25, Duration::from_millis(200));
        let (key, request) =
            (digest(&[self.caller.fingerprint().as_bytes(), key.as_bytes()]), digest(request));
        for _ in 0..PATIENCE.0 {
            match self.repo.reserve_key(key, request, Timestamp::now()).await.or_problem()? {
                Reservation::Granted => return Ok(Attempt::First(Reserved(key))),
                Reservation::Settled(outcome) => return Ok(Attempt::Repeat(outcome)),
                Reservation::Pending => tokio::time::sleep(PATIENCE.1).await,
                Reservation::UsedForAnotherRequest => {
                    return Err(ProblemCode::Invalid
                        .because("this Idempotency-Key has been used for another request"));
                }
            }
        }
        Err(ProblemCode::OutcomeUnknown.because(
            "an earlier request with this Idempotency-Key has not finished, and may take effect",
        ))
    }

    /// With no outcome, the request has had no effect and may run again.
    pub async fn settle(&self, reserved: Reserved, outcome: Option<Vec<u8>>) {
        if let Err(error) = self.repo.settle_key(reserved.0, outcome).await {
            tracing::warn!(%error, "could not record a request's outcome; a repeat will be told that it is unknown");
        }
    }
}

pub(crate) fn digest(parts: &[&[u8]]) -> [u8; 32] {
    let add = |hash: Sha256, part: &&[u8]| {
        hash.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
    };
    parts.iter().fold(Sha256::new(), add).finalize().into()
}
