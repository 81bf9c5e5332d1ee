//! One ref: where it stands and has stood, whether it is protected, and the tokens that reach it.

use leptos::prelude::*;
use morag_model::{
    Action, CreatedToken, Permissions, Problem, Protect, Protection, RefKind, RefName, Reference,
    Revision, Token,
};

use super::quick_token::QuickToken;
use super::secret::Secret;
use super::tokens::token_table;
use super::{Query, reflog};
use crate::components::{
    ConfirmButton, CopyButton, Empty, Hash, PageHeading, RefLabel, Time, fact, facts, heading,
    loaded_both, loaded_if_allowed,
};
use crate::task::Task;
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let name = query.get::<RefName>("name")?.unwrap_or_else(links::default_branch);
    let before = links::or_empty(query.get::<i64>("before")?.as_ref());
    let found = api::fetch::<Reference>(api::path(&format!("/refs/{name}"), &[]));
    let permissions = api::fetch::<Permissions>(api::path("/permissions", &[("ref", &name)]));
    let tokens = api::fetch(api::path("/tokens", &[("reaching", &name)]));
    let movements = api::fetch(api::path(
        "/reflog",
        &[("ref", &name), ("before", &before), ("limit", &reflog::PAGE)],
    ));
    let on_token = Callback::new(move |()| tokens.refetch());
    let on_change = Callback::new(move |()| {
        found.refetch();
        permissions.refetch();
        movements.refetch();
    });
    let created = RwSignal::new(None::<CreatedToken>);

    let standing =
        loaded_both((found, permissions), move |found: Reference, mut permissions: Permissions| {
            if found.kind == RefKind::Tag {
                permissions
                    .refused_here
                    .insert(Action::Commit, "a tag takes no commits".to_owned());
            }
            view! {
                {about(&found, &permissions, on_change)}
                {heading("Tokens that reach it")}
                <QuickToken name=found.name.clone() permissions created on_change=on_token />
            }
            .into_any()
        });
    let secret = move || {
        created.get().map(|token| view! { <Secret created=token on_done=Callback::new(move |()| created.set(None)) /> })
    };
    let listing = loaded_if_allowed(tokens, move |tokens: Vec<Token>| {
        if tokens.is_empty() {
            return view! { <Empty title="No token reaches it"><p>"Create one above, and it comes with a snippet to connect."</p></Empty> }.into_any();
        }
        token_table(tokens, created, on_token)
    });
    // The part above says it if these cannot be had.
    let history = move || {
        let (found, permissions, entries) = (found.get(), permissions.get(), movements.get());
        let (found, permissions, entries) = (found?.ok()?, permissions?.ok()?, entries?.ok()?);
        Some(untrack(|| {
            (heading("Where it has been"), reflog::reflog(&found, entries, &permissions, on_change))
        }))
    };
    let revision = Revision::from(name.clone());
    Ok(view! {
        <PageHeading title=name.to_string()>
            <a class="button" href=links::history(Some(&revision))>"History"</a>
            <a class="button" href=links::catalog(&revision, None)>"Browse"</a>
            <a class="button" href=links::to(links::CONNECT, &[("ref", &revision)])>"Connect"</a>
        </PageHeading>
        {standing}
        {secret}
        {listing}
        <Transition>{move || history().into_any()}</Transition>
    }
    .into_any())
}

fn about(found: &Reference, permissions: &Permissions, on_change: Callback<()>) -> AnyView {
    let Reference { name, kind, head, is_protected, updated_at } = found.clone();
    let label = view! { <RefLabel name=name.clone() kind is_protected /><CopyButton text=name.to_string() label="Copy" subject="name".to_owned() /> };
    let place = view! { <Hash id=head via=Some(name.clone().into()) /><span class="muted"><Time at=updated_at /></span> };
    let mut all = vec![fact("Name", label.into_any()), fact("Head", place.into_any())];
    if kind == RefKind::Branch {
        let protection =
            if is_protected { "Changes arrive only by a maintainer's merge" } else { "None" };
        let switch = protection_switch(
            &name,
            is_protected,
            permissions.refused_here.get(&Action::Administer).cloned(),
            on_change,
        );
        all.push(fact("Protection", view! { <span>{protection}</span>{switch} }.into_any()));
    }
    facts(all)
}

fn protection_switch(
    name: &RefName,
    is_protected: bool,
    refusal: Option<String>,
    on_change: Callback<()>,
) -> AnyView {
    let subject = name.to_string();
    if is_protected {
        let on_confirm = Task::deleting(
            api::path("/protections", &[("branches", name)]),
            format!("Removed the protection of {name}"),
            on_change,
        );
        return view! { <ConfirmButton action="Unprotect" subject consequence="Writers will be able to commit to it directly." refusal on_confirm /> }.into_any();
    }
    let branches = name.as_str().parse();
    let on_confirm = Callback::new(move |task: Task| {
        let request = branches
            .clone()
            .map(|branches| api::post(api::path("/protections", &[]), &Protect { branches }));
        task.run(request.map_err(Into::into), move |_: Protection| on_change.run(()));
    });
    view! { <ConfirmButton action="Protect" subject consequence="No one will be able to commit to it, reset it or delete it. Maintainers merge into it." refusal on_confirm /> }.into_any()
}
