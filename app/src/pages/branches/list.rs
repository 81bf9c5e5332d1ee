//! A page of refs, any number of which can be deleted at once.

use std::collections::BTreeSet;

use leptos::prelude::*;
use morag_model::wording::{counted, grouped};
use morag_model::{ListedRef, Problem, RefKind, Reference, Revision};

use crate::components::{Button, Dialog, DialogActions, Hash, RefLabel, Time};
use crate::task::{Task, Toast};
use crate::{api, links};

/// Places in the list.
type Chosen = RwSignal<BTreeSet<usize>>;

/// `failures` takes the deletions that were refused, and outlives the list.
pub fn refs(
    mut all: Vec<ListedRef>,
    failures: RwSignal<Option<Problem>>,
    on_change: Callback<()>,
) -> AnyView {
    all.sort_by_key(|listed| {
        (listed.reference.name != links::default_branch(), listed.reference.kind)
    });
    let (ticked, doomed, open) = (Chosen::default(), Chosen::default(), RwSignal::new(false));
    let ask = Callback::new(move |chosen| {
        doomed.set(chosen);
        open.set(true);
    });
    let deletable: BTreeSet<_> =
        (0..all.len()).filter(|&index| all[index].delete_refusal.is_none()).collect();
    let (count, hydration) = (deletable.len(), Task::new());
    let tick_all = move |event| {
        ticked.set(if event_target_checked(&event) { deletable.clone() } else { BTreeSet::new() })
    };
    let rows: Vec<_> = all
        .iter()
        .enumerate()
        .map(|(index, listed)| row(index, listed.clone(), ticked, ask))
        .collect();
    let all = StoredValue::new(all);
    view! {
        <div class="panel scrolls" tabindex="0">
            <table class="refs" aria-label="Branches and tags">
                <thead>
                    <tr>
                        <th class="narrow">
                            <input type="checkbox" aria-label="Select all" disabled=move || count == 0 || hydration.is_busy()
                                prop:checked=move || count != 0 && ticked.read().len() == count on:change=tick_all />
                        </th>
                        <th>"Name"</th>
                        <th>{format!("Against {}", links::default_branch())}</th>
                        <th>"Last activity"</th>
                        <th>"Head"</th>
                        <th><span class="unseen">"Actions"</span></th>
                    </tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
        <div class="selection" hidden=move || ticked.read().is_empty()>
            <span>{move || format!("{} selected", ticked.read().len())}</span>
            <button class="danger" on:click=move |_| ask.run(ticked.get())>"Delete selected"</button>
        </div>
        <Dialog open title="Delete these?".to_owned()>
            {confirmation(doomed.get().iter().map(|&index| all.read_value()[index].clone()).collect(), open, failures, on_change)}
        </Dialog>
    }
    .into_any()
}

fn row(index: usize, listed: ListedRef, ticked: Chosen, ask: Callback<BTreeSet<usize>>) -> AnyView {
    let ListedRef {
        reference: Reference { name, kind, head, is_protected, updated_at },
        distance,
        delete_refusal,
    } = listed;
    let (revision, is_default) = (Revision::from(name.clone()), name == links::default_branch());
    let standing = match distance.map(|distance| (distance.ahead, distance.behind)) {
        _ if is_default => "default branch".to_owned(),
        None => String::new(),
        Some((0, 0)) => "even".to_owned(),
        Some((0, behind)) => format!("{} behind", grouped(behind)),
        Some((ahead, 0)) => format!("{} ahead", grouped(ahead)),
        Some((ahead, behind)) => format!("{} ahead, {} behind", grouped(ahead), grouped(behind)),
    };
    let is_stale = kind == RefKind::Branch && !is_default && updated_at < super::stale_before();
    let badge = |is_due: bool, class: &'static str, text: &'static str| {
        is_due.then(|| view! { <span class=class>{text}</span> })
    };
    let tick = move |event| {
        _ = if event_target_checked(&event) {
            ticked.write().insert(index)
        } else {
            ticked.write().remove(&index)
        }
    };
    let compare = (!is_default).then(|| view! { <a class="button small" href=links::compare(&revision, &links::default_branch().into())>"Compare"</a> });
    view! {
        <tr>
            <td>
                <input type="checkbox" aria-label=format!("Select {name}") disabled=delete_refusal.is_some() title=delete_refusal.clone()
                    prop:checked=move || ticked.read().contains(&index) on:change=tick />
            </td>
            <td><RefLabel name=name.clone() kind is_protected />{badge(is_protected, "badge reader", "protected")}</td>
            <td class="muted">{standing}</td>
            <td><Time at=updated_at />{badge(is_stale, "badge modified", "stale")}</td>
            <td><Hash id=head via=Some(revision.clone()) /></td>
            <td class="row-actions">
                {compare}
                <a class="button small" href=links::catalog(&revision, None)>"Browse"</a>
                <a class="button small" href=links::branch(&name) aria-label=format!("Manage {name}")>"Manage"</a>
                <Button class="small" label="Delete" full_label=Some(format!("Delete {kind} {name}")) refusal=delete_refusal.clone()
                    on_click=Callback::new(move |()| ask.run([index].into())) />
            </td>
        </tr>
    }
    .into_any()
}

fn confirmation(
    doomed: Vec<ListedRef>,
    open: RwSignal<bool>,
    failures: RwSignal<Option<Problem>>,
    on_change: Callback<()>,
) -> AnyView {
    let line = |ListedRef { reference, distance, .. }: &ListedRef| {
        let unmerged = distance.filter(|distance| distance.ahead > 0).map(|distance| {
            view! { <span class="badge modified end">{counted(distance.ahead, "unmerged commit")}</span> }
        });
        view! { <li><span class="key">{reference.name.to_string()}</span>{unmerged}</li> }
    };
    let (lines, task, toast) =
        (doomed.iter().map(line).collect_view(), Task::new(), expect_context::<Toast>());
    let on_click = Callback::new(move |()| {
        task.run(Ok(delete(doomed.clone())), move |(deleted, refused)| {
            let undo = links::to(links::BRANCHES, &[("show", &"deleted")]);
            match &deleted[..] {
                [] => {}
                [only] => toast.offer_undo(format!("Deleted {} {}", only.kind, only.name), undo),
                all => {
                    toast.offer_undo(format!("Deleted {}", counted(all.len() as u64, "ref")), undo)
                }
            }
            failures.set(refused);
            open.set(false);
            on_change.run(());
        });
    });
    view! {
        <p>"Their commits and files stay, and they can be restored under Deleted."</p>
        <ul class="panel rows changes" tabindex="0">{lines}</ul>
        <DialogActions open task>
            <Button class="danger" label="Delete" task on_click />
        </DialogActions>
    }
    .into_any()
}

/// Goes on after a refusal, and returns all of them as one problem.
async fn delete(doomed: Vec<ListedRef>) -> Result<(Vec<Reference>, Option<Problem>), Problem> {
    let (mut deleted, mut refused) = (Vec::new(), None::<Problem>);
    for ListedRef { reference: Reference { name, kind, head, .. }, .. } in doomed {
        // Naming the head keeps the click from deleting commits that the page has not shown.
        match api::delete(api::path(
            &format!("/refs/{name}"),
            &[("kind", &kind), ("expected_head", &head)],
        ))
        .await
        {
            Ok(old) => deleted.push(old),
            Err(problem) => {
                let note = refused.get_or_insert_with(|| problem.code.because(""));
                note.message += &format!("{name} was not deleted: {problem}. ");
            }
        }
    }
    Ok((deleted, refused))
}
