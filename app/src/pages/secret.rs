//! A token's secret, the one time that it can be shown.

use leptos::prelude::*;
use morag_model::{CreatedToken, Grant, MAX_PAGE, RefName, RefPage};

use crate::components::{Icon, Symbol, code_block};
use crate::{api, links};

#[component]
pub fn Secret(created: CreatedToken, on_done: Callback<()>) -> impl IntoView {
    let CreatedToken { token, secret } = created;
    let branches =
        api::fetch::<RefPage>(api::path("/refs", &[("kind", &"branch"), ("limit", &MAX_PAGE)]));
    let (grants, token_secret, origin) = (token.grants, secret.clone(), crate::browser::origin());
    let snippet = move || {
        let mut branches = branches.get()?.map(|page| page.refs).unwrap_or_default();
        branches.sort_by_key(|listed| std::cmp::Reverse(listed.reference.updated_at));
        let branch = suggested_branch(
            &grants,
            &branches.into_iter().map(|listed| listed.reference.name).collect::<Vec<_>>(),
        );
        let code = super::connect::engines().next()?.settings(
            &origin.get(),
            &branch,
            Some(&token_secret),
            None,
        );
        let others = links::to(links::CONNECT, &[("ref", &branch)]);
        Some(view! {
            {code_block("PyIceberg snippet".to_owned(), code, "Copy snippet")}
            <p class="hint"><a href=others target="_blank" rel="external">"Settings for other engines"</a></p>
        })
    };
    view! {
        <section class="panel padded secret" aria-label="New token">
            <h2><Icon symbol=Symbol::Check />{format!("Token {} is ready", token.name)}</h2>
            <p>"Copy it now. Morag keeps only its hash, so it cannot be shown again."</p>
            {code_block("Secret".to_owned(), secret, "Copy secret")}
            <p>"Connect with PyIceberg. The end of the URI chooses the branch."</p>
            <Transition>{move || snippet().into_any()}</Transition>
            <div class="actions"><button on:click=move |_| on_done.run(())>"Done"</button></div>
        </section>
    }
}

/// The first of `branches` that the strongest grant reaches, or else a name that it would.
fn suggested_branch(grants: &[Grant], branches: &[RefName]) -> String {
    let Some(strongest) = grants.iter().rev().max_by_key(|grant| grant.role) else {
        return String::new();
    };
    let existing = branches.iter().find(|name| strongest.refs.matches(name.as_str()));
    existing.map_or_else(|| strongest.refs.as_str().replace('*', "my-branch"), RefName::to_string)
}
