use leptos::prelude::*;
use morag_model::{BranchState, BranchStatePage, Problem, RefKind};

use super::{Query, Subject};
use crate::components::{Empty, RefLabel, loaded, next_page, table};
use crate::diff::what_differs;
use crate::{api, links};

pub(super) fn tab(subject: Subject, query: &Query) -> Result<AnyView, Problem> {
    let states = api::fetch(subject.path("/table/branches", &query.kept(&["after"])));
    Ok(loaded(states, move |BranchStatePage { entry: own, branches, next }| {
        if branches.is_empty() {
            return view! { <Empty title="No branch differs"><p>"Every branch that you can see has it as it is here."</p></Empty> }.into_any();
        }
        let row = |BranchState { name, entry, is_behind }| {
            let difference = match entry {
                None => "absent".to_owned(),
                Some(other) if other.key != own.key => format!("named {}", other.key),
                Some(other) => what_differs(&own.content, &other.content),
            };
            let (class, standing) = if is_behind {
                ("badge reader", "behind")
            } else {
                ("badge modified", "changed there")
            };
            let (href, label) = (
                links::table_diff(&subject.revision, &name.clone().into(), &own.key),
                format!("See changes on {name}"),
            );
            view! {
                <tr>
                    <td><RefLabel name kind=RefKind::Branch /></td>
                    <td><span class=class>{standing}</span></td>
                    <td class="wide">{difference}</td>
                    <td class="row-actions"><a href=href aria-label=label>"See changes"</a></td>
                </tr>
            }
            .into_any()
        };
        let next = next.map(|last| subject.link("branches", &[("after", last.to_string())]));
        (
            table(
                "Branches that differ",
                &["Branch", "Standing", "Difference", ""],
                branches.into_iter().map(row),
            ),
            next_page(next),
        )
            .into_any()
    }))
}
