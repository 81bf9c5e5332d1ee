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

use crate::components::{PageHeading, tabs};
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
    let all = TABS.map(|(path, label)| (label, links::to(path, &[]), path == page));
    view! { <PageHeading title />{tabs("Access", all.into())} }.into_any()
}
