use leptos::prelude::*;
use morag_model::{Action, Matrix, MatrixColumn, MatrixRow, RefKind, Role, Standing};

use crate::components::RefLabel;
use crate::links;

/// Each cell leads to its explanation.
pub fn matrix(Matrix { branches, rows, has_more_branches, has_more_rows }: Matrix) -> AnyView {
    let column = |MatrixColumn { name, is_protected }: MatrixColumn| view! { <th scope="col"><RefLabel name kind=RefKind::Branch is_protected /></th> };
    let row = |MatrixRow { subject, cells }: MatrixRow| {
        let cell = |(held, branch): (Option<Standing>, &MatrixColumn)| {
            let action = match held.map(|held| held.role) {
                None | Some(Role::Reader) => Action::Read,
                Some(_) => Action::Merge,
            };
            let why = links::to(
                links::EXPLAIN,
                &[("subject", &subject), ("action", &action), ("ref", &branch.name)],
            );
            let (class, text) = match held {
                Some(held) => (
                    format!("badge {}", held.role),
                    format!("{}{}", held.role, if held.is_partial { ", some tables" } else { "" }),
                ),
                None => ("muted".to_owned(), "none".to_owned()),
            };
            view! { <td><a class=class href=why>{text}</a></td> }
        };
        view! { <tr><th scope="row">{subject.to_string()}</th>{cells.into_iter().zip(&branches).map(cell).collect_view()}</tr> }
    };
    let more = (has_more_branches || has_more_rows).then(|| view! { <p class="hint">"There is more. Narrow the branches or the subjects to see it."</p> });
    view! {
        <div class="panel scrolls" tabindex="0">
            <table class="matrix" aria-label="Who may do what">
                <thead><tr><th scope="col">"Who"</th>{branches.iter().cloned().map(column).collect_view()}</tr></thead>
                <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
        {more}
    }
    .into_any()
}
