use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Commit, CommitDetail, Origin, Problem, RefName, Revision};

use super::Query;
use super::undo::{Undo, UndoButton};
use crate::components::{ChangeList, CopyButton, Hash, Time, loaded};
use crate::{api, links};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let revision = query.revision("ref")?;
    let detail = api::fetch(api::path("/commit", &[("ref", &revision)]));
    let content = loaded(detail, move |CommitDetail { commit, changes, branch }| {
        let here = revision.at(commit.id);
        let body = commit
            .meta
            .message
            .split_once('\n')
            .map(|(_, body)| body.trim().to_owned())
            .filter(|body| !body.is_empty());
        let (controls, changes) = match changes {
            Some(changes) => (
                Some(controls(&here, branch)),
                view! { <ChangeList changes before=revision.at(commit.parent) after=here.clone() /> }.into_any(),
            ),
            None => (None, view! { <p class="panel padded muted">"It was made on a branch that you may not read."</p> }.into_any()),
        };
        view! {
            <div class="page-heading"><h1>{commit.subject().to_owned()}</h1>{controls}</div>
            {body.map(|body| view! { <p class="lead message">{body}</p> })}
            {facts(&commit, &here)}
            <h2>"Changes"</h2>
            {changes}
        }
        .into_any()
    });
    Ok(view! { <Title text="Commit" />{content} }.into_any())
}

fn controls(here: &Revision, branch: Option<RefName>) -> AnyView {
    let undo = branch.map(|branch| {
        [Undo::Rollback, Undo::Revert]
            .map(|undo| view! { <UndoButton undo commit=here.clone() branch=branch.clone() /> })
    });
    view! {
        <div class="controls">
            <a class="button" href=links::catalog(here, None)>"Browse"</a>
            <a class="button" href=links::to(links::BRANCHES, &[("from", here)])>"Branch from here"</a>
            {undo}
        </div>
    }
    .into_any()
}

fn facts(commit: &Commit, here: &Revision) -> AnyView {
    let fact = |name: &str, value: AnyView| view! { <div><dt>{name.to_owned()}</dt><dd>{value}</dd></div> };
    let hash = |id, via: Option<&Revision>| view! { <Hash id via=via.cloned() /> }.into_any();
    let id = commit.id.to_string();

    let mut facts = vec![
        fact(
            "Commit",
            view! { <code>{id.clone()}</code><CopyButton text=id label="Copy" /> }.into_any(),
        ),
        fact("Committer", commit.meta.committer.clone().into_any()),
        fact(
            "Time",
            view! { {commit.time.readable()}<span class="muted"><Time at=commit.time /></span> }
                .into_any(),
        ),
        fact("Parent", hash(commit.parent, Some(here))),
    ];
    facts.extend(
        (!commit.meta.authors.is_empty())
            .then(|| fact("Authors", commit.meta.authors.join(", ").into_any())),
    );
    facts.extend(commit.merged.map(|id| fact("Merged", hash(id, None))));
    facts.extend(commit.origin.map(|origin| match origin {
        Origin::CherryPick(id) => fact("Picked from", hash(id, None)),
        Origin::Revert(id) => fact("Reverts", hash(id, Some(here))),
        Origin::Import { hash, .. } => {
            fact("Imported hash", view! { <code>{hash.to_string()}</code> }.into_any())
        }
        Origin::Rollback(id) => fact("Restores", hash(id, Some(here))),
    }));
    facts.extend(
        commit
            .meta
            .properties
            .iter()
            .map(|(name, values)| fact(name, values.join(", ").into_any())),
    );
    view! { <dl class="panel facts">{facts}</dl> }.into_any()
}
