//! Showing what has been fetched, or that it is on its way, or why there is none.

use leptos::prelude::*;
use leptos::task::spawn_local;
use morag_model::{Problem, ProblemCode};
use serde::de::DeserializeOwned;

use super::ProblemNote;
use crate::api::{self, Answer, Fetched, decode};

/// One type for all data keeps the browser's bundle small.
type Render = Box<dyn Fn(&mut dyn FnMut() -> Answer) -> Result<AnyView, Problem> + Send + Sync>;

pub fn loaded<T: DeserializeOwned>(
    fetched: Fetched<T>,
    render: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    shown(vec![fetched.answer], true, Box::new(move |next| decode(next()).map(&render)))
}

/// For a part of a page whose main part already says if the visitor may not see it.
pub fn loaded_if_allowed<T: DeserializeOwned>(
    fetched: Fetched<T>,
    render: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    shown(vec![fetched.answer], false, Box::new(move |next| decode(next()).map(&render)))
}

pub fn loaded_both<A: DeserializeOwned, B: DeserializeOwned>(
    (a, b): (Fetched<A>, Fetched<B>),
    render: impl Fn(A, B) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    shown(
        vec![a.answer, b.answer],
        true,
        Box::new(move |next| Ok(render(decode(next())?, decode(next())?))),
    )
}

fn shown(answers: Vec<Resource<Answer>>, tells_of_refusal: bool, render: Render) -> AnyView {
    let content = move || {
        // All are read, so that the server waits for them together.
        let answers: Vec<_> = answers.iter().map(Get::get).collect();
        let mut answers = answers.into_iter().collect::<Option<Vec<_>>>()?.into_iter();
        let outcome = untrack(|| render(&mut || answers.next().unwrap_or(Err(String::new()))));
        Some(outcome.unwrap_or_else(|problem| {
            let is_refusal =
                matches!(problem.code, ProblemCode::Forbidden | ProblemCode::NoSuchRepository);
            (tells_of_refusal || !is_refusal).then(|| view! { <ProblemNote problem /> }).into_any()
        }))
    };
    view! { <Transition fallback=|| waiting("Loading…")>{content}</Transition> }.into_any()
}

/// For what can take long: the browser asks once the rest is shown, and stops when it leaves.
/// It is a POST if it has a body.
pub fn loaded_later<T: DeserializeOwned>(
    (path, body): (String, Option<String>),
    activity: &'static str,
    render: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    later(path, body, activity, Box::new(move |next| decode(next()).map(&render)))
}

fn later(path: String, body: Option<String>, activity: &'static str, render: Render) -> AnyView {
    let (outcome, request) = (RwSignal::new(None::<Answer>), api::Cancellable::new());
    Effect::new(move || {
        let answer = request.send(path.clone(), body.clone());
        spawn_local(async move { drop(outcome.try_set(answer.await)) });
    });
    let content = move || match outcome.get() {
        None => waiting(activity),
        Some(answer) => untrack(|| render(&mut || answer.clone()))
            .unwrap_or_else(|problem| view! { <ProblemNote problem /> }.into_any()),
    };
    content.into_any()
}

pub fn waiting(activity: &'static str) -> AnyView {
    view! { <p class="loading">{activity}</p> }.into_any()
}
