//! A token for one ref, with one click.

use leptos::prelude::*;
use morag_model::{Action, CreateToken, CreatedToken, Grant, Pattern, Permissions, RefName, Role};

use crate::api;
use crate::components::{Button, TaskProblem, now};
use crate::task::Task;

const DAYS: u64 = 30;

#[component]
pub fn QuickToken(
    name: RefName,
    permissions: Permissions,
    created: RwSignal<Option<CreatedToken>>,
    on_change: Callback<()>,
) -> impl IntoView {
    let task = Task::new();
    let button = |label: &'static str, role: Role, needed_for: Action| {
        let name = name.clone();
        let request = move || {
            // The time keeps it apart from earlier ones.
            let stem: String = name.as_str().replace('/', "-").chars().take(60).collect();
            let stamp: String = now().readable().chars().filter(char::is_ascii_digit).collect();
            let grants =
                vec![Grant { role, refs: name.as_str().parse()?, keys: Pattern::everything() }];
            Ok(CreateToken {
                name: format!("{stem}-{role}-{stamp}").parse()?,
                grants,
                owner: None,
                expires_in_seconds: Some(DAYS * 86_400),
            })
        };
        let on_click = Callback::new(move |()| {
            task.run(
                request().map(|request| api::post(api::path("/tokens", &[]), &request)),
                move |token| {
                    created.set(Some(token));
                    on_change.run(());
                },
            );
        });
        view! { <Button label task refusal=permissions.refused_here.get(&needed_for).cloned() on_click /> }
    };
    view! {
        <div class="controls">
            {button("Create a write token", Role::Writer, Action::Commit)}
            {button("Create a read token", Role::Reader, Action::Read)}
            <span class="hint">{format!("For this ref alone, for {DAYS} days.")}</span>
        </div>
        <TaskProblem task />
    }
    .into_any()
}
