use leptos::prelude::*;

use crate::task::{Task, Toast};

/// With a `refusal` it looks disabled, but still takes the focus, and a click or a tap says why.
#[component]
pub fn Button(
    #[prop(into)] label: String,
    /// For those who do not see the row that it is in.
    #[prop(optional_no_strip)]
    full_label: Option<String>,
    #[prop(optional)] class: &'static str,
    #[prop(optional_no_strip)] refusal: Option<String>,
    #[prop(optional)] task: Option<Task>,
    #[prop(optional)] is_ready: Option<Signal<bool>>,
    on_click: Callback<()>,
) -> impl IntoView {
    let (task, toast) = (task.unwrap_or_else(Task::new), expect_context::<Toast>());
    let (title, is_refused) = (refusal.clone(), refusal.is_some());
    let is_waiting =
        move || task.is_busy() || !is_refused && is_ready.is_some_and(|ready| !ready.get());
    let click = move |event: leptos::ev::MouseEvent| match &refusal {
        // The second half of a double click would confirm a notice that the first has brought up.
        _ if event.detail() > 1 => {}
        Some(reason) => toast.show(reason.clone()),
        None => on_click.run(()),
    };
    view! {
        <button type="button" class=class aria-label=full_label title=title aria-disabled=is_refused.then_some("true")
            disabled=is_waiting on:click=click>
            {label}
        </button>
    }
    .into_any()
}
