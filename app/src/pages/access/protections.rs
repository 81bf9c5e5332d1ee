use leptos::prelude::*;
use morag_model::{Protect, Protection};

use crate::api;
use crate::components::{ConfirmButton, Field, Form, MatchingRefs, Time, table, text};
use crate::task::{Task, Toast};

pub fn protections(all: Vec<Protection>, on_change: Callback<()>) -> AnyView {
    let (pattern, toast) = (text(""), expect_context::<Toast>());
    let on_submit = move |task: Task| {
        let request = pattern
            .get()
            .trim()
            .parse()
            .map(|branches| api::post(api::path("/protections", &[]), &Protect { branches }));
        task.run(request.map_err(Into::into), move |added: Protection| {
            toast.show(format!("Protected {}", added.branches));
            on_change.run(());
        });
    };
    let below = move || {
        view! {
            <MatchingRefs pattern />
            <p class="hint">"No one can commit to these, reset them or delete them. Maintainers merge into them, and may revert or roll back with a reason."</p>
        }
    };
    let row = |Protection { branches, created_by, created_at }: Protection| {
        let on_confirm = Task::deleting(
            api::path("/protections", &[("branches", &branches)]),
            format!("Removed the protection of {branches}"),
            on_change,
        );
        view! {
            <tr>
                <td><code>{branches.to_string()}</code></td>
                <td class="muted"><Time at=created_at />{format!(" by {created_by}")}</td>
                <td class="row-actions">
                    <ConfirmButton action="Unprotect" subject=branches.to_string() consequence="Writers will be able to commit there directly." on_confirm />
                </td>
            </tr>
        }
        .into_any()
    };
    view! {
        <h2>"Protected branches"</h2>
        <div class="panel padded">
            <Form action="Protect" on_submit below><Field label="Branch or pattern" value=pattern placeholder="main, or release/*" required=true /></Form>
        </div>
        {(!all.is_empty()).then(|| table("Protected branches", &["Branches", "Protected", ""], all.into_iter().map(row)))}
    }
    .into_any()
}
