use leptos::prelude::*;
use morag_model::{Problem, Token};

use super::Query;
use super::new_token::NewToken;
use crate::api;
use crate::components::{ConfirmButton, Empty, PageHeading, Time, loaded, now};
use crate::task::{Task, Toast};

pub fn page(_: &Query) -> Result<AnyView, Problem> {
    let tokens = api::fetch(api::path("/tokens", &[]));
    let on_change = Callback::new(move |()| tokens.refetch());
    let listing = loaded(tokens, move |mut tokens: Vec<Token>| {
        if tokens.is_empty() {
            return view! { <Empty title="No tokens yet"><p>"Give each pipeline its own, so that commits say who made them."</p></Empty> }.into_any();
        }
        tokens.sort_by_key(|token| token.revoked_at.is_some());
        let rows = tokens.into_iter().map(|token| view! { <TokenRow token on_change /> });
        view! {
            <div class="panel scrolls">
                <table aria-label="Tokens">
                    <thead>
                        <tr><th>"Name"</th><th>"Grants"</th><th>"Created"</th><th>"State"</th><th><span class="unseen">"Actions"</span></th></tr>
                    </thead>
                    <tbody>{rows.collect_view()}</tbody>
                </table>
            </div>
        }
        .into_any()
    });
    Ok(view! { <PageHeading title="Tokens" /><NewToken on_change />{listing} }.into_any())
}

#[component]
fn TokenRow(token: Token, on_change: Callback<()>) -> impl IntoView {
    let state = match (token.revoked_at, token.expires_at) {
        (Some(at), _) => view! { "revoked "<Time at /> }.into_any(),
        (None, Some(at)) => {
            view! { {if token.is_expired(now()) { "expired " } else { "expires " }}<Time at /> }
                .into_any()
        }
        (None, None) => "never expires".into_any(),
    };
    let (toast, name) = (expect_context::<Toast>(), token.name.clone());
    let on_confirm = Callback::new(move |task: Task| {
        let name = name.clone();
        task.run(Ok(api::delete(api::path(&format!("/tokens/{name}"), &[]))), move |()| {
            toast.show(format!("Revoked token {name}"));
            on_change.run(());
        });
    });
    let revoke = token.revoked_at.is_none().then(|| {
        let consequence = "Its next request fails. This cannot be undone.";
        view! { <ConfirmButton action="Revoke" subject=format!("token {}", token.name) consequence on_confirm /> }
    });
    let grants =
        token.grants.iter().map(|grant| view! { <code class="grant">{grant.to_string()}</code> });
    view! {
        <tr class:muted=token.revoked_at.is_some()>
            <td class="key">{token.name.to_string()}</td>
            <td class="wide">{grants.collect_view()}</td>
            <td><Time at=token.created_at /></td>
            <td>{state}</td>
            <td class="row-actions">{revoke}</td>
        </tr>
    }
}
