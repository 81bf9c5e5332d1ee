use leptos::html;
use leptos::prelude::*;

use super::{Button, TaskProblem};
use crate::task::Task;

/// A modal dialog. Its children exist only while it is open.
#[component]
pub fn Dialog(
    open: RwSignal<bool>,
    title: String,
    /// It shows no title, and a click beside it closes it.
    #[prop(optional)]
    is_popup: bool,
    children: ChildrenFn,
) -> impl IntoView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || match element.get() {
        Some(dialog) if open.get() => {
            drop(dialog.set_attribute("closedby", if is_popup { "any" } else { "closerequest" }));
            drop(dialog.show_modal());
        }
        Some(dialog) => dialog.close(),
        None => {}
    });
    // A write goes on if the dialog is closed, and nothing would tell how it ended.
    let hold = move |event: leptos::ev::Event| {
        if element
            .get_untracked()
            .is_some_and(|dialog| matches!(dialog.query_selector("[aria-busy=true]"), Ok(Some(_))))
        {
            event.prevent_default();
        }
    };
    let label = title.clone();
    let content = move || {
        open.get()
            .then(|| view! { <h2 hidden=is_popup>{title.clone()}</h2>{untrack(|| children())} })
    };
    view! { <dialog node_ref=element class=is_popup.then_some("popup") aria-label=label on:cancel=hold on:close=move |_| { open.try_set(false); }>{content}</dialog> }.into_any()
}

/// Cancel, and the button that runs `task`. The dialog stays open while it runs.
#[component]
pub fn DialogActions(open: RwSignal<bool>, task: Task, children: Children) -> impl IntoView {
    view! {
        <div class="actions" aria-busy=move || task.is_busy().to_string()>
            <button type="button" disabled=move || task.is_busy() on:click=move |_| open.set(false)>"Cancel"</button>
            {children()}
        </div>
    }
    .into_any()
}

/// A button that asks before it calls `on_confirm`, which runs its work on the task that it gets.
#[component]
pub fn ConfirmButton(
    /// The verb, such as "Delete".
    action: &'static str,
    /// What it acts on.
    subject: String,
    consequence: &'static str,
    #[prop(optional_no_strip)] refusal: Option<String>,
    on_confirm: Callback<Task>,
) -> impl IntoView {
    let (open, task) = (RwSignal::new(false), Task::new());
    let busy = move || task.is_busy();
    view! {
        <Button class="small" label=action full_label=Some(format!("{action} {subject}")) refusal task on_click=Callback::new(move |()| open.set(true)) />
        <Dialog open title=format!("{action} {subject}?")>
            <p>{consequence}</p>
            <TaskProblem task />
            <DialogActions open task>
                <button class="danger" disabled=busy on:click=move |_| on_confirm.run(task)>{action}</button>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

/// A button that opens a form. `on_submit` runs its work on the task that it gets.
#[component]
pub fn FormDialog(
    action: &'static str,
    subject: String,
    /// The label of the button that submits it.
    confirm: &'static str,
    #[prop(optional)] is_dangerous: bool,
    #[prop(default = "small")] class: &'static str,
    #[prop(optional_no_strip)] refusal: Option<String>,
    #[prop(optional)] is_ready: Option<Signal<bool>>,
    on_submit: Callback<Task>,
    children: ChildrenFn,
) -> impl IntoView {
    let (open, task, title) = (RwSignal::new(false), Task::new(), format!("{action} {subject}"));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        on_submit.run(task);
    };
    Effect::new(move || _ = task.is_finished.get().then(|| open.set(false)));
    let is_blocked = move || task.is_busy() || is_ready.is_some_and(|is_ready| !is_ready.get());
    view! {
        <Button class label=if class == "primary" { title.clone() } else { action.to_owned() } full_label=Some(title.clone()) refusal task on_click=Callback::new(move |()| open.set(true)) />
        <Dialog open title>
            <form class="form" on:submit=submit>
                {children()}
                <TaskProblem task />
                <DialogActions open task>
                    <button class=if is_dangerous { "danger" } else { "primary" } disabled=is_blocked>{confirm}</button>
                </DialogActions>
            </form>
        </Dialog>
    }
    .into_any()
}
