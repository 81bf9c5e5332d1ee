use leptos::prelude::*;
use morag_model::{Action, Decision, Key, Problem, RefName, Subject};

use crate::components::{
    Choice, Field, Icon, QueryForm, SubjectField, Symbol, loaded, text, words,
};
use crate::links::or_empty;
use crate::pages::Query;
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (subject, key) = (
        or_empty(query.get::<Subject>("subject")?.as_ref()),
        or_empty(query.get::<Key>("key")?.as_ref()),
    );
    let (action, name) = (
        query.get("action")?.unwrap_or(Action::Read),
        query.get::<RefName>("ref")?.unwrap_or_else(links::default_branch),
    );
    let decision = api::fetch(api::path(
        "/explain",
        &[("subject", &subject), ("action", &action), ("ref", &name), ("key", &key)],
    ));
    Ok(view! {
        {super::heading(links::EXPLAIN)}
        <div class="panel padded">
            <QueryForm page=links::EXPLAIN action="Explain">
                <SubjectField value=text(subject) placeholder="you, or ann, group:sales, token:etl" />
                <Choice label="Action" name="action" value=text(action) options=words(Action::ALL) />
                <Field label="Ref" name="ref" value=text(name) required=true />
                <Field label="Table" name="key" value=text(key) placeholder="any, or sales.orders" />
            </QueryForm>
        </div>
        {loaded(decision, verdict)}
    }
    .into_any())
}

fn verdict(
    Decision { subject, action, reference, key, is_allowed, reason, rule }: Decision,
) -> AnyView {
    let (class, symbol, word) = if is_allowed {
        ("clean", Symbol::Check, "Allowed")
    } else {
        ("blocked", Symbol::Warning, "Denied")
    };
    let place = key.map_or_else(|| reference.to_string(), |key| format!("{key} on {reference}"));
    let link = rule.map(|rule| view! { <a class="button" href=links::to(links::RULES, &[("subjects", &rule.subject)])>{format!("Show rule {}", rule.id)}</a> });
    view! {
        <section class="panel padded verdict" aria-label="Decision">
            <div class=class>
                <Icon symbol />
                <div><strong>{format!("{word}: {subject}, {action}, {place}")}</strong><p class="muted sentence">{format!("{reason}.")}</p></div>
            </div>
            {link}
        </section>
    }
    .into_any()
}
