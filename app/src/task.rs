//! Something that the user starts with a click, and what comes of it.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use morag_model::{Problem, Revision, WriteReport};

#[derive(Clone, Copy)]
pub struct Task {
    busy: RwSignal<bool>,
    pub problem: RwSignal<Option<Problem>>,
    /// Set once the dialog that started it has done its job.
    pub is_finished: RwSignal<bool>,
}

impl Task {
    /// Busy until the page is hydrated, since a click before then would be lost.
    pub fn new() -> Self {
        let busy = RwSignal::new(true);
        Effect::new(move || busy.set(false));
        Self { busy, problem: RwSignal::new(None), is_finished: RwSignal::new(false) }
    }

    /// For a `ConfirmButton`: deletes what is at `path`, and says so.
    pub fn deleting(path: String, done: String, on_change: Callback<()>) -> Callback<Self> {
        let toast = expect_context::<Toast>();
        Callback::new(move |task: Self| {
            let done = done.clone();
            task.run(Ok(crate::api::delete(path.clone())), move |_: serde::de::IgnoredAny| {
                toast.show(done);
                on_change.run(());
            });
        })
    }

    pub fn finish(self) {
        self.is_finished.set(true);
    }

    pub fn is_busy(self) -> bool {
        self.busy.get()
    }

    /// `work` is the request, or why the form does not make one.
    pub fn run<T, F>(self, work: Result<F, Problem>, then: impl FnOnce(T) + 'static)
    where
        F: Future<Output = Result<T, Problem>> + 'static,
    {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.problem.set(None);
        spawn_local(async move {
            let outcome = async { work?.await }.await;
            // The user may have left the page, which disposes of its signals.
            if self.busy.try_set(false).is_none() {
                match outcome {
                    Ok(value) => untrack(|| then(value)),
                    Err(problem) => self.problem.set(Some(problem)),
                }
            }
        });
    }
}

/// A short confirmation that outlives a change of page.
#[derive(Clone, Copy, Default)]
pub struct Toast(pub RwSignal<Option<Message>>);

#[derive(Clone, PartialEq)]
pub struct Message {
    pub text: String,
    /// The address at which to undo it.
    pub undo: Option<String>,
}

impl Toast {
    pub fn show(self, text: String) {
        self.show_for(Message { text, undo: None }, 6);
    }

    pub fn offer_undo(self, text: String, undo: String) {
        self.show_for(Message { text, undo: Some(undo) }, 20);
    }

    /// Tells of a merge, a revert or the like, and returns the commit at which it has left the branch.
    pub fn report(self, report: WriteReport, done: String) -> Revision {
        let head = report.commit.as_ref().map_or(report.previous_head, |commit| commit.id);
        let head = Revision::pinned(report.branch.clone(), head);
        match report.commit {
            Some(_) => self.offer_undo(done, crate::links::revert(&head)),
            None => self.show(format!("There was nothing left to do on {}", report.branch)),
        }
        head
    }

    fn show_for(self, message: Message, seconds: u64) {
        self.0.set(Some(message.clone()));
        let hide = move || self.0.update(|shown| drop(shown.take_if(|shown| *shown == message)));
        set_timeout(hide, Duration::from_secs(seconds));
    }
}
