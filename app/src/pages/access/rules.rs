use leptos::prelude::*;
use morag_model::{CreateRules, Grant, Pattern, Problem, Role, Rule, RuleEffect, RulePage};

use super::matrix::matrix;
use super::protections::protections;
use crate::components::{
    Choice, ConfirmButton, Field, Form, MatchingRefs, QueryForm, SubjectField, Time, loaded,
    loaded_if_allowed, table, text, words,
};
use crate::links::or_empty;
use crate::pages::Query;
use crate::task::{Task, Toast};
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let [branches, subjects] = [query.get::<Pattern>("branches")?, query.get("subjects")?]
        .map(|pattern| or_empty(pattern.as_ref()));
    let after = or_empty(query.get::<i64>("after")?.as_ref());
    let standings =
        api::fetch(api::path("/matrix", &[("branches", &branches), ("subjects", &subjects)]));
    let rules = api::fetch(api::path("/rules", &[("subjects", &subjects), ("after", &after)]));
    let protected = api::fetch(api::path("/protections", &[]));
    let on_change = Callback::new(move |()| {
        standings.refetch();
        rules.refetch();
        protected.refetch();
    });

    let (branches, subjects) = (text(branches), text(subjects));
    let overview = loaded(standings, move |found| {
        view! {
            <h2>"Who may do what"</h2>
            <QueryForm page=links::RULES action="Filter">
                <Field label="Subjects" name="subjects" placeholder="all, or a pattern like group:*" value=subjects />
                <Field label="Shown branches" name="branches" placeholder="all, or a pattern like etl/*" value=branches />
            </QueryForm>
            {matrix(found)}
        }
        .into_any()
    });
    let listing = loaded_if_allowed(rules, move |RulePage { rules, next }| {
        let next = next.map(|last| {
            let href = links::to(links::RULES, &[("subjects", &subjects.get()), ("after", &last)]);
            view! { <p class="more"><a class="button" href=href>"More rules"</a></p> }
        });
        let rows = (!rules.is_empty()).then(|| {
            table(
                "Rules",
                &["Rule", "Effect", "Who", "Role", "Refs", "Tables", "Added", ""],
                rules.into_iter().map(|rule| row(rule, on_change)),
            )
        });
        view! { <h2>"Allow and deny"</h2><div class="panel padded"><NewRule on_change /></div>{rows}{next} }.into_any()
    });
    let protected = loaded_if_allowed(protected, move |all| protections(all, on_change));
    Ok(view! { {super::heading(links::RULES)}{overview}{listing}{protected} }.into_any())
}

#[component]
fn NewRule(on_change: Callback<()>) -> impl IntoView {
    let (effect, subject, role, refs, keys) =
        (text(RuleEffect::Allow), text(""), text(Role::Reader), text(""), text(""));
    let toast = expect_context::<Toast>();
    let request = move || {
        let keys = Some(keys.get().trim().to_owned()).filter(|keys| !keys.is_empty());
        let grant =
            Grant::new(role.get().parse()?, refs.get().trim(), keys.as_deref().unwrap_or("*"))?;
        Ok(CreateRules {
            subject: subject.get().trim().parse()?,
            effect: effect.get().parse()?,
            grants: vec![grant],
        })
    };
    let on_submit = move |task: Task| {
        task.run(
            request().map(|request| api::post(api::path("/rules", &[]), &request)),
            move |rules: Vec<Rule>| {
                rules.iter().for_each(|rule| toast.show(format!("Added {rule}")));
                on_change.run(());
            },
        );
    };
    let below = move || {
        view! {
            <MatchingRefs pattern=refs />
            <p class="hint">"Deny takes away the role and those above it, whatever allows them. A table that is hidden on the default branch is hidden on every ref."</p>
        }
    };
    view! {
        <Form action="Add rule" on_submit below>
            <Choice label="Effect" value=effect options=words(RuleEffect::ALL) />
            <SubjectField value=subject placeholder="ann, group:sales or everyone" required=true />
            <Choice label="Role" value=role options=words(Role::ALL) />
            <Field label="Refs" value=refs placeholder="etl/*" required=true />
            <Field label="Tables" value=keys placeholder="all, or sales.*" />
        </Form>
    }
}

fn row(rule: Rule, on_change: Callback<()>) -> AnyView {
    let Rule { id, subject, effect, grant, created_by, created_at } = rule;
    let on_confirm = Task::deleting(
        api::path(&format!("/rules/{id}"), &[]),
        format!("Deleted rule {id}"),
        on_change,
    );
    view! {
        <tr>
            <td class="muted">{id}</td>
            <td><span class=format!("badge {effect}")>{effect.as_str()}</span></td>
            <td class="key">{subject.to_string()}</td>
            <td>{grant.role.as_str()}</td>
            <td><code>{grant.refs.to_string()}</code></td>
            <td><code>{grant.keys.to_string()}</code></td>
            <td class="muted"><Time at=created_at />{format!(" by {created_by}")}</td>
            <td class="row-actions"><ConfirmButton action="Delete" subject=format!("rule {id}") consequence="It stops applying with the next request." on_confirm /></td>
        </tr>
    }
    .into_any()
}
