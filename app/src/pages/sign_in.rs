use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Problem, SignIn};

use super::{Query, is_page};
use crate::components::{Icon, Logo, Symbol, TaskProblem};
use crate::task::Task;
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    // Only Morag's own pages, so that a crafted link cannot lead elsewhere.
    let next =
        query.get::<String>("next")?.filter(|next| next.split('?').next().is_some_and(is_page));
    let (secret, task) = (RwSignal::new(String::new()), Task::new());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let next = next.clone();
        task.run(
            Ok(api::post(api::SESSION.to_owned(), &SignIn { secret: secret.get() })),
            move |()| {
                drop(window().location().set_href(next.as_deref().unwrap_or(links::HISTORY)));
            },
        );
    };
    let spent = query.get::<String>("link")?.map(|_| {
        view! {
            <div class="note danger" role="alert">
                <Icon symbol=Symbol::Warning />
                <p>"That link has been used, has expired or has been replaced by a newer one."</p>
            </div>
        }
    });
    Ok(view! {
        <Title text="Sign in" />
        <form class="panel padded sign-in" on:submit=submit>
            <h1><Logo />"Sign in to Morag"</h1>
            {spent}
            <label>"Token"<input type="password" required autocomplete="off" placeholder="morag_…" bind:value=secret /></label>
            <TaskProblem task />
            <button class="primary" disabled=move || task.is_busy()>"Sign in"</button>
            <p class="hint">"Administrators: open the link that the server printed. Each start prints a new one."</p>
        </form>
    }
    .into_any())
}
