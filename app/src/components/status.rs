//! Headings, and the loading, empty and failed states.

use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Problem, ProblemCode};

use super::{ConflictList, Icon, Symbol};
use crate::api::Fetched;
use crate::links;
use crate::task::Task;

/// Shows `render`'s view of the data, or why there is none.
pub fn loaded<T>(
    fetched: Fetched<T>,
    render: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView
where
    T: Clone + Send + Sync + 'static,
{
    shown(fetched, true, render)
}

/// The same, for a part of a page whose main part already says if the visitor may not see it.
pub fn loaded_if_allowed<T: Clone + Send + Sync + 'static>(
    fetched: Fetched<T>,
    render: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    shown(fetched, false, render)
}

fn shown<T: Clone + Send + Sync + 'static>(
    fetched: Fetched<T>,
    tells_of_refusal: bool,
    render: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let content = move || {
        fetched.get().map(|outcome| match outcome {
            Ok(value) => untrack(|| render(value)),
            Err(problem)
                if !tells_of_refusal
                    && matches!(
                        problem.code,
                        ProblemCode::Forbidden | ProblemCode::NoSuchRepository
                    ) =>
            {
                ().into_any()
            }
            Err(problem) => view! { <ProblemNote problem /> }.into_any(),
        })
    };
    view! { <Transition fallback=|| view! { <p class="loading">"Loading…"</p> }>{content}</Transition> }.into_any()
}

/// The page's title, with its controls beside it.
#[component]
pub fn PageHeading(
    title: &'static str,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <Title text=title />
        <div class="page-heading">
            <h1>{title}</h1>
            <div class="controls">{children.map(|children| children())}</div>
        </div>
    }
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
    view! {
        <div class="note danger" role="alert">
            <Icon symbol=Symbol::Warning />
            <div><strong>{title}</strong><p>{problem.message}</p>{sign_in}</div>
        </div>
    }
    .into_any()
}

#[component]
pub fn TaskProblem(task: Task) -> impl IntoView {
    move || task.problem.get().map(|problem| view! { <ProblemNote problem /> })
}
