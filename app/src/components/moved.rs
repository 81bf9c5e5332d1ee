//! Noticing that a branch has moved between a preview and the click that acts on it.

use leptos::prelude::*;
use morag_model::{CommitId, Problem, RefName, Reference};

use super::{Icon, Symbol};
use crate::api;
use crate::task::Task;

/// Holds the branches that were found to have moved.
#[derive(Clone, Copy, Default)]
pub struct MoveWatch(RwSignal<Vec<RefName>>);

impl MoveWatch {
    /// Runs `act` if the branches are where they were, or if the user has been told that they are not.
    /// A branch that takes commits all the time would otherwise never take this one.
    pub fn then(self, task: Task, previewed: Vec<(RefName, CommitId)>, act: Callback<()>) {
        if !self.0.read_untracked().is_empty() {
            return act.run(());
        }
        let paths: Vec<_> =
            previewed.iter().map(|(name, _)| api::path(&format!("/refs/{name}"), &[])).collect();
        let look = async move {
            let mut moved = Vec::new();
            for (path, (name, head)) in paths.into_iter().zip(previewed) {
                if api::get::<Reference>(path).await?.head != head {
                    moved.push(name);
                }
            }
            Ok::<_, Problem>(moved)
        };
        task.run(
            Ok(look),
            move |moved| if moved.is_empty() { act.run(()) } else { self.0.set(moved) },
        );
    }

    /// `advice` says what a second click will do, unless the write `needs_same_head`.
    pub fn notice(
        self,
        advice: &'static str,
        needs_same_head: Signal<bool>,
        on_refresh: Callback<()>,
    ) -> AnyView {
        let notice = move || {
            let names: Vec<_> = self.0.get().iter().map(ToString::to_string).collect();
            let advice = if needs_same_head.get() {
                "Nothing is written. This would also undo what is new on the target, so preview it again."
            } else {
                advice
            };
            let verb = if names.len() == 1 { "has" } else { "have" };
            (!names.is_empty()).then(|| {
                view! {
                    <div class="note warning" role="alert">
                        <Icon symbol=Symbol::Warning />
                        <div><strong>{format!("{} {verb} moved since this preview", names.join(" and "))}</strong><p>{advice}</p></div>
                        <button type="button" class="small" on:click=move |_| on_refresh.run(())>"Preview again"</button>
                    </div>
                }
            })
        };
        notice.into_any()
    }
}
