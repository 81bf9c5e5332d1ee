//! The `morag` binary: the server, and the command line that talks to it.

mod backup;
mod cli;
mod client;
mod demo;
mod http;
mod import;
mod recover;
mod serve;
mod spreadsheet;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

#[tokio::main]
async fn main() -> ExitCode {
    match cli::Cli::parse().run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let code = error.downcast_ref::<cli::Exit>().map(|exit| exit.0);
            let causes: Vec<_> =
                error.chain().skip(code.iter().len()).map(ToString::to_string).collect();
            if !causes.is_empty() {
                let _ = writeln!(io::stderr(), "error: {}", cli::printable(&causes.join(": ")));
            }
            code.map_or(ExitCode::FAILURE, ExitCode::from)
        }
    }
}

/// The reader of the output has had enough, as in `morag log | head`.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
