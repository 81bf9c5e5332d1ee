//! One branch: where it stands, whether it is protected, and the tokens that reach it.

use leptos::prelude::*;
use morag_model::{
    CreateToken, CreatedToken, Grant, Identity, Pattern, Problem, Protect, Protection, RefKind,
    RefName, Reference, Revision, Role, Token,
};

use super::Query;
use super::secret::Secret;
use super::tokens::token_table;
use crate::components::{
    ConfirmButton, Empty, Hash, PageHeading, RefLabel, TaskProblem, Time, loaded,
    loaded_if_allowed, now,
};
use crate::task::Task;
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let name = query.get::<RefName>("name")?.unwrap_or_else(links::default_branch);
    let found = api::fetch::<Reference>(api::path(&format!("/refs/{name}"), &[]));
    let (identity, tokens) = (
        api::fetch::<Identity>(api::path("/identity", &[])),
        api::fetch(api::path("/tokens", &[("reaching", &name)])),
    );
    let on_change = Callback::new(move |()| {
        found.refetch();
        tokens.refetch();
    });
    let created = RwSignal::new(None::<CreatedToken>);

    let facts = loaded(found, move |Reference { name, kind, head, is_protected, updated_at }| {
        let (revision, own) = (Revision::from(name.clone()), name.clone());
        let switch = move || {
            identity
                .get()?
                .ok()
                .filter(|me| me.is_repo_admin && kind == RefKind::Branch)
                .map(|_| protection_switch(&own, is_protected, on_change))
        };
        let protection =
            if is_protected { "Changes arrive only by a maintainer's merge" } else { "None" };
        view! {
            <dl class="panel facts">
                <div><dt>"Name"</dt><dd><RefLabel name=name.clone() kind is_protected /><a href=links::catalog(&revision, None)>"Browse"</a></dd></div>
                <div><dt>"Head"</dt><dd><Hash id=head via=Some(revision.clone()) /><span class="muted"><Time at=updated_at /></span></dd></div>
                <div><dt>"Protection"</dt><dd><span>{protection}</span><Transition>{switch}</Transition></dd></div>
            </dl>
            <h2>"Tokens that reach it"</h2>
            <QuickToken name may_write=!is_protected && kind == RefKind::Branch created on_change />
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
        token_table(tokens, created, on_change)
    });
    Ok(view! { <PageHeading title="Branch" />{facts}{secret}{listing} }.into_any())
}

fn protection_switch(name: &RefName, is_protected: bool, on_change: Callback<()>) -> AnyView {
    let subject = name.to_string();
    if is_protected {
        let on_confirm = Task::deleting(
            api::path("/protections", &[("branches", name)]),
            format!("Removed the protection of {name}"),
            on_change,
        );
        return view! { <ConfirmButton action="Unprotect" subject consequence="Writers will be able to commit to it directly." on_confirm /> }.into_any();
    }
    let branches = name.as_str().parse();
    let on_confirm = Callback::new(move |task: Task| {
        let request = branches
            .clone()
            .map(|branches| api::post(api::path("/protections", &[]), &Protect { branches }));
        task.run(request.map_err(Into::into), move |_: Protection| on_change.run(()));
    });
    view! { <ConfirmButton action="Protect" subject consequence="No one will be able to commit to it, reset it or delete it. Maintainers merge into it." on_confirm /> }.into_any()
}

#[component]
fn QuickToken(
    name: RefName,
    may_write: bool,
    created: RwSignal<Option<CreatedToken>>,
    on_change: Callback<()>,
) -> impl IntoView {
    const DAYS: u64 = 30;
    let task = Task::new();
    let button = |label: &'static str, role: Role| {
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
        let create = move |_| {
            task.run(
                request().map(|request| api::post(api::path("/tokens", &[]), &request)),
                move |token| {
                    created.set(Some(token));
                    on_change.run(());
                },
            );
        };
        view! { <button disabled=move || task.is_busy() on:click=create>{label}</button> }
    };
    view! {
        <div class="controls">
            {may_write.then(|| button("Create a write token", Role::Writer))}
            {button("Create a read token", Role::Reader)}
            <span class="hint">{format!("For this ref alone, for {DAYS} days.")}</span>
        </div>
        <TaskProblem task />
    }
}
