//! Passwords, as Argon2id hashes with the crate's default cost.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use morag_model::ProblemCode;
use tokio::sync::Semaphore;

use crate::Result;

const LENGTHS: std::ops::RangeInclusive<usize> = 10..=256;

/// Each hash takes 19 MiB and a core.
static TURNS: Semaphore = Semaphore::const_new(2);

pub(crate) async fn hash(password: String) -> Result<String> {
    if !LENGTHS.contains(&password.chars().count()) {
        return Err(ProblemCode::Invalid.because("a password needs 10 to 256 characters"));
    }
    let hashed = in_turn(move || {
        Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string())
    })
    .await?;
    hashed.map_err(|error| {
        ProblemCode::Internal.because(format!("the password could not be hashed: {error}"))
    })
}

/// Takes as long with no hash, so that the time does not tell which users exist.
pub(crate) async fn verify(password: String, hash: Option<String>) -> Result<bool> {
    in_turn(move || match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
        Some(hash) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
        None => {
            drop(std::hint::black_box(Argon2::default().hash_password(password.as_bytes())));
            false
        }
    })
    .await
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let _turn = TURNS.acquire().await;
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| ProblemCode::Internal.because("hashing the password failed"))
}
