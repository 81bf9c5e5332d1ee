//! A text field over a list of suggestions, for the keyboard as much as for the mouse.

use std::pin::Pin;
use std::time::Duration;

use leptos::ev::KeyboardEvent;
use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;
use morag_model::Problem;

use super::{Icon, ProblemNote, Symbol};
use crate::browser::when_settled;

#[derive(Clone)]
pub struct Suggestion {
    pub symbol: Symbol,
    pub label: String,
    pub note: String,
    pub value: String,
}

pub type Suggestions = Pin<Box<dyn Future<Output = Result<Vec<Suggestion>, Problem>>>>;

#[component]
pub fn Finder(
    /// Unique on the page.
    id: &'static str,
    label: &'static str,
    suggest: Callback<String, Suggestions>,
    /// Gets the suggestion's value.
    on_choose: Callback<String>,
) -> impl IntoView {
    let (text, active, has_pressed_enter) =
        (RwSignal::new(String::new()), RwSignal::new(0), RwSignal::new(false));
    let (found, answered) = (RwSignal::new(Ok(Vec::new())), RwSignal::new(None::<String>));
    let ask = move || {
        let asked = text.get_untracked();
        let answer = suggest.run(asked.trim().to_owned());
        spawn_local(async move {
            let answer = answer.await;
            if text.try_get_untracked().as_ref() == Some(&asked) {
                found.set(answer);
                active.set(0);
                answered.set(Some(asked));
            }
        });
    };
    when_settled(Duration::from_millis(80), move || text.track(), ask);

    let count = move || found.read().as_ref().map_or(0, Vec::len);
    // A quick typist presses Enter before the list has caught up.
    Effect::new(move || {
        if has_pressed_enter.get() && answered.get() == Some(text.get()) {
            has_pressed_enter.set(false);
            let all = found.get_untracked().unwrap_or_default();
            if let Some(chosen) = all.into_iter().nth(active.get_untracked()) {
                on_choose.run(chosen.value);
            }
        }
    });
    let press = move |event: KeyboardEvent| {
        let total = untrack(count).max(1);
        match event.key().as_str() {
            "ArrowDown" => active.update(|at| *at = (*at + 1) % total),
            "ArrowUp" => active.update(|at| *at = (*at + total - 1) % total),
            "Enter" if !event.is_composing() => has_pressed_enter.set(true),
            _ => return,
        }
        event.prevent_default();
        if let Some(option) =
            document().get_element_by_id(&format!("{id}-{}", active.get_untracked()))
        {
            let options = web_sys::ScrollIntoViewOptions::new();
            options.set_block(web_sys::ScrollLogicalPosition::Nearest);
            option.scroll_into_view_with_scroll_into_view_options(&options);
        }
    };
    let input = NodeRef::<html::Input>::new();
    Effect::new(move || drop(input.get().map(|input| input.focus())));

    let option = move |(index, Suggestion { symbol, label, note, value }): (usize, Suggestion)| {
        view! {
            <li id=format!("{id}-{index}") role="option" aria-selected=move || (active.get() == index).to_string()
                on:click=move |_| on_choose.run(value.clone())>
                <Icon symbol /><span class="name">{label}</span><span class="hint">{note}</span>
            </li>
        }
    };
    let remark = move || match (found.get(), answered.read().is_some()) {
        (Err(problem), _) => view! { <ProblemNote problem /> }.into_any(),
        (Ok(_), false) => view! { <p class="loading">"Looking…"</p> }.into_any(),
        (Ok(all), true) => all
            .is_empty()
            .then(|| view! { <p class="padded muted">"Nothing matches."</p> })
            .into_any(),
    };
    view! {
        <input node_ref=input class="finder" role="combobox" aria-label=label placeholder=label aria-controls=id
            aria-expanded=move || (count() > 0).to_string() aria-autocomplete="list" autocomplete="off" spellcheck="false"
            aria-activedescendant=move || (count() > 0).then(|| format!("{id}-{}", active.get()))
            bind:value=text on:keydown=press on:input=move |_| has_pressed_enter.set(false) />
        <ul id=id class="suggestions" role="listbox" aria-label="Suggestions" hidden=move || count() == 0>
            {move || found.get().unwrap_or_default().into_iter().enumerate().map(option).collect_view()}
        </ul>
        {remark}
    }
    .into_any()
}
