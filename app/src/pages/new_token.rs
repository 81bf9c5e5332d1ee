//! The form that creates a token.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use morag_model::{CreateToken, CreatedToken, Grant, Problem, Role};

use crate::components::{Field, MatchingRefs, TaskProblem, text};
use crate::task::Task;
use crate::{api, links};

const LIFETIMES_IN_DAYS: [(&str, u64); 4] =
    [("in 30 days", 30), ("in 1 day", 1), ("in 90 days", 90), ("in 1 year", 365)];

/// A grant as it is being typed.
#[derive(Clone)]
struct Draft {
    id: usize,
    role: ArcRwSignal<String>,
    refs: ArcRwSignal<String>,
    keys: ArcRwSignal<String>,
}

impl Draft {
    fn new(id: usize, role: Role, refs: &str) -> Self {
        let field = |text: &str| ArcRwSignal::new(text.to_owned());
        Self { id, role: field(role.as_str()), refs: field(refs), keys: field("") }
    }

    fn parse(&self) -> Result<Grant, Problem> {
        let (role, refs, keys) = (self.role.get(), self.refs.get(), self.keys.get());
        let keys = if keys.trim().is_empty() { "*" } else { keys.trim() };
        Ok(Grant::new(role.parse()?, refs.trim(), keys)?)
    }
}

#[component]
pub fn NewToken(created: RwSignal<Option<CreatedToken>>, on_change: Callback<()>) -> impl IntoView {
    let (name, days) = (RwSignal::new(String::new()), RwSignal::new(Some(LIFETIMES_IN_DAYS[0].1)));
    let drafts = RwSignal::new(vec![
        Draft::new(0, Role::Writer, ""),
        Draft::new(1, Role::Reader, links::default_branch().as_str()),
    ]);
    let (task, owner) = (Task::new(), text(""));

    let request = move || {
        let grants = drafts.get().iter().map(Draft::parse).collect::<Result<_, _>>()?;
        Ok(CreateToken {
            name: name.get().trim().parse()?,
            grants,
            owner: Some(owner.get().trim())
                .filter(|name| !name.is_empty())
                .map(str::parse)
                .transpose()?,
            expires_in_seconds: days.get().map(|days| days * 86_400),
        })
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        task.run(
            request().map(|request| api::post(api::path("/tokens", &[]), &request)),
            move |token| {
                created.set(Some(token));
                name.set(String::new());
                on_change.run(());
            },
        );
    };
    let next_id = StoredValue::new(2);
    let add = move |_| {
        drafts.write().push(Draft::new(next_id.get_value(), Role::Reader, ""));
        next_id.update_value(|id| *id += 1);
    };

    view! {
        <form class="panel padded" hidden=move || created.read().is_some() on:submit=submit>
            <div class="fields">
                <label class="grows">"Name"<input required placeholder="nightly-etl" spellcheck="false" bind:value=name /></label>
                <Field label="Owner" value=owner placeholder="you, or a service account" />
                <label>
                    "Expires"
                    <select aria-label="Expires" on:change=move |event| days.set(event_target_value(&event).parse().ok())>
                        {LIFETIMES_IN_DAYS.map(|(text, days)| view! { <option value=days>{text}</option> })}
                        <option>"never"</option>
                    </select>
                </label>
            </div>
            <For each=move || drafts.get() key=|draft| draft.id let:draft><GrantFields draft drafts /></For>
            <p class="hint">"In a pattern, * matches anything. A writer may also read, create, merge into and delete its branches."</p>
            <TaskProblem task />
            <div class="actions">
                <button type="button" disabled=move || task.is_busy() on:click=add>"Add a grant"</button>
                <button class="primary" disabled=move || task.is_busy()>"Create token"</button>
            </div>
        </form>
    }
}

#[component]
fn GrantFields(draft: Draft, drafts: RwSignal<Vec<Draft>>) -> impl IntoView {
    let (id, role, refs, keys) = (
        draft.id,
        RwSignal::from(draft.role),
        RwSignal::from(draft.refs),
        RwSignal::from(draft.keys),
    );
    let option = |known: &Role| view! { <option selected=known.as_str() == role.get_untracked()>{known.as_str()}</option> };
    view! {
        <div class="fields" role="group" aria-label="Grant">
            <label>
                "Role"
                <select aria-label="Role" on:change=move |event| role.set(event_target_value(&event))>
                    {Role::ALL.iter().map(option).collect_view()}
                </select>
            </label>
            <label class="grows">"Branches"<input required placeholder="etl/*" spellcheck="false" value=refs.get_untracked() bind:value=refs /></label>
            <label class="grows">"Tables"<input placeholder="all, or a pattern like sales.*" spellcheck="false" bind:value=keys /></label>
            <button type="button" disabled=move || drafts.read().len() == 1 on:click=move |_| drafts.write().retain(|draft| draft.id != id)>
                "Remove"
            </button>
        </div>
        <MatchingRefs pattern=refs />
    }
}
