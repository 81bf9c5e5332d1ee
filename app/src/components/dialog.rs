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

/// A button that opens a form. `on_submit` runs its work on the task that it gets.
#[component]
pub fn FormDialog(
    action: &'static str,
    subject: String,
    /// The label of the button that submits it.
    confirm: &'static str,
    #[prop(optional)] is_dangerous: bool,
    #[prop(optional)] is_ready: Option<Signal<bool>>,
    on_submit: Callback<Task>,
    children: ChildrenFn,
) -> impl IntoView {
    let (open, task, title) = (RwSignal::new(false), Task::new(), format!("{action} {subject}"));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        on_submit.run(task);
    };
    let is_blocked = move || task.is_busy() || is_ready.is_some_and(|is_ready| !is_ready.get());
    view! {
        <button class="small" aria-label=title.clone() disabled=move || task.is_busy() on:click=move |_| open.set(true)>{action}</button>
        <Dialog open title>
            <form class="form" on:submit=submit>
                {children()}
                <TaskProblem task />
                <div class="actions">
                    <button type="button" on:click=move |_| open.set(false)>"Cancel"</button>
                    <button class=if is_dangerous { "danger" } else { "primary" } disabled=is_blocked>{confirm}</button>
                </div>
            </form>
        </Dialog>
    }
    .into_any()
}
