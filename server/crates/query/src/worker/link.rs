//! The worker's line to the server.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use morag_model::Problem;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::{Result, failure};
use crate::invalid;
use crate::wire::{Ask, Frame, Job};

/// Takes whether the answer is a problem, and its body.
type Asker = oneshot::Sender<(bool, Bytes)>;

#[derive(Debug)]
pub struct Link {
    /// A task of its own writes them, so that a cancelled question leaves no half of a frame.
    asks: mpsc::UnboundedSender<(u32, Bytes)>,
    /// With the ID of the last question. Not an async lock, which could be handed to an asker that
    /// is not being polled, and so stop all the others.
    waiting: Mutex<(u32, HashMap<u32, Asker>)>,
}

impl Link {
    pub async fn open() -> io::Result<(Arc<Self>, Job)> {
        let mut input = tokio::io::BufReader::new(tokio::io::stdin());
        let job = serde_json::from_slice(&Frame::read(&mut input).await?.body)?;
        let (asks, mut outgoing) = mpsc::unbounded_channel();
        let link = Arc::new(Self { asks, waiting: Mutex::default() });
        let listener = link.clone();
        tokio::spawn(async move {
            while let Ok(Frame { id, is_problem, body }) = Frame::read(&mut input).await {
                if let Some(asker) = listener.waiting().1.remove(&id) {
                    drop(asker.send((is_problem, body)));
                }
            }
            // The server is gone.
            std::process::exit(0);
        });
        tokio::spawn(async move {
            let mut output = tokio::io::stdout();
            while let Some((id, body)) = outgoing.recv().await {
                Frame { id, is_problem: false, body }.write(&mut output).await?;
            }
            io::Result::Ok(())
        });
        Ok((link, job))
    }

    pub async fn ask<T: DeserializeOwned>(&self, ask: Ask) -> Result<T> {
        serde_json::from_slice(&self.exchange(ask).await?).map_err(|error| failure(invalid(error)))
    }

    pub async fn read(&self, path: &str, range: Range<u64>) -> Result<Bytes> {
        self.exchange(Ask::Bytes { path: path.to_owned(), range }).await
    }

    pub async fn finish(&self, outcome: std::result::Result<Value, Problem>) -> io::Result<()> {
        self.asks.send((0, Frame::json(0, &Ask::Done(outcome)).body)).map_err(io::Error::other)
    }

    fn waiting(&self) -> MutexGuard<'_, (u32, HashMap<u32, Asker>)> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn exchange(&self, ask: Ask) -> Result<Bytes> {
        let (asker, answer) = oneshot::channel();
        {
            let (last, waiting) = &mut *self.waiting();
            *last = last.wrapping_add(1);
            waiting.insert(*last, asker);
            drop(self.asks.send((*last, Frame::json(*last, &ask).body)));
        }
        match answer.await.map_err(|error| failure(invalid(error)))? {
            (false, body) => Ok(body),
            (true, body) => Err(failure(serde_json::from_slice(&body).unwrap_or_else(invalid))),
        }
    }
}
