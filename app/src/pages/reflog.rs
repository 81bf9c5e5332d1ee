//! Where a ref has been, and the way back to any of those commits.

use leptos::prelude::*;
use morag_model::{Action, Permissions, RefKind, Reference, ReflogEntry, Reset, Revision};

use crate::components::{ConfirmButton, Hash, Time, next_page, table};
use crate::task::{Task, Toast};
use crate::{api, links};

pub const PAGE: usize = 20;

pub fn reflog(
    current: &Reference,
    entries: Vec<ReflogEntry>,
    permissions: &Permissions,
    on_change: Callback<()>,
) -> AnyView {
    let (name, kind, toast) = (&current.name, current.kind, expect_context::<Toast>());
    let refusal = permissions.refused_here.get(if kind == RefKind::Tag {
        &Action::ManageTags
    } else {
        &Action::Reset
    });
    let next = entries
        .get(PAGE - 1)
        .map(|last| links::to(links::BRANCH, &[("name", name), ("before", &last.sequence)]));
    let row = |ReflogEntry { action, new_head, actor, time, .. }| {
        let restore = new_head.filter(|&head| head != current.head).map(|head| {
            let to = Revision::pinned(name.clone(), head);
            let compare = links::to(links::COMPARE, &[("source", &to), ("target", name), ("direct", &true)]);
            let request = Reset { name: name.clone(), kind, to, expected_head: current.head };
            let on_confirm = Callback::new(move |task: Task| {
                task.run(Ok(api::post(api::path("/reset", &[]), &request)), move |moved: Reference| {
                    toast.show(format!("{} is at {} again", moved.name, head.short()));
                    on_change.run(());
                });
            });
            let consequence = "It will point there, and its history will be that commit's. Where it is now stays in this list.";
            view! {
                <a class="button small" href=compare>"Compare"</a>
                <ConfirmButton action="Restore" subject=format!("{name} to {}", head.short()) consequence refusal=refusal.cloned() on_confirm />
            }
        });
        view! {
            <tr>
                <td><Time at=time /></td>
                <td>{action.as_str().replace('_', "-")}</td>
                <td>{new_head.map(|id| view! { <Hash id via=Some(name.clone().into()) /> })}</td>
                <td class="wide">{actor}</td>
                <td class="row-actions">{restore}</td>
            </tr>
        }
        .into_any()
    };
    (
        table("Reflog", &["When", "What", "Moved to", "By", ""], entries.into_iter().map(row)),
        next_page(next),
    )
        .into_any()
}
