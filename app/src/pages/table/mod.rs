//! The pages of a table and of a view, a tab at a time.

mod branches;
mod chart;
mod evolution;
mod files;
mod metadata;
mod overview;
mod rows;
mod snapshots;
mod view;

use leptos::prelude::*;
use leptos_meta::Title;
use morag_model::{Graph, Key, Problem, ProblemCode, Revision};

use super::Query;
use crate::components::{Breadcrumbs, CopyButton, RefPicker, loaded, tabs};
use crate::graph::{CommitGraph, GraphSource};
use crate::links::{borrowed, or_empty};
use crate::{api, links};

/// What the page is about.
#[derive(Clone)]
struct Subject {
    page: &'static str,
    revision: Revision,
    key: Key,
}

/// Its label, its name in the address, and its content.
type Tab = (&'static str, &'static str, fn(Subject, &Query) -> Result<AnyView, Problem>);

const TABLE_TABS: [Tab; 9] = [
    ("Overview", "", overview::tab),
    ("Rows", "rows", rows::tab),
    ("Evolution", "evolution", evolution::tab),
    ("Snapshots", "snapshots", snapshots::tab),
    ("Files", "files", files::tab),
    ("Commits", "commits", commits),
    ("Branches", "branches", branches::tab),
    ("Properties", "properties", overview::properties_tab),
    ("Metadata", "metadata", metadata::tab),
];

const VIEW_TABS: [Tab; 5] = [
    ("Overview", "", view::tab),
    ("Versions", "versions", view::versions_tab),
    ("Commits", "commits", commits),
    ("Branches", "branches", branches::tab),
    ("Metadata", "metadata", metadata::tab),
];

impl Subject {
    fn own(&self) -> [(&'static str, String); 2] {
        [("ref", self.revision.to_string()), ("key", self.key.to_string())]
    }

    fn path(&self, route: &str, more: &[(&'static str, String)]) -> String {
        api::path(route, &borrowed(&[&self.own(), more].concat()))
    }

    fn link(&self, tab: &str, more: &[(&'static str, String)]) -> String {
        links::to(
            self.page,
            &borrowed(&[&self.own()[..], &[("tab", tab.to_owned())], more].concat()),
        )
    }
}

pub fn table_page(query: &Query) -> Result<AnyView, Problem> {
    page(links::TABLE, &TABLE_TABS, query)
}

pub fn view_page(query: &Query) -> Result<AnyView, Problem> {
    page(links::VIEW, &VIEW_TABS, query)
}

fn page(page: &'static str, all: &[Tab], query: &Query) -> Result<AnyView, Problem> {
    let (subject, wanted) =
        (Subject { page, revision: query.revision("ref")?, key: query.key()? }, query.text("tab"));
    let &(_, current, content) = all
        .iter()
        .find(|(_, name, _)| *name == wanted)
        .ok_or_else(|| ProblemCode::Invalid.because(format!("there is no tab {wanted:?}")))?;
    let Subject { revision, key, .. } = subject.clone();
    let ask = (page == links::TABLE).then(|| {
        view! { <a class="button" href=links::sql(&revision, &format!("SELECT * FROM {} LIMIT 100", rows::in_sql(&subject)))>"Query"</a> }
    });
    let name = key.to_string();
    let link = Callback::new(move |chosen: Option<Revision>| {
        links::to(page, &[("ref", &or_empty(chosen.as_ref())), ("key", &name), ("tab", &current)])
    });
    Ok(view! {
        <Title text=key.to_string() />
        <div class="page-heading">
            <div class="controls"><Breadcrumbs revision=revision.clone() to=Some(key.clone()) /><CopyButton text=key.to_string() label="Copy" subject="name".to_owned() /></div>
            <div class="controls"><RefPicker label="At" current=Some(revision) link />{ask}</div>
        </div>
        {tabs("Parts", all.iter().map(|&(label, name, _)| (label, subject.link(name, &[]), name == current)).collect())}
        {content(subject, query)?}
    }
    .into_any())
}

fn commits(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    let source = GraphSource {
        query: subject.own().into(),
        from: None,
        trunk: subject.revision.ref_name().cloned(),
        is_filtered: true,
        is_live: false,
    };
    Ok(loaded(api::fetch(source.first_path()), move |first: Graph| {
        view! { <CommitGraph source=source.clone() first /> }.into_any()
    }))
}
