//! One commit, and all that can be done from it.

mod replay;

use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{
    Action, Commit, CommitDetail, CreateRef, Origin, Permissions, Problem, RefKind, RefName,
    Reference, Revision,
};

use super::Query;
use crate::components::{
    Field, FormDialog, Hash, RefLabel, Time, copyable_fact, fact, facts, heading, loaded, nothing,
    text,
};
use crate::diff::{ChangeList, Changes};
use crate::navigation::navigator;
use crate::task::{Task, Toast};
use crate::{api, links};
use replay::{Replay, ReplayButton};

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let (revision, previews_revert) = (query.revision("ref")?, query.text("preview") == "revert");
    let detail = api::fetch(api::path("/commit", &[("ref", &revision)]));
    let content = loaded(detail, move |CommitDetail { commit, changes, branch, permissions }| {
        let here = branch
            .clone()
            .map_or_else(|| commit.id.into(), |name| Revision::pinned(name, commit.id));
        let body =
            commit.meta.message.trim().split_once('\n').map(|(_, body)| body.trim().to_owned());
        let (controls, changes) = match changes {
            Some(all) => {
                let changes = Changes {
                    all,
                    before: here.at(commit.parent),
                    after: here.clone(),
                    merged: None,
                };
                let details = changes.details();
                (
                    Some(controls(&here, &branch, &permissions, previews_revert)),
                    view! { <ChangeList changes />{details} }.into_any(),
                )
            }
            None => (None, nothing("It was made on a branch that you may not read.")),
        };
        view! {
            <div class="page-heading"><h1>{commit.subject().to_owned()}</h1></div>
            {body.map(|body| view! { <p class="lead message">{body}</p> })}
            {controls}
            {about(&commit, &here, branch)}
            {heading("Changes")}
            {changes}
        }
        .into_any()
    });
    Ok(view! { <Title text="Commit" />{content} }.into_any())
}

fn controls(
    here: &Revision,
    branch: &Option<RefName>,
    permissions: &Permissions,
    previews_revert: bool,
) -> AnyView {
    let anywhere = |action| permissions.refused_everywhere.get(&action).cloned();
    let undo = |replay: Replay, action| {
        let refusal = match branch {
            Some(_) => permissions.refused_here.get(&action).cloned(),
            None => Some(
                "this commit was not reached through a branch whose own history has it".to_owned(),
            ),
        };
        let starts_open = previews_revert && replay == Replay::Revert && refusal.is_none();
        view! { <ReplayButton replay commit=here.clone() branch=branch.clone() refusal starts_open /> }
    };
    let with_default = links::to(links::COMPARE, &[("source", here), ("direct", &true)]);
    view! {
        <div class="controls">
            <a class="button" href=links::catalog(here, None)>"Browse"</a>
            <a class="button" href=with_default>"Compare"</a>
            {new_ref(RefKind::Branch, here, anywhere(Action::CreateBranch))}
            {new_ref(RefKind::Tag, here, anywhere(Action::ManageTags))}
            <span class="gap"></span>
            <ReplayButton replay=Replay::CherryPick commit=here.clone() branch=None refusal=anywhere(Action::CherryPick) starts_open=false />
            {undo(Replay::Revert, Action::Revert)}
            {undo(Replay::Rollback, Action::Rollback)}
        </div>
    }
    .into_any()
}

fn new_ref(kind: RefKind, here: &Revision, refusal: Option<String>) -> AnyView {
    let (name, from, toast, navigator) =
        (text(""), here.clone(), expect_context::<Toast>(), navigator());
    let on_submit = Callback::new(move |task: Task| {
        let request = name.get_untracked().trim().parse();
        let request = request.map(|name| {
            api::post(api::path("/refs", &[]), &CreateRef { name, kind, from: Some(from.clone()) })
        });
        task.run(request.map_err(Into::into), move |created: Reference| {
            toast.show(format!("Created {kind} {}", created.name));
            navigator.go(&links::branch(&created.name));
        });
    });
    let (action, subject, confirm) = match kind {
        RefKind::Branch => ("Branch", "from this commit", "Create branch"),
        RefKind::Tag => ("Tag", "this commit", "Create tag"),
    };
    view! { <FormDialog action subject=subject.to_owned() confirm class="" refusal on_submit><Field label="Name" value=name required=true /></FormDialog> }.into_any()
}

fn about(commit: &Commit, here: &Revision, branch: Option<RefName>) -> AnyView {
    let hash = |id, via: Option<&Revision>| view! { <Hash id via=via.cloned() /> }.into_any();
    let meta = &commit.meta;
    let mut all = vec![copyable_fact("Commit", &commit.id.to_string())];
    all.extend(
        branch.map(|name| {
            fact("Branch", view! { <RefLabel name kind=RefKind::Branch /> }.into_any())
        }),
    );
    all.extend(
        (!meta.authors.is_empty()).then(|| fact("Authors", meta.authors.join(", ").into_any())),
    );
    all.extend([
        fact("Committer", meta.committer.clone().into_any()),
        fact(
            "Time",
            view! { {commit.time.readable()}<span class="muted"><Time at=commit.time /></span> }
                .into_any(),
        ),
        fact("Parent", hash(commit.parent, Some(here))),
    ]);
    all.extend(commit.merged.map(|id| fact("Merged", hash(id, None))));
    all.extend(commit.origin.map(|origin| match origin {
        Origin::CherryPick(id) => fact("Picked from", hash(id, None)),
        Origin::Revert(id) => fact("Reverts", hash(id, Some(here))),
        Origin::Import { hash, .. } => copyable_fact("Imported hash", &hash.to_string()),
        Origin::Rollback(id) => fact("Restores", hash(id, Some(here))),
    }));
    all.extend(
        meta.properties.iter().map(|(name, values)| fact(name, values.join(", ").into_any())),
    );
    facts(all)
}
