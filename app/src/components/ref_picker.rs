//! Choosing a ref, a commit or a point in time. The server searches, so the number of refs does not matter.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use morag_model::{Problem, RefKind, Reference, Revision, Step};

use super::{Button, Dialog, Finder, Suggestion, Suggestions, Symbol, now, relative, text};
use crate::navigation::navigator;
use crate::task::Task;
use crate::{api, links};

/// Each one's value is the ref's name.
pub async fn suggest_refs(
    text: &str,
    kind: Option<RefKind>,
    limit: usize,
) -> Result<Vec<Suggestion>, Problem> {
    let query: [(&str, &dyn ToString); 3] =
        [("text", &text), ("kind", &links::or_empty(kind.as_ref())), ("limit", &limit)];
    let path = api::path("/search/refs", &query);
    let suggestion = |found: Reference| Suggestion {
        symbol: Symbol::of_ref(found.kind, found.is_protected),
        label: found.name.to_string(),
        note: relative(found.updated_at, now()),
        value: found.name.to_string(),
    };
    Ok(api::get::<Vec<Reference>>(path).await?.into_iter().map(suggestion).collect())
}

/// The text itself, if it names a commit and not just a ref.
pub fn suggest_commit(text: &str) -> Option<Suggestion> {
    let revision = text.parse::<Revision>().ok().filter(|revision| revision.as_head().is_none())?;
    let (label, value) = (revision.abbreviated(), revision.to_string());
    Some(Suggestion { symbol: Symbol::Commit, label, note: "commit".to_owned(), value })
}

/// Goes to the page that `link` makes of the choice.
#[component]
pub fn RefPicker(
    label: &'static str,
    current: Option<Revision>,
    /// What to call the choice of no ref, if that is one.
    #[prop(optional)]
    none: Option<&'static str>,
    /// Offers no commit and no point in time.
    #[prop(optional)]
    only_refs: bool,
    link: Callback<Option<Revision>, String>,
) -> impl IntoView {
    let (open, navigator) = (RwSignal::new(false), navigator());
    let on_choose = Callback::new(move |chosen: String| {
        open.set(false);
        navigator.go(&link.run(chosen.parse().ok()));
    });
    let may_clear = none.filter(|_| current.is_some());
    let suggest = Callback::new(move |text: String| -> Suggestions {
        Box::pin(async move {
            let no_ref = may_clear.filter(|_| text.is_empty()).map(|label| Suggestion {
                symbol: Symbol::Branch,
                label: label.to_owned(),
                note: String::new(),
                value: String::new(),
            });
            let commit = suggest_commit(&text).filter(|_| !only_refs);
            Ok(no_ref
                .into_iter()
                .chain(suggest_refs(&text, None, 50).await?)
                .chain(commit)
                .collect())
        })
    });
    let shown =
        current.as_ref().map_or_else(|| none.unwrap_or("Choose…").to_owned(), links::readable);
    let in_time = current.filter(|_| !only_refs);
    view! {
        <div class="inline picker">
            <span aria-hidden="true">{label}</span>
            <Button label=shown.clone() full_label=Some(format!("{label}: {shown}")) on_click=Callback::new(move |()| open.set(true)) />
        </div>
        <Dialog open title="Choose a ref".to_owned() is_popup=true>
            <Finder id="refs" label=if only_refs { "Find a branch or tag" } else { "Find a branch, tag or hash" } suggest on_choose />
            {in_time.clone().map(|revision| as_of(revision, on_choose))}
        </Dialog>
    }
    .into_any()
}

fn as_of(mut revision: Revision, on_choose: Callback<String>) -> AnyView {
    revision.steps.retain(|step| !matches!(step, Step::AsOf(_)));
    let (time, label, task) =
        (text(""), format!("{} as of (UTC)", revision.abbreviated()), Task::new());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        // A browser leaves out seconds that are zero.
        let second: String = format!("{}:00", time.get_untracked()).chars().take(19).collect();
        let chosen = links::end_of(&second).map(|time| format!("{revision}*{time}"));
        task.run(chosen.map(|chosen| async { Ok(chosen) }), move |chosen| on_choose.run(chosen));
    };
    view! {
        <form class="fields popup-foot" on:submit=submit>
            <label class="grows">{label}<input type="datetime-local" step="1" required bind:value=time /></label>
            <button>"Go"</button>
            <super::TaskProblem task />
        </form>
    }
    .into_any()
}
