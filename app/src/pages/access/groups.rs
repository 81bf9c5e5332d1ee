use gloo_net::http::Method;
use leptos::prelude::*;
use morag_model::{AccountName, CreateGroup, Group, UpdateGroup};

use crate::components::{ConfirmButton, Field, Form, FormDialog, table, text};
use crate::task::Task;
use crate::{api, links};

pub fn groups(all: Vec<Group>, on_change: Callback<()>) -> AnyView {
    let name = text("");
    let on_submit = move |task: Task| {
        let request = name
            .get()
            .trim()
            .parse()
            .map(|name| api::post(api::global("/groups", &[]), &CreateGroup { name }));
        task.run(request.map_err(Into::into), move |_: Group| on_change.run(()));
    };
    let below = || view! { <p class="hint">"Those whom the identity provider puts in a group of the same name are members too."</p> };
    view! {
        <h2>"Groups"</h2>
        <div class="panel padded">
            <Form action="Create group" on_submit below><Field label="Group name" value=name placeholder="analysts" required=true /></Form>
        </div>
        {(!all.is_empty()).then(|| table("Groups", &["Name", "Members", ""], all.into_iter().map(|group| row(group, on_change))))}
    }
    .into_any()
}

fn row(Group { name, members, claimed_members }: Group, on_change: Callback<()>) -> AnyView {
    let path = api::global(&format!("/groups/{}", links::segment(name.as_str())), &[]);
    let typed = text(members.iter().map(AccountName::as_str).collect::<Vec<_>>().join(", "));
    let (own_path, before) = (path.clone(), members.clone());
    let on_save = Callback::new(move |task: Task| {
        let after = typed
            .get()
            .split([',', ' '])
            .filter(|name| !name.is_empty())
            .map(str::parse)
            .collect::<Result<Vec<AccountName>, _>>();
        let only_in = |these: &[AccountName], not: &[AccountName]| {
            these.iter().filter(|name| !not.contains(name)).cloned().collect()
        };
        let change = after.map(|after| UpdateGroup {
            add: only_in(&after, &before),
            remove: only_in(&before, &after),
        });
        task.run(
            change
                .map(|change| api::call(Method::PATCH, own_path.clone(), &change))
                .map_err(Into::into),
            move |_: Group| on_change.run(()),
        );
    });
    let claimed = claimed_members.iter().map(|member| format!("{member} (single sign-on)"));
    let labels = members
        .iter()
        .map(ToString::to_string)
        .chain(claimed)
        .map(|member| view! { <code class="grant">{member}</code> });
    let (subject, on_confirm) =
        (format!("group {name}"), Task::deleting(path, format!("Deleted group {name}"), on_change));
    view! {
        <tr>
            <td class="key">{name.to_string()}</td>
            <td class="wide">{labels.collect_view()}</td>
            <td class="row-actions">
                <FormDialog action="Edit" subject=subject.clone() confirm="Save" on_submit=on_save>
                    <Field label="Members" value=typed placeholder="ann, bob" />
                </FormDialog>
                <ConfirmButton action="Delete" subject consequence="Its rules go with it, deny rules too." on_confirm />
            </td>
        </tr>
    }
    .into_any()
}
