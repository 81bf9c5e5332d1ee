//! Points in time.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use chrono::{DateTime, SecondsFormat, Utc};

use crate::Invalid;

/// Microseconds since the Unix epoch, written as RFC 3339.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The end of the year 9999, the last that RFC 3339 can write.
    const MAX_MICROS: i64 = 253_402_300_799_999_999;

    pub fn from_micros(micros: i64) -> Self {
        Self(micros.clamp(0, Self::MAX_MICROS))
    }

    pub fn from_millis(millis: i64) -> Self {
        Self::from_micros(millis.saturating_mul(1000))
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn now() -> Self {
        Self(0).after(std::time::UNIX_EPOCH.elapsed().unwrap_or_default())
    }

    pub fn micros(self) -> i64 {
        self.0
    }

    #[must_use]
    pub fn after(self, duration: Duration) -> Self {
        let micros = i64::try_from(duration.as_micros()).unwrap_or(i64::MAX);
        Self::from_micros(self.0.saturating_add(micros))
    }

    /// For people: `2026-03-01 14:05:09 UTC`.
    pub fn readable(self) -> String {
        let exact = self.utc().to_rfc3339_opts(SecondsFormat::Secs, true);
        exact.replace('T', " ").replace('Z', " UTC")
    }

    fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.0).unwrap_or_default()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.utc().to_rfc3339_opts(SecondsFormat::Micros, true))
    }
}

impl FromStr for Timestamp {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        DateTime::parse_from_rfc3339(text)
            .map(|time| Self::from_micros(time.timestamp_micros()))
            .map_err(|_| Invalid::new("time", text, "write it like 2026-03-01T14:05:09Z"))
    }
}

written_as_text!(Timestamp);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_any_zone_and_writes_utc() {
        let time: Timestamp = "2026-03-01T15:05:09.25+01:00".parse().unwrap();
        assert_eq!(time.to_string(), "2026-03-01T14:05:09.250000Z");
        assert_eq!(time.readable(), "2026-03-01 14:05:09 UTC");
    }

    #[test]
    fn the_farthest_time_still_round_trips() {
        let far = Timestamp::now().after(Duration::MAX);
        assert_eq!(far.to_string().parse(), Ok(far));
    }
}
