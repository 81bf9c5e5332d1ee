//! Headings, and the empty and failed states.

use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Problem, ProblemCode};

use super::{ConflictList, Icon, Symbol};
use crate::links;
use crate::task::Task;

/// The page's title, with its controls beside it.
#[component]
pub fn PageHeading(
    #[prop(into)] title: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <Title text=title.clone() />
        <div class="page-heading">
            <h1>{title}</h1>
            <div class="controls">{children.map(|children| children())}</div>
        </div>
    }
}

pub fn heading(text: &'static str) -> AnyView {
    view! { <h2>{text}</h2> }.into_any()
}

/// Each tab has its label, its address, and whether it is the current one.
pub fn tabs(label: &'static str, all: Vec<(&'static str, String, bool)>) -> AnyView {
    let tab = |(label, href, is_current): (&'static str, String, bool)| view! { <a href=href aria-current=is_current.then_some("page")>{label}</a> };
    view! { <nav class="tabs" aria-label=label>{all.into_iter().map(tab).collect_view()}</nav> }
        .into_any()
}

pub fn next_page(href: Option<String>) -> AnyView {
    href.map(|href| view! { <p class="more"><a class="button" href=href>"Next page"</a></p> })
        .into_any()
}

/// In place of a section that has nothing to show.
pub fn nothing(text: &'static str) -> AnyView {
    view! { <p class="panel padded muted">{text}</p> }.into_any()
}

pub fn warning(title: String, text: String, action: AnyView) -> AnyView {
    view! { <div class="note warning"><Icon symbol=Symbol::Warning /><div><strong>{title}</strong><p>{text}</p></div>{action}</div> }.into_any()
}

#[component]
pub fn Empty(title: &'static str, children: Children) -> impl IntoView {
    view! { <div class="empty"><h2>{title}</h2>{children()}</div> }
}

#[component]
pub fn ProblemNote(problem: Problem) -> impl IntoView {
    if !problem.conflicts.is_empty() {
        return view! { <ConflictList conflicts=problem.conflicts /> }.into_any();
    }
    let title = match problem.code {
        ProblemCode::Unauthenticated => "Not signed in",
        ProblemCode::Forbidden => "Not allowed",
        ProblemCode::TooManyRequests => "Too many tries",
        ProblemCode::Invalid | ProblemCode::AlreadyExists | ProblemCode::NamespaceNotEmpty => {
            "That cannot be done"
        }
        ProblemCode::Conflict | ProblemCode::RefMoved => "The branch has changed",
        ProblemCode::Unavailable | ProblemCode::OutcomeUnknown | ProblemCode::Internal => {
            "Something went wrong"
        }
        ProblemCode::NoSuchRepository
        | ProblemCode::NoSuchRef
        | ProblemCode::NoSuchCommit
        | ProblemCode::NoSuchNamespace
        | ProblemCode::NoSuchTable
        | ProblemCode::NoSuchView
        | ProblemCode::NoSuchToken
        | ProblemCode::NoSuchAccount
        | ProblemCode::NoSuchGroup
        | ProblemCode::NoSuchRule
        | ProblemCode::NoSuchRoute => "Not found",
    };
    let sign_in = (problem.code == ProblemCode::Unauthenticated).then(
        || view! { <a class="sign-in-again" href=links::SIGN_IN_PATH rel="external">"Sign in"</a> },
    );
    let is_refusal = problem.code == ProblemCode::Forbidden;
    let advice = is_refusal.then(|| view! { <p class="hint">"An administrator of the repository can change what you may do."</p> });
    view! {
        <div class=if is_refusal { "note warning" } else { "note danger" } role="alert">
            <Icon symbol=if is_refusal { Symbol::Lock } else { Symbol::Warning } />
            <div><strong>{title}</strong><p>{problem.message}</p>{advice}{sign_in}</div>
        </div>
    }
    .into_any()
}

#[component]
pub fn TaskProblem(task: Task) -> impl IntoView {
    move || task.problem.get().map(|problem| view! { <ProblemNote problem /> })
}
