//! Small inline things: times, hashes, ref names and paths.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use morag_model::wording::counted;
use morag_model::{CommitId, ContentKind, Key, RefKind, RefName, Revision, Timestamp};
use wasm_bindgen_futures::JsFuture;

use super::{Icon, Symbol};
use crate::browser::every;
use crate::links;

pub fn now() -> Timestamp {
    #[cfg(target_arch = "wasm32")]
    {
        // Until the page is hydrated it is the server's time, or the two could build different elements.
        let body = document().body().filter(|body| !body.has_attribute("data-hydrated"));
        let rendered = body.and_then(|body| body.get_attribute("data-now")?.parse().ok());
        rendered.unwrap_or_else(|| Timestamp::from_millis(js_sys::Date::now() as i64))
    }
    #[cfg(not(target_arch = "wasm32"))]
    Timestamp::now()
}

pub fn relative(time: Timestamp, now: Timestamp) -> String {
    let seconds = (now.micros() - time.micros()) / 1_000_000;
    let rounded = |unit: u64| (seconds.unsigned_abs() + unit / 2) / unit;
    let span = match seconds.unsigned_abs() {
        0..60 => return if seconds < -5 { "in under a minute" } else { "just now" }.to_owned(),
        60..3570 => counted(rounded(60), "minute"),
        3570..84_600 => counted(rounded(3600), "hour"),
        84_600..5_184_000 => counted(rounded(86_400), "day"),
        5_184_000..63_072_000 => counted(rounded(2_629_800), "month"),
        _ => counted(rounded(31_557_600), "year"),
    };
    if seconds < 0 { format!("in {span}") } else { format!("{span} ago") }
}

/// Ticks, so that relative times stay true on a page that is left open.
#[derive(Clone, Copy)]
pub struct Clock(RwSignal<()>);

impl Clock {
    pub fn start() -> Self {
        let tick = RwSignal::new(());
        every(Duration::from_secs(20), move || tick.set(()));
        Self(tick)
    }
}

#[component]
pub fn Time(at: Timestamp) -> impl IntoView {
    let clock = use_context::<Clock>();
    let text = move || {
        clock.iter().for_each(|clock| clock.0.track());
        relative(at, now())
    };
    view! { <time datetime=at.to_string() title=at.readable()>{text}</time> }.into_any()
}

/// Links to the commit, read through `via`'s ref if it has one.
#[component]
pub fn Hash(id: CommitId, #[prop(optional_no_strip)] via: Option<Revision>) -> impl IntoView {
    if id.is_empty() {
        return view! { <span class="muted">"no commits"</span> }.into_any();
    }
    let revision = via.map_or_else(|| id.into(), |via| via.at(id));
    view! { <a class="hash" href=links::commit(&revision)>{id.short()}</a> }.into_any()
}

#[component]
pub fn RefLabel(
    name: RefName,
    kind: RefKind,
    #[prop(optional)] is_protected: bool,
) -> impl IntoView {
    let (symbol, note) =
        (Symbol::of_ref(kind, is_protected), if is_protected { ", protected" } else { "" });
    view! {
        <a class=format!("ref {kind}") href=links::history(Some(&name.clone().into())) title=format!("{kind} {name}{note}")>
            <Icon symbol />
            <span>{name.to_string()}</span>
        </a>
    }
}

/// A key with its icon, linked to its page if its kind has one.
#[component]
pub fn KeyLink(revision: Revision, target: Key, kind: ContentKind, label: String) -> impl IntoView {
    let name = match kind {
        ContentKind::Other => view! { <span class="key">{label}</span> }.into_any(),
        _ => view! { <a class="key" href=links::entry(&revision, &target, kind)>{label}</a> }
            .into_any(),
    };
    view! { <Icon symbol=Symbol::of_content(kind) />{name} }.into_any()
}

/// The way from the top of the catalog to `to`.
#[component]
pub fn Breadcrumbs(revision: Revision, to: Option<Key>) -> impl IntoView {
    let link = |label: String, namespace: Option<&Key>| {
        view! { <li><a href=links::catalog(&revision, namespace)>{label}</a></li> }
    };
    let above =
        to.iter().flat_map(Key::ancestors).map(|key| link(key.name().to_owned(), Some(&key)));
    let above: Vec<_> = to.iter().map(|_| link("Catalog".to_owned(), None)).chain(above).collect();
    let here = to.map_or("Catalog".to_owned(), |key| key.name().to_owned());
    view! {
        <nav class="breadcrumbs" aria-label="Breadcrumbs">
            <ol>{above}<li><h1>{here}</h1></li></ol>
        </nav>
    }
}

#[component]
pub fn CopyButton(
    text: String,
    label: &'static str,
    /// What it copies, where the label does not say.
    #[prop(optional)]
    subject: String,
) -> impl IntoView {
    let (shown, hydration) = (RwSignal::new(label), crate::task::Task::new());
    let copy = move |_| {
        let (clipboard, text) = (window().navigator().clipboard(), text.clone());
        spawn_local(async move {
            // Browsers offer no clipboard to a page served over plain HTTP from another machine.
            let copied = !clipboard.is_undefined()
                && JsFuture::from(clipboard.write_text(&text)).await.is_ok();
            shown.try_set(if copied { "Copied" } else { "Select it and copy by hand" });
            set_timeout(move || _ = shown.try_set(label), Duration::from_secs(4));
        });
    };
    let full_label = move || format!("{} {subject}", shown.get()).trim_end().to_owned();
    view! { <button type="button" class="small" aria-label=full_label disabled=move || hydration.is_busy() on:click=copy>{move || shown.get()}</button> }.into_any()
}

/// Text to paste elsewhere.
pub fn code_block(name: String, code: String, copy_label: &'static str) -> AnyView {
    let subject = if copy_label == "Copy" { name.clone() } else { String::new() };
    view! { <div class="copyable"><pre role="group" aria-label=name>{code.clone()}</pre><CopyButton text=code label=copy_label subject /></div> }.into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_rounded_to_one_unit() {
        let now = Timestamp::from_millis(1_000_000_000);
        for (seconds_ago, text) in [
            (-2, "just now"),
            (59, "just now"),
            (60, "1 minute ago"),
            (3590, "1 hour ago"),
            (200_000, "2 days ago"),
            (-400 * 86_400, "in 13 months"),
            (-30 * 86_400 + 1, "in 30 days"),
        ] {
            assert_eq!(
                relative(Timestamp::from_millis(1_000_000_000 - seconds_ago * 1000), now),
                text
            );
        }
    }
}
