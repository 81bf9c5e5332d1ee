//! The limits on SQL and row diffs.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use morag_catalog::Limits;

use super::config::File;

#[derive(Args)]
pub struct QueryArgs {
    /// How long a query or a row diff may take [default: 5m]
    #[arg(long, env = "MORAG_QUERY_TIMEOUT", value_name = "DURATION")]
    query_timeout: Option<String>,
    /// How much memory each may take; four run at once [default: 1024]
    #[arg(long, env = "MORAG_QUERY_MEMORY", value_name = "MB")]
    query_memory: Option<u32>,
}

impl QueryArgs {
    pub fn over(self, file: &File) -> Result<Limits> {
        let time = humantime::parse_duration(
            self.query_timeout.as_deref().or(file.query_timeout.as_deref()).unwrap_or("5m"),
        );
        let time = time.context("--query-timeout must be a duration such as 90s")?;
        let megabytes = self.query_memory.or(file.query_memory).unwrap_or(1024);
        ensure!(
            (Duration::from_secs(1)..=Duration::from_secs(86_400)).contains(&time),
            "--query-timeout must be from a second to a day"
        );
        ensure!(megabytes >= 256, "--query-memory must be at least 256");
        Ok(Limits { time, memory_bytes: u64::from(megabytes) << 20 })
    }
}
