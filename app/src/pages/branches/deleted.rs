//! Refs that are gone, from the reflog.

use leptos::prelude::*;
use morag_model::{Action, CreateRef, Permissions, Problem, RefKind, Reference, ReflogEntry};

use super::Query;
use crate::components::{Button, Empty, Hash, TaskProblem, Time, loaded_both, next_page, table};
use crate::task::{Task, Toast};
use crate::{api, links};

const PAGE: usize = 100;

pub fn list(query: &Query) -> Result<(AnyView, Callback<()>), Problem> {
    let before = links::or_empty(query.get::<i64>("before")?.as_ref());
    let deletions =
        api::fetch(api::path("/deleted-refs", &[("before", &before), ("limit", &PAGE)]));
    let (on_change, task, toast) =
        (Callback::new(move |()| deletions.refetch()), Task::new(), expect_context::<Toast>());
    let both = (deletions, api::fetch(api::path("/permissions", &[])));
    let listing = loaded_both(both, move |entries: Vec<ReflogEntry>, permissions: Permissions| {
        if entries.is_empty() {
            return view! { <Empty title="Nothing to restore"><p>"A deleted branch or tag is listed here until its name is used again."</p></Empty> }.into_any();
        }
        let next = entries.get(PAGE - 1).map(|last| {
            links::to(links::BRANCHES, &[("show", &"deleted"), ("before", &last.sequence)])
        });
        let row = |ReflogEntry { name, kind, old_head, actor, time, .. }| {
            let request = CreateRef { name: name.clone(), kind, from: old_head.map(Into::into) };
            let on_click = Callback::new(move |()| {
                task.run(
                    Ok(api::post(api::path("/refs", &[]), &request)),
                    move |restored: Reference| {
                        toast.show(format!("Restored {kind} {}", restored.name));
                        on_change.run(());
                    },
                );
            });
            let needed =
                if kind == RefKind::Tag { Action::ManageTags } else { Action::CreateBranch };
            let (refusal, full_label) = (
                permissions.refused_everywhere.get(&needed).cloned(),
                Some(format!("Restore {kind} {name}")),
            );
            view! {
                <tr>
                    <td class="key wide">{name.to_string()}</td>
                    <td class="muted">{kind.as_str()}</td>
                    <td>{old_head.map(|id| view! { <Hash id /> })}</td>
                    <td><Time at=time /></td>
                    <td>{actor}</td>
                    <td class="row-actions"><Button class="small" label="Restore" full_label refusal task on_click /></td>
                </tr>
            }
            .into_any()
        };
        (
            table(
                "Deleted refs",
                &["Name", "Kind", "Was at", "Deleted", "By", ""],
                entries.into_iter().map(row),
            ),
            next_page(next),
        )
            .into_any()
    });
    Ok((view! { <TaskProblem task />{listing} }.into_any(), on_change))
}
