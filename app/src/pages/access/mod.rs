//! The pages under "Access".

pub mod audit;
pub mod explain;
mod groups;
mod matrix;
pub mod people;
mod protections;
pub mod repositories;
pub mod rules;

use leptos::prelude::*;

use crate::components::PageHeading;
use crate::links;

const TABS: [(&str, &str); 5] = [
    (links::RULES, "Rules"),
    (links::EXPLAIN, "Explain"),
    (links::AUDIT, "Audit log"),
    (links::PEOPLE, "People"),
    (links::REPOSITORIES, "Repositories"),
];

fn heading(page: &'static str) -> AnyView {
    let title = TABS.iter().find(|(path, _)| *path == page).map_or("Access", |(_, title)| title);
    let tabs = TABS.map(|(path, label)| view! { <a href=links::to(path, &[]) aria-current=(path == page).then_some("page")>{label}</a> });
    view! { <PageHeading title /><nav class="tabs" aria-label="Access">{tabs}</nav> }.into_any()
}
