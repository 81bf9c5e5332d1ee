//! The limit on failed sign-ins. Each server keeps its own count.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use morag_model::{AccountName, ProblemCode};

use crate::Result;

const WINDOW: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Attempts(Mutex<HashMap<Source, (Instant, u32)>>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Address(IpAddr),
    /// Whether or not it exists, so that the limit does not tell.
    User(AccountName),
}

impl Source {
    pub fn all(address: Option<IpAddr>, user: Option<AccountName>) -> Vec<Self> {
        // One customer has a whole /64.
        let network = address.map(|address| match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            other => other,
        });
        network.map(Self::Address).into_iter().chain(user.map(Self::User)).collect()
    }

    fn limit(&self) -> u32 {
        match self {
            Self::Address(_) => 30,
            Self::User(_) => 5,
        }
    }
}

impl Attempts {
    /// Counts it as failed from the start, or guesses made side by side would all pass.
    pub fn begin(&self, sources: &[Source], now: Instant) -> Result<()> {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        counts.retain(|_, (since, _)| now.duration_since(*since) < WINDOW);
        if sources
            .iter()
            .any(|source| counts.get(source).is_some_and(|(_, count)| *count >= source.limit()))
        {
            return Err(ProblemCode::TooManyRequests
                .because("there have been too many failed sign-ins; wait a minute"));
        }
        sources.iter().for_each(|source| counts.entry(source.clone()).or_insert((now, 0)).1 += 1);
        Ok(())
    }

    pub fn succeed(&self, sources: &[Source]) {
        let mut counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for source in sources {
            counts.entry(source.clone()).and_modify(|(_, count)| *count = count.saturating_sub(1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_is_limited_across_names_and_only_for_a_minute() {
        let (attempts, start) = (Attempts::default(), Instant::now());
        let guess = |number: u16| {
            Source::all(
                Some(Ipv6Addr::new(1, 2, 3, 4, 0, 0, 0, number).into()),
                format!("u{number}").parse().ok(),
            )
        };
        assert_eq!(
            (0..40).filter(|&number| attempts.begin(&guess(number), start).is_ok()).count(),
            30
        );
        assert!(attempts.begin(&guess(0), start + WINDOW).is_ok());
    }
}
