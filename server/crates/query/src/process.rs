//! Starting a worker, and making sure that it ends.

use std::io;
use std::process::Stdio;

use tempfile::TempDir;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::oneshot;

use crate::WORKER_COMMAND;

pub struct Worker {
    pub input: ChildStdin,
    pub output: ChildStdout,
    pub errors: ChildStderr,
    /// Once this is dropped, the process is killed and its folder removed.
    pub lifeline: oneshot::Sender<()>,
}

impl Worker {
    pub fn start(folder: TempDir) -> io::Result<Self> {
        // This path still leads to the running binary after an upgrade has replaced the file.
        let binary = if cfg!(target_os = "linux") {
            "/proc/self/exe".into()
        } else {
            std::env::current_exe()?
        };
        let mut command = Command::new(binary);
        // Each thread's stack counts against its memory.
        command.arg(WORKER_COMMAND).env_clear().env("TOKIO_WORKER_THREADS", "4").kill_on_drop(true);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((input, output), errors) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let (lifeline, cut) = oneshot::channel();
        tokio::spawn(async move {
            drop(cut.await);
            drop(child.kill().await);
            drop(folder);
        });
        Ok(Self { input, output, errors, lifeline })
    }
}
