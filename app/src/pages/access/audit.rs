use leptos::prelude::*;
use morag_model::{AuditEvent, AuditKind, AuditPage, Problem, Timestamp};

use crate::components::{Choice, Empty, Field, QueryForm, loaded, table, text, words};
use crate::links::or_empty;
use crate::pages::Query;
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let given = |name| Ok::<_, Problem>(query.get::<String>(name)?.unwrap_or_default());
    let (kind, actor, words_in_it, from, to) =
        (given("kind")?, given("actor")?, given("text")?, given("from")?, given("to")?);
    // Sign-ins belong to no repository.
    let everywhere =
        if kind == AuditKind::SignIn.as_str() { "all".to_owned() } else { given("scope")? };
    let day = |day: &str, edge: fn(&str) -> Result<Timestamp, Problem>| {
        (!day.is_empty()).then(|| edge(day)).transpose()
    };
    let (since, until) = (
        or_empty(day(&from, links::start_of)?.as_ref()),
        or_empty(day(&to, links::end_of)?.as_ref()),
    );
    let repo = or_empty(everywhere.is_empty().then(links::repo).as_ref());

    let filter: [(&str, &dyn ToString); 6] = [
        ("repo", &repo),
        ("kind", &kind),
        ("actor", &actor),
        ("text", &words_in_it),
        ("since", &since),
        ("until", &until),
    ];
    let export = api::global("/audit/export", &filter);
    let events = api::fetch(api::global(
        "/audit",
        &[&filter[..], &[("before", &given("before")?)]].concat(),
    ));
    let here = [
        ("scope", &everywhere),
        ("kind", &kind),
        ("actor", &actor),
        ("text", &words_in_it),
        ("from", &from),
        ("to", &to),
    ]
    .map(|(name, value)| (name, value.clone()));

    let listing = loaded(events, move |AuditPage { events, next }| {
        if events.is_empty() {
            return view! { <Empty title="No events"><p>"Nothing matches these filters."</p></Empty> }.into_any();
        }
        let older = next.map(|before| {
            let query: Vec<_> = here
                .iter()
                .map(|(name, value)| (*name, value as &dyn ToString))
                .chain([("before", &before as &dyn ToString)])
                .collect();
            view! { <a class="button" href=links::to(links::AUDIT, &query)>"Older events"</a> }
        });
        view! {
            <div class="actions"><a class="button small" href=export.clone() download="" rel="external">"Export all as CSV"</a></div>
            {table("Audit log", &["When (UTC)", "Who", "What", "On", "Detail"], events.into_iter().map(row))}
            <p class="more">{older}</p>
        }
        .into_any()
    });
    let option = |value: &str, text: &str| (value.to_owned(), text.to_owned());
    Ok(view! {
        {super::heading(links::AUDIT)}
        <QueryForm page=links::AUDIT action="Filter">
            <Choice label="Where" name="scope" value=text(everywhere) options=vec![option("", "This repository"), option("all", "Everywhere")] />
            <Choice label="Kind" name="kind" value=text(kind) options=[vec![option("", "any")], words(AuditKind::ALL)].concat() />
            <Field label="Who" name="actor" value=text(actor) placeholder="ann, or token:etl" />
            <Field label="Containing" name="text" value=text(words_in_it) />
            <label>"From (UTC)"<input type="date" name="from" value=from /></label>
            <label>"To (UTC)"<input type="date" name="to" value=to /></label>
        </QueryForm>
        {listing}
    }
    .into_any())
}

fn row(AuditEvent { time, kind, actor, repo, action, target, detail, .. }: AuditEvent) -> AnyView {
    let tone = if kind == AuditKind::Denial || action.ends_with("-failed") {
        "badge deny"
    } else {
        "badge reader"
    };
    let elsewhere = repo
        .filter(|repo| *repo != links::repo())
        .map(|repo| view! { <span class="muted">{format!(" in {repo}")}</span> });
    view! {
        <tr>
            <td class="muted">{time.readable().replace(" UTC", "")}</td>
            <td class="key">{actor}</td>
            <td><span class=tone>{action}</span></td>
            <td class="wide wider">{target}{elsewhere}</td>
            <td class="wide wider muted">{detail}</td>
        </tr>
    }
    .into_any()
}
