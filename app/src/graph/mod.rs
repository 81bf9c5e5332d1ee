//! The commit graph: an endless list that has elements only for the rows near the screen.

mod feed;
mod lanes;
mod row;
mod viewport;

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use morag_model::{Graph, GraphCursor, MAX_PAGE, RefName};

pub use row::commit_line;

use crate::browser::every;
use crate::components::{Empty, TaskProblem, Time, waiting};
use crate::task::Task;
use crate::{api, links};
use feed::Feed;
use viewport::Viewport;

/// Must equal `--graph-row` in the style sheet, or the lines would not meet.
const ROW_HEIGHT: usize = 40;
const FIRST_PAGE: usize = 100;
const LATER_PAGE: usize = 400;
/// In a row without a scroll or a click. A filter may find nothing for a million commits.
const UNASKED_PAGES: usize = 10;
const POLL_PERIOD: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct GraphSource {
    /// The parameters of `/graph`, other than where to start.
    pub query: Vec<(&'static str, String)>,
    pub from: Option<GraphCursor>,
    /// The ref whose first parents keep to the left-most lane.
    pub trunk: Option<RefName>,
    pub is_filtered: bool,
    pub is_live: bool,
}

impl GraphSource {
    pub fn first_path(&self) -> String {
        self.path(self.from.as_ref(), FIRST_PAGE)
    }

    fn path(&self, from: Option<&GraphCursor>, limit: usize) -> String {
        let page = [("from", links::or_empty(from)), ("limit", limit.to_string())];
        api::path("/graph", &links::borrowed(&[&self.query[..], &page].concat()))
    }

    fn feed(&self, first: Graph) -> Feed {
        Feed::new(first, self.trunk.clone(), self.is_filtered)
    }
}

#[component]
pub fn CommitGraph(source: GraphSource, first: Graph) -> impl IntoView {
    let feed = RwSignal::new(source.feed(first.clone()));
    let length = Memo::new(move |_| feed.read().items.len());
    let viewport = Viewport::new(length);
    let via = source
        .trunk
        .clone()
        .filter(|_| source.query.iter().any(|(name, value)| *name == "ref" && !value.is_empty()));
    let news = source.is_live.then(|| news(source.clone(), first, feed, viewport));
    let rows = move || {
        let (feed, wanted) = (feed.read(), viewport.rows.get());
        Vec::from_iter(
            (wanted.start..wanted.end.min(feed.items.len()))
                .map(|index| (index, feed.look_of(index))),
        )
    };
    let row = move |(index, _): (usize, u64)| {
        let feed = feed.read_untracked();
        row::graph_row(feed.items[index].clone(), feed.lanes, via.clone())
    };
    view! {
        {news}
        <div class="panel clips" hidden=move || length.get() == 0>
            <ol class="commits graph" aria-label="Commits" node_ref=viewport.list>
                <For each=rows key=|(_, look)| *look children=row />
            </ol>
        </div>
        {paging(source, feed, viewport)}
    }
    .into_any()
}

/// Fetches pages as the screen nears the end, or until the commit in the address has come.
fn paging(source: GraphSource, feed: RwSignal<Feed>, viewport: Viewport) -> AnyView {
    let (task, allowance, sought) =
        (Task::new(), RwSignal::new(UNASKED_PAGES), RwSignal::new(None::<String>));
    Effect::new(move || sought.set(Viewport::kept()));
    Effect::new(move || {
        viewport.rows.track();
        allowance.set(UNASKED_PAGES);
    });
    viewport.keep_in_address(move |index| {
        let feed = feed.read_untracked();
        feed.items
            .get(index)
            .filter(|_| sought.read_untracked().is_none())
            .map(|item| item.commit.id.short())
    });
    Effect::new(move || {
        if task.is_busy() || task.problem.read().is_some() {
            return;
        }
        let (length, next) = feed.with(|feed| (feed.items.len(), feed.next.clone()));
        let next = next.filter(|_| allowance.get() > 0);
        let mut limit = (viewport.rows.get().end + FIRST_PAGE / 4 > length).then_some(LATER_PAGE);
        if let Some(name) = sought.get() {
            match feed.read_untracked().items.iter().position(|item| item.commit.id.short() == name)
            {
                None if next.is_some() => limit = Some(MAX_PAGE),
                found => {
                    found.into_iter().for_each(|index| viewport.scroll_to(index));
                    sought.set(None);
                }
            }
        }
        if let Some((from, limit)) = next.zip(limit) {
            task.run(Ok(api::get(source.path(Some(&from), limit))), move |page: Graph| {
                // New commits may have started the list afresh meanwhile.
                if feed.read_untracked().next == Some(from) {
                    feed.write().add(page);
                    allowance.update(|left| *left = left.saturating_sub(1));
                }
            });
        }
    });
    let go_on = move |_| {
        task.problem.set(None);
        allowance.set(UNASKED_PAGES);
    };
    let foot = move || {
        match feed.with(|feed| (feed.next_time, feed.items.is_empty())) {
        (None, true) => view! { <Empty title="No commit matches"><p>"Try fewer filters, or another ref."</p></Empty> }.into_any(),
        (None, false) => ().into_any(),
        (Some(at), _) if allowance.get() == 0 || task.problem.read().is_some() => {
            view! { <p class="more"><span class="muted">"Older commits start "<Time at /></span><button on:click=go_on>"Go further back"</button></p> }.into_any()
        }
        _ => waiting("Loading older commits…"),
    }
    };
    view! { <TaskProblem task />{foot} }.into_any()
}

/// Shows new commits at once at the top of the list. Further down it only offers them, so nothing moves under the reader.
fn news(source: GraphSource, first: Graph, feed: RwSignal<Feed>, viewport: Viewport) -> AnyView {
    let (path, shown, fresh) =
        (source.first_path(), StoredValue::new(first), RwSignal::new(None::<Graph>));
    let show = Callback::new(move |()| {
        if let Some(page) = fresh.try_update(Option::take).flatten() {
            shown.set_value(page.clone());
            feed.set(source.feed(page));
        }
    });
    let may_ask = StoredValue::new(true);
    every(POLL_PERIOD, move || {
        if !may_ask.get_value() {
            return;
        }
        may_ask.set_value(false);
        let path = path.clone();
        spawn_local(async move {
            let answer = api::get::<Graph>(path).await;
            let is_final = answer.as_ref().is_err_and(api::is_final);
            if may_ask.try_set_value(!is_final).is_none()
                && let Ok(page) = answer
                && page != *shown.read_value()
            {
                fresh.set(Some(page));
                if viewport.top_row() == 0 {
                    show.run(());
                }
            }
        });
    });
    let jump = move |_| {
        window().scroll_to_with_x_and_y(0.0, 0.0);
        show.run(());
    };
    view! { <button class="primary news" hidden=move || fresh.read().is_none() on:click=jump>"Show new commits"</button> }.into_any()
}
