use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use morag_model::{CreateRef, ListedRef, Problem, RefKind, RefName, RefPage, Reference, Revision};

use super::Query;
use crate::components::{ConfirmButton, Hash, PageHeading, RefLabel, TaskProblem, Time, loaded};
use crate::task::{Task, Toast};
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let after = links::or_empty(query.get::<RefName>("after")?.as_ref());
    let refs =
        api::fetch(api::path("/refs", &[("distance", &true), ("after", &after), ("limit", &200)]));
    let on_change = Callback::new(move |()| refs.refetch());

    let listing = loaded(refs, move |mut page: RefPage| {
        page.refs.sort_by_key(|listed| {
            (listed.reference.name != links::default_branch(), listed.reference.kind)
        });
        let next = page.next.map(|last| {
            let href = links::to(links::BRANCHES, &[("after", &last)]);
            view! { <p class="more"><a class="button" href=href>"Next page"</a></p> }
        });
        let rows = page.refs.into_iter().map(|listed| view! { <RefRow listed on_change /> });
        view! {
            <div class="panel scrolls">
                <table aria-label="Branches and tags">
                    <thead>
                        <tr>
                            <th>"Name"</th>
                            <th>{format!("Against {}", links::default_branch())}</th>
                            <th>"Head"</th>
                            <th>"Updated"</th>
                            <th><span class="unseen">"Actions"</span></th>
                        </tr>
                    </thead>
                    <tbody>{rows.collect_view()}</tbody>
                </table>
            </div>
            {next}
        }
        .into_any()
    });
    Ok(view! { <PageHeading title="Branches and tags" /><NewRef from=query.revision("from")? on_change />{listing} }.into_any())
}

#[component]
fn NewRef(from: Revision, on_change: Callback<()>) -> impl IntoView {
    let (name, from, kind) = (
        RwSignal::new(String::new()),
        RwSignal::new(from.to_string()),
        RwSignal::new(RefKind::Branch),
    );
    let (task, toast) = (Task::new(), expect_context::<Toast>());
    let request = move || {
        Ok(CreateRef {
            name: name.get().trim().parse()?,
            kind: kind.get(),
            from: Some(from.get().trim().parse()?),
        })
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        task.run(
            request().map(|request| api::post(api::path("/refs", &[]), &request)),
            move |created: Reference| {
                toast.show(format!("Created {} {}", created.kind, created.name));
                name.set(String::new());
                on_change.run(());
            },
        );
    };
    view! {
        <form class="panel padded" on:submit=submit>
            <div class="fields">
                <label class="grows">"Name"<input required placeholder="etl/today" spellcheck="false" bind:value=name /></label>
                <label>"From"<input required spellcheck="false" value=from.get_untracked() bind:value=from /></label>
                <label>
                    "Kind"
                    <select aria-label="Kind" on:change=move |event| kind.set(event_target_value(&event).parse().unwrap_or(RefKind::Branch))>
                        {RefKind::ALL.iter().map(|kind| view! { <option>{kind.as_str()}</option> }).collect_view()}
                    </select>
                </label>
                <button class="primary" disabled=move || task.is_busy()>{move || format!("Create {}", kind.get())}</button>
            </div>
            <TaskProblem task />
        </form>
    }
}

#[component]
fn RefRow(listed: ListedRef, on_change: Callback<()>) -> impl IntoView {
    let ListedRef { reference: Reference { name, kind, head, is_protected, updated_at }, distance } =
        listed;
    let (revision, is_default) = (Revision::from(name.clone()), name == links::default_branch());
    let standing = match distance.map(|distance| (distance.ahead, distance.behind)) {
        _ if is_default => "default branch".to_owned(),
        None => String::new(),
        Some((0, 0)) => "even".to_owned(),
        Some((0, behind)) => format!("{behind} behind"),
        Some((ahead, 0)) => format!("{ahead} ahead"),
        Some((ahead, behind)) => format!("{ahead} ahead, {behind} behind"),
    };

    let toast = expect_context::<Toast>();
    // Naming the head keeps the click from deleting commits that the page has not shown.
    let path = api::path(&format!("/refs/{name}"), &[("kind", &kind), ("expected_head", &head)]);
    let on_confirm = Callback::new(move |task: Task| {
        task.run(Ok(api::delete(path.clone())), move |old: Reference| {
            toast.show(format!("Deleted {kind} {} (was {})", old.name, head.short()));
            on_change.run(());
        });
    });
    let actions = (!is_default).then(|| {
        let consequence = "Its commits and their files stay, and `morag reflog` shows where it was.";
        view! {
            <a class="button small" href=links::compare(&revision, &links::default_branch().into())>"Compare"</a>
            {(!is_protected).then(|| view! { <ConfirmButton action="Delete" subject=format!("{kind} {name}") consequence on_confirm /> })}
        }
    });
    view! {
        <tr>
            <td><RefLabel name=name.clone() kind is_protected /></td>
            <td class="muted">{standing}</td>
            <td><Hash id=head via=Some(revision.clone()) /></td>
            <td><Time at=updated_at /></td>
            <td class="row-actions">
                <a class="button small" href=links::catalog(&revision, None)>"Browse"</a>
                <a class="button small" href=links::branch(&name) aria-label=format!("Access to {name}")>"Access"</a>
                {actions}
            </td>
        </tr>
    }
}
