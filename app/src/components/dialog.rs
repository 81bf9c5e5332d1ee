use leptos::html;
use leptos::prelude::*;

use super::TaskProblem;
use crate::task::Task;

/// A modal dialog. Its children exist only while it is open.
#[component]
pub fn Dialog(open: RwSignal<bool>, title: String, children: ChildrenFn) -> impl IntoView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || match element.get() {
        Some(dialog) if open.get() => drop(dialog.show_modal()),
        Some(dialog) => dialog.close(),
        None => {}
    });
    let label = title.clone();
    let content =
        move || open.get().then(|| view! { <h2>{title.clone()}</h2>{untrack(|| children())} });
    view! { <dialog node_ref=element aria-label=label on:close=move |_| { open.try_set(false); }>{content}</dialog> }
}

/// A button that asks before it calls `on_confirm`, which runs its work on the task that it gets.
#[component]
pub fn ConfirmButton(
    /// The verb, such as "Delete".
    action: &'static str,
    /// What it acts on.
    subject: String,
    consequence: &'static str,
    on_confirm: Callback<Task>,
) -> impl IntoView {
    let (open, task) = (RwSignal::new(false), Task::new());
    let busy = move || task.is_busy();
    view! {
        <button class="small" aria-label=format!("{action} {subject}") disabled=busy on:click=move |_| open.set(true)>
            {action}
        </button>
        <Dialog open title=format!("{action} {subject}?")>
            <p>{consequence}</p>
            <TaskProblem task />
            <div class="actions">
                <button on:click=move |_| open.set(false)>"Cancel"</button>
                <button class="danger" disabled=busy on:click=move |_| on_confirm.run(task)>{action}</button>
            </div>
        </Dialog>
    }
}
