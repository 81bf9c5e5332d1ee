use gloo_net::http::Method;
use leptos::prelude::*;
use morag_model::{
    Account, AccountKind, AccountName, CreateAccount, Problem, SignInLink, UpdateAccount,
};

use super::groups::groups;
use crate::components::{
    Choice, ConfirmButton, CopyButton, Field, Form, Icon, Symbol, loaded, loaded_if_allowed, table,
    text,
};
use crate::pages::Query;
use crate::task::{Task, Toast};
use crate::{api, links};

/// A sign-in link, for the moment that it can be shown.
type Invitation = RwSignal<Option<(AccountName, SignInLink)>>;

pub fn page(_: &Query) -> Result<AnyView, Problem> {
    let (accounts, all_groups) =
        (api::fetch(api::global("/accounts", &[])), api::fetch(api::global("/groups", &[])));
    let on_change = Callback::new(move |()| {
        accounts.refetch();
        all_groups.refetch();
    });
    let invitation = Invitation::new(None);
    let listing = loaded(accounts, move |accounts: Vec<Account>| {
        view! {
            <h2>"Users and service accounts"</h2>
            <div class="panel padded"><NewAccount invitation on_change /></div>
            {table("Accounts", &["Name", "Signs in with", "Groups", ""], accounts.into_iter().map(|account| row(account, invitation, on_change)))}
        }
        .into_any()
    });
    let shown_link =
        move || invitation.get().map(|(name, link)| sign_in_link(&name, &link, invitation));
    Ok(view! { {super::heading(links::PEOPLE)}{shown_link}{listing}{loaded_if_allowed(all_groups, move |all| groups(all, on_change))} }.into_any())
}

fn invite(name: &AccountName) -> impl Future<Output = Result<SignInLink, Problem>> + use<> {
    api::post(api::global(&format!("/accounts/{name}/sign-in-link"), &[]), &())
}

#[component]
fn NewAccount(invitation: Invitation, on_change: Callback<()>) -> impl IntoView {
    let (name, kind, toast) = (text(""), text("user"), expect_context::<Toast>());
    let create = move || {
        let (is_admin, kind) =
            (kind.get() == "admin", kind.get().parse().unwrap_or(AccountKind::User));
        let request =
            CreateAccount { name: name.get().trim().parse()?, kind, is_admin, password: None };
        Ok(async move {
            let account: Account = api::post(api::global("/accounts", &[]), &request).await?;
            let link =
                if kind == AccountKind::User { Some(invite(&account.name).await?) } else { None };
            Ok((account.name, link))
        })
    };
    let on_submit = move |task: Task| {
        task.run(create(), move |(name, link)| {
            toast.show(format!("Created {name}"));
            invitation.set(link.map(|link| (name, link)));
            on_change.run(());
        });
    };
    let kinds = [("user", "User"), ("admin", "Administrator"), ("service", "Service account")];
    view! {
        <Form action="Create account" on_submit>
            <Field label="Name" value=name placeholder="ann" required=true />
            <Choice label="Kind" value=kind options=kinds.map(|(value, text)| (value.to_owned(), text.to_owned())).into() />
        </Form>
    }
}

fn sign_in_link(name: &AccountName, link: &SignInLink, invitation: Invitation) -> AnyView {
    let url = format!("{}{}", window().location().origin().unwrap_or_default(), link.path);
    view! {
        <section class="panel padded secret" aria-label="Invitation">
            <h2><Icon symbol=Symbol::Check />{format!("Send this link to {name}")}</h2>
            <p>"It signs them in once, within a day, to choose a password. It cannot be shown again."</p>
            <div class="copyable"><pre aria-label="Sign-in link">{url.clone()}</pre><CopyButton text=url label="Copy link" /></div>
            <div class="actions"><button on:click=move |_| invitation.set(None)>"Done"</button></div>
        </section>
    }
    .into_any()
}

fn row(account: Account, invitation: Invitation, on_change: Callback<()>) -> AnyView {
    let Account {
        name,
        kind,
        is_admin,
        is_disabled,
        has_password,
        is_external,
        groups,
        claimed_groups,
        ..
    } = account;
    let path = api::global(&format!("/accounts/{name}"), &[]);
    let update = |action: &'static str, consequence: &'static str, request: UpdateAccount| {
        let path = path.clone();
        let on_confirm = Callback::new(move |task: Task| {
            task.run(Ok(api::call(Method::PATCH, path.clone(), &request)), move |_: Account| {
                on_change.run(())
            })
        });
        view! { <ConfirmButton action subject=name.to_string() consequence on_confirm /> }
    };
    let rank = (kind == AccountKind::User).then(|| {
        let request = UpdateAccount { is_admin: Some(!is_admin), is_disabled: None };
        if is_admin {
            update("Demote", "They and their tokens keep only what rules give them.", request)
        } else {
            update(
                "Promote",
                "They will administer the installation and every repository.",
                request,
            )
        }
    });
    let request = UpdateAccount { is_admin: None, is_disabled: Some(!is_disabled) };
    let state = if is_disabled {
        update("Enable", "The account and its tokens work again.", request)
    } else {
        update(
            "Disable",
            "The account and its tokens stop working with their next request.",
            request,
        )
    };
    let reset = (kind == AccountKind::User && !is_external).then(|| {
        let own = name.clone();
        let on_confirm = Callback::new(move |task: Task| {
            let name = own.clone();
            task.run(Ok(invite(&name)), move |link| {
                invitation.set(Some((name, link)));
                on_change.run(());
            });
        });
        view! { <ConfirmButton action="Reset" subject=name.to_string() consequence="Their password and sessions end, and you get a sign-in link for them." on_confirm /> }
    });
    let way = match (kind, is_external, has_password) {
        (AccountKind::Service, ..) => "tokens only",
        (_, true, _) => "single sign-on",
        (.., true) => "a password",
        _ => "a link, until there is a password",
    };
    let on_confirm = Task::deleting(path.clone(), format!("Deleted {name}"), on_change);
    view! {
        <tr>
            <td class="key">
                {name.to_string()}
                {is_admin.then(|| view! { <span class="badge admin">"administrator"</span> })}
                {is_disabled.then(|| view! { <span class="badge deny">"disabled"</span> })}
            </td>
            <td class="muted">{way}</td>
            <td class="wide">{groups.iter().chain(&claimed_groups).map(|group| view! { <code class="grant">{group.to_string()}</code> }).collect_view()}</td>
            <td class="row-actions">
                {reset}{rank}{state}
                <ConfirmButton action="Delete" subject=name.to_string() consequence="Its tokens and rules go with it. Its commits stay." on_confirm />
            </td>
        </tr>
    }
    .into_any()
}
