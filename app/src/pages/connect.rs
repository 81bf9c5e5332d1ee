//! Settings for each engine. They are those of the manual, with which the tests run the engines.

use leptos::prelude::*;
use morag_model::{CreatedToken, Permissions, Problem, RefName, Repository, Revision};

use super::Query;
use super::quick_token::QuickToken;
use crate::components::{Icon, PageHeading, RefPicker, Symbol, code_block, loaded_both};
use crate::links::or_empty;
use crate::{api, browser, links};

const MANUAL: &str = include_str!("../../../docs/engines.md");

#[derive(Clone, Copy)]
pub struct Engine {
    pub name: &'static str,
    before: &'static str,
    code: &'static str,
    after: &'static str,
}

/// Each section of the manual that has a block of code.
pub fn engines() -> impl Iterator<Item = Engine> {
    MANUAL.split("\n## ").skip(1).filter_map(|section| {
        let (name, rest) = section.split_once('\n')?;
        let (before, rest) = rest.split_once("```")?;
        let (code, after) = rest.split_once('\n')?.1.split_once("```")?;
        Some(Engine { name, before: before.trim(), code, after: after.trim() })
    })
}

impl Engine {
    /// What is not known keeps the manual's placeholder.
    pub fn settings(
        self,
        origin: &str,
        branch: &str,
        token: Option<&str>,
        warehouse: Option<&str>,
    ) -> String {
        let repo = links::other_repo().map(|repo| format!("/repos/{repo}")).unwrap_or_default();
        let filled = [
            ("ref=main", Some("ref=etl/today")),
            ("default@", Some(&format!("{}@", links::repo()))),
            ("morag_…", token),
            ("etl/today", Some(branch)),
            ("http://127.0.0.1:19120", Some(&format!("{origin}{repo}"))),
            ("file:///path/to/the/warehouse", warehouse),
        ];
        filled.iter().fold(self.code.to_owned(), |code, (placeholder, value)| {
            code.replace(placeholder, value.unwrap_or(placeholder))
        })
    }
}

pub fn page(query: &Query) -> Result<AnyView, Problem> {
    let name = query.get::<RefName>("ref")?.unwrap_or_else(links::default_branch);
    let (link, current) = (
        Callback::new(|chosen: Option<Revision>| {
            links::to(links::CONNECT, &[("ref", &or_empty(chosen.as_ref()))])
        }),
        name.clone().into(),
    );
    Ok(view! {
        <PageHeading title="Connect"><RefPicker label="Branch" current=Some(current) only_refs=true link /></PageHeading>
        {guide(name)}
    }
    .into_any())
}

pub fn guide(name: RefName) -> AnyView {
    let both =
        (api::fetch(api::path("", &[])), api::fetch(api::path("/permissions", &[("ref", &name)])));
    loaded_both(both, move |repo: Repository, permissions: Permissions| {
        let (created, origin) = (RwSignal::new(None::<CreatedToken>), browser::origin());
        let panel = |(index, engine): (usize, Engine)| {
            let (name, warehouse) = (name.clone(), repo.warehouse.clone());
            let code = move || {
                let secret = created.get().map(|token| token.secret);
                let settings = engine.settings(
                    &origin.get(),
                    name.as_str(),
                    secret.as_deref(),
                    warehouse.as_deref(),
                );
                code_block(format!("{} settings", engine.name), settings, "Copy")
            };
            view! {
                <details class="panel" open=index == 0>
                    <summary>{engine.name}</summary>
                    <div class="padded">{prose(engine.before)}{code}{prose(engine.after)}</div>
                </details>
            }
        };
        let ready = move || {
            let name = created.get()?.token.name;
            Some(view! {
                <div class="panel padded secret" role="alert">
                    <h2><Icon symbol=Symbol::Check />{format!("Token {name} is filled in below")}</h2>
                    <p>"Copy the settings now. Morag keeps only its hash, so it cannot be shown again."</p>
                </div>
            })
        };
        view! {
            <p class="lead">"These settings reach "<strong>{name.to_string()}</strong>". Put a token in place of "<code>"morag_…"</code>", or create one here."</p>
            <QuickToken name=name.clone() permissions created on_change=Callback::new(|()| ()) />
            {ready}
            <div class="stack">{engines().enumerate().map(panel).collect_view()}</div>
        }
        .into_any()
    })
}

/// Markdown, of which only code spans are used.
fn prose(text: &'static str) -> Option<AnyView> {
    let part = |(index, part): (usize, &'static str)| {
        if index % 2 == 1 { view! { <code>{part}</code> }.into_any() } else { part.into_any() }
    };
    let parts = text.split('`').enumerate().filter(|(_, part)| !part.is_empty()).map(part);
    (!text.is_empty()).then(|| view! { <p class="muted">{parts.collect_view()}</p> }.into_any())
}
