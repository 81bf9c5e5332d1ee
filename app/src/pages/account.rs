//! The visitor's own account.

use gloo_net::http::Method;
use leptos::prelude::*;
use morag_model::{Account, Me, Problem, Repository, SetPassword, SignIn};

use super::Query;
use crate::api;
use crate::components::{Empty, Field, Form, PageHeading, loaded, text};
use crate::task::{Task, Toast};

pub fn page(_: &Query) -> Result<AnyView, Problem> {
    let me = api::fetch(api::global("/me", &[]));
    let on_change = Callback::new(move |()| me.refetch());
    let details = loaded(me, move |Me { name, account }| {
        let groups =
            account.iter().flat_map(|account| account.groups.iter().chain(&account.claimed_groups));
        let groups: Vec<_> = groups.map(ToString::to_string).collect();
        let is_admin = account.as_ref().is_some_and(|account| account.is_admin);
        view! {
            <dl class="panel facts">
                <div><dt>"Signed in as"</dt><dd>{name}{is_admin.then(|| view! { <span class="badge admin">"administrator"</span> })}</dd></div>
                {(!groups.is_empty()).then(|| view! { <div><dt>"Groups"</dt><dd>{groups.join(", ")}</dd></div> })}
            </dl>
            {account.filter(|account| !account.is_external).map(|account| password_form(account, on_change))}
        }
        .into_any()
    });
    let access = loaded(api::fetch(api::global("/repos", &[])), |repos: Vec<Repository>| {
        let note = || view! { <Empty title="You have no access yet"><p>"Ask an administrator for a role in a repository."</p></Empty> };
        repos.is_empty().then(note).into_any()
    });
    Ok(view! { <PageHeading title="Your account" />{access}{details} }.into_any())
}

fn password_form(Account { name, has_password, .. }: Account, on_change: Callback<()>) -> AnyView {
    let (current, new, toast) = (text(""), text(""), expect_context::<Toast>());
    let on_submit = move |task: Task| {
        let request = SetPassword {
            current_password: has_password.then(|| current.get()),
            password: new.get(),
        };
        let change = api::call::<(), _>(
            Method::PUT,
            api::global(&format!("/accounts/{name}/password"), &[]),
            &request,
        );
        // The change ends every session, this one too.
        let sign_in = api::post(
            api::SESSION.to_owned(),
            &SignIn { user: Some(name.to_string()), secret: request.password },
        );
        task.run(
            Ok(async {
                change.await?;
                sign_in.await
            }),
            move |()| {
                toast.show("Your password is set, and your other sessions have ended".to_owned());
                on_change.run(());
            },
        );
    };
    view! {
        <h2>{if has_password { "Change your password" } else { "Choose a password" }}</h2>
        <div class="panel padded">
            <Form action="Set password" on_submit>
                {has_password.then(|| view! { <Field label="Current password" value=current password="current-password" required=true /> })}
                <Field label="New password" value=new password="new-password" placeholder="at least 10 characters" required=true />
            </Form>
        </div>
    }
    .into_any()
}
