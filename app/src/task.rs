//! Something that the user starts with a click, and what comes of it.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use morag_model::Problem;

#[derive(Clone, Copy)]
pub struct Task {
    busy: RwSignal<bool>,
    pub problem: RwSignal<Option<Problem>>,
}

impl Task {
    /// Busy until the page is hydrated, since a click before then would be lost.
    pub fn new() -> Self {
        let busy = RwSignal::new(true);
        Effect::new(move || busy.set(false));
        Self { busy, problem: RwSignal::new(None) }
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
                    Ok(value) => then(value),
                    Err(problem) => self.problem.set(Some(problem)),
                }
            }
        });
    }
}

/// A short confirmation that outlives a change of page.
#[derive(Clone, Copy, Default)]
pub struct Toast(pub RwSignal<Option<String>>);

impl Toast {
    pub fn show(self, text: String) {
        self.0.set(Some(text.clone()));
        let hide = move || self.0.update(|shown| drop(shown.take_if(|shown| *shown == text)));
        set_timeout(hide, Duration::from_secs(6));
    }
}
