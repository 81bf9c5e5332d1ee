use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Problem, SignIn, SignInMethods};

use super::{Query, own_page_or_home};
use crate::components::{Field, Icon, Logo, Symbol, TaskProblem, loaded, text};
use crate::task::Task;
use crate::{api, links};

/// Why a sign-in by link has led back to the form. The address names it, so no one can put words there.
#[derive(Clone, Copy, PartialEq)]
pub enum SignInFailure {
    SpentLink,
    SignedIn,
    NotBegunHere,
    Refused,
    TooMany,
    Unavailable,
}

const FAILURES: [(SignInFailure, &str, &str); 6] = [
    (
        SignInFailure::SignedIn,
        "signed-in",
        "This browser is signed in already. To use that link, sign out and open it again.",
    ),
    (
        SignInFailure::SpentLink,
        "spent",
        "That link has been used, has expired or has been replaced by a newer one.",
    ),
    (
        SignInFailure::NotBegunHere,
        "stale",
        "That sign-in was not begun in this browser, or it took too long. Try again.",
    ),
    (
        SignInFailure::Refused,
        "refused",
        "The sign-in was refused. If that was not your choice, an administrator can look in the audit log.",
    ),
    (SignInFailure::TooMany, "limit", "There have been too many failed sign-ins. Wait a minute."),
    (
        SignInFailure::Unavailable,
        "down",
        "Signing in does not work just now. The server's log has the cause.",
    ),
];

impl SignInFailure {
    pub fn link(self) -> String {
        let word =
            FAILURES.iter().find(|(failure, ..)| *failure == self).map_or("", |(_, word, _)| word);
        links::with_query(links::SIGN_IN_PATH, &[("failed", &word)])
    }
}

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let next = StoredValue::new(own_page_or_home(query.get("next")?));
    let (user, secret, task) = (text(""), text(""), Task::new());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let request = SignIn {
            user: Some(user.get()).filter(|name| !name.trim().is_empty()),
            secret: secret.get(),
        };
        task.run(Ok(api::post(api::SESSION.to_owned(), &request)), move |()| {
            drop(window().location().set_href(&next.get_value()))
        });
    };
    let failed = query.get::<String>("failed")?;
    let failure = FAILURES.iter().find(|(_, word, _)| Some(*word) == failed.as_deref()).map(|&(.., cause)| {
        view! { <div class="note danger" role="alert"><Icon symbol=Symbol::Warning /><p>{cause}</p></div> }
    });
    let single_sign_on = loaded(
        api::fetch(api::SESSION.to_owned()),
        move |methods: SignInMethods| {
            let href =
                links::with_query(links::SINGLE_SIGN_ON_PATH, &[("next", &next.get_value())]);
            methods.single_sign_on.then(|| view! { <a class="button" href=href rel="external">"Continue with single sign-on"</a> }).into_any()
        },
    );
    Ok(view! {
        <Title text="Sign in" />
        <form class="panel padded sign-in" on:submit=submit>
            <h1><Logo />"Sign in to Morag"</h1>
            {failure}
            {single_sign_on}
            <Field label="Name" value=user placeholder="leave empty to use a token" />
            <Field label="Password or token" value=secret password="current-password" required=true />
            <TaskProblem task />
            <button class="primary" disabled=move || task.is_busy()>"Sign in"</button>
            <p class="hint">"First time? Open the link that the server printed, or the one that you were sent."</p>
        </form>
    }
    .into_any())
}
