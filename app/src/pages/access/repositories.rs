use gloo_net::http::Method;
use leptos::prelude::*;
use morag_model::{
    CreateRepository, Problem, RepoName, Repository, SetWarehouse, Settings, UpdateSettings,
};

use crate::components::{
    Choice, Field, Form, FormDialog, Time, loaded, loaded_if_allowed, table, text,
};
use crate::pages::Query;
use crate::task::{Task, Toast};
use crate::{api, links};

pub fn page(_: &Query) -> Result<AnyView, Problem> {
    let (name, warehouse) = (text(""), text(""));
    let request = move || {
        let warehouse = Some(warehouse.get().trim().to_owned()).filter(|uri| !uri.is_empty());
        Ok(CreateRepository { name: name.get().trim().parse()?, warehouse })
    };
    let on_submit = move |task: Task| {
        task.run(
            request().map(|request| api::post(api::global("/repos", &[]), &request)),
            |_: Repository| reload(),
        )
    };
    let listing = loaded(api::fetch(api::global("/repos", &[])), |repos: Vec<Repository>| {
        table("Repositories", &["Name", "Warehouse", "Created", ""], repos.into_iter().map(row))
    });
    let below = || view! { <p class="hint">"Each repository has its own history, rules, tokens and storage."</p> };
    Ok(view! {
        {super::heading(links::REPOSITORIES)}
        <div class="panel padded">
            <Form action="Create repository" on_submit below>
                <Field label="Name" value=name placeholder="finance" required=true />
                <Field label="Warehouse" value=warehouse placeholder="the server's, or s3://bucket/path" />
            </Form>
        </div>
        {listing}
        {loaded_if_allowed(api::fetch_extra(api::path("/settings", &[])), settings)}
    }
    .into_any())
}

fn settings(current: Settings) -> AnyView {
    let (table_merge, toast) = (text(current.table_merge), expect_context::<Toast>());
    let on_submit = move |task: Task| {
        let request = UpdateSettings { table_merge: table_merge.get().parse().ok() };
        task.run(
            Ok(api::call(Method::PATCH, api::path("/settings", &[]), &request)),
            move |_: Settings| toast.show("Saved the settings".to_owned()),
        );
    };
    let options =
        [("true", "Merge it, if the changes fit together"), ("false", "Always report a conflict")];
    view! {
        <h2>{format!("Settings of {}", links::repo())}</h2>
        <div class="panel padded">
            <Form action="Save" on_submit>
                <Choice label="When both sides have changed a table" value=table_merge options=options.map(|(a, b)| (a.to_owned(), b.to_owned())).into() />
            </Form>
        </div>
    }
    .into_any()
}

/// The header lists the repositories too, and the one that it shows may be gone.
fn reload() {
    drop(window().location().set_href(links::REPOSITORIES));
}

fn row(Repository { name, warehouse, created_at, .. }: Repository) -> AnyView {
    let (route, subject) = (format!("/repos/{name}"), format!("repository {name}"));
    let (uri, typed_name) = (text(warehouse.clone().unwrap_or_default()), text(""));
    let path = api::global(&format!("{route}/warehouse"), &[]);
    let on_move = Callback::new(move |task: Task| {
        task.run(
            Ok(api::call(
                Method::PUT,
                path.clone(),
                &SetWarehouse { warehouse: uri.get().trim().to_owned() },
            )),
            |_: Repository| reload(),
        );
    });
    let on_delete = Callback::new(move |task: Task| {
        task.run(Ok(api::delete(api::global(&route, &[("confirm", &typed_name.get())]))), |()| {
            reload()
        })
    });
    let delete = (name != RepoName::default()).then(|| {
        let expected = name.to_string();
        let is_ready = Signal::derive(move || typed_name.get() == expected);
        view! {
            <FormDialog action="Delete" subject=subject.clone() confirm="Delete for good" is_dangerous=true is_ready on_submit=on_delete>
                <p>"All its branches, history, rules and tokens go, and cannot be brought back. Its files stay in storage."</p>
                <Field label="Type its name to confirm" value=typed_name required=true />
            </FormDialog>
        }
    });
    view! {
        <tr>
            <td><a class="key" href=links::home(Some(&name)) rel="external">{name.to_string()}</a></td>
            <td class="wide muted">{warehouse.unwrap_or_else(|| "the server's".to_owned())}</td>
            <td><Time at=created_at /></td>
            <td class="row-actions">
                <FormDialog action="Set warehouse" subject=format!("of {name}") confirm="Save" on_submit=on_move>
                    <p>"New tables go there. Those that exist stay where they are."</p>
                    <Field label="New warehouse" value=uri placeholder="s3://bucket/path" required=true />
                </FormDialog>
                {delete}
            </td>
        </tr>
    }
    .into_any()
}
