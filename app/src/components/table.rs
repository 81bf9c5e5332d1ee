//! Tables, and lists of facts.

use leptos::prelude::*;
use morag_model::Timestamp;
use morag_model::wording::grouped;

use super::{CopyButton, Time};

/// An empty heading is that of a column of buttons, and `#` starts that of a column of numbers.
pub fn table(
    label: &'static str,
    headings: &[&str],
    rows: impl IntoIterator<Item = AnyView>,
) -> AnyView {
    frame(label, headings, Vec::from_iter(rows).into_any())
}

fn frame(label: &'static str, headings: &[&str], rows: AnyView) -> AnyView {
    let heading = |&text: &&str| match text.strip_prefix('#') {
        None if text.is_empty() => {
            view! { <th><span class="unseen">"Actions"</span></th> }.into_any()
        }
        name => view! { <th class=name.and(Some("number"))>{name.unwrap_or(text).to_owned()}</th> }
            .into_any(),
    };
    view! {
        <div class="panel scrolls" tabindex="0">
            <table aria-label=label>
                <thead><tr>{headings.iter().map(heading).collect_view()}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
}

#[derive(Default)]
pub struct Cell {
    pub class: &'static str,
    pub text: String,
    pub href: Option<String>,
    pub time: Option<Timestamp>,
    pub badges: Vec<String>,
}

impl Cell {
    pub fn new(class: &'static str, text: impl ToString) -> Self {
        Self { class, text: text.to_string(), ..Self::default() }
    }

    pub fn number(value: Option<u64>, format: fn(u64) -> String) -> Self {
        Self::new("number", figure(value, format))
    }

    pub fn time(time: Timestamp) -> Self {
        Self { time: Some(time), ..Self::default() }
    }

    pub fn linked(self, href: String) -> Self {
        Self { href: Some(href), ..self }
    }

    pub fn current_if(mut self, is_current: bool) -> Self {
        self.badges.extend(is_current.then(|| "current".to_owned()));
        self
    }

    fn view(&self) -> AnyView {
        let content = match (&self.href, self.time) {
            (Some(href), _) => view! { <a href=href.clone()>{self.text.clone()}</a> }.into_any(),
            (_, Some(at)) => view! { <Time at /> }.into_any(),
            _ => self.text.clone().into_any(),
        };
        let badge = |text: &String| {
            view! { <span class=if text == "current" { "badge current" } else { "badge tag" }>{text.clone()}</span> }
        };
        view! { <td class=self.class>{content}{self.badges.iter().map(badge).collect_view()}</td> }
            .into_any()
    }
}

/// A dash where nothing was recorded.
pub fn figure(value: Option<u64>, format: fn(u64) -> String) -> String {
    value.map_or("–".to_owned(), format)
}

/// A table of any length. A long one shows its first rows, and has a filter.
pub fn listing(label: &'static str, headings: &[&str], rows: Vec<Vec<Cell>>) -> AnyView {
    const FIRST: usize = 50;
    let (is_long, rows) = (rows.len() > FIRST, StoredValue::new(rows));
    let (wanted, most) = (RwSignal::new(String::new()), RwSignal::new(FIRST));
    let matching = Memo::new(move |_| -> Vec<usize> {
        let (wanted, rows) = (wanted.read().trim().to_lowercase(), rows.read_value());
        let has_it = |cell: &Cell| cell.text.to_lowercase().contains(&wanted);
        (0..rows.len()).filter(|&index| rows[index].iter().any(has_it)).collect()
    });
    let body = move || {
        let row = |&index: &usize| view! { <tr>{rows.read_value()[index].iter().map(Cell::view).collect_view()}</tr> };
        matching.read().iter().take(most.get()).map(row).collect_view()
    };
    let total = move || matching.read().len();
    let standing = move || {
        format!("{} of {}", grouped(total().min(most.get()) as u64), grouped(total() as u64))
    };
    let filter = is_long.then(|| {
        let label = format!("Filter {}", label.to_lowercase());
        view! { <input class="filter" type="search" aria-label=label.clone() placeholder=label bind:value=wanted /> }
    });
    let more = is_long.then(|| {
        view! {
            <p class="more">
                <span class="muted">{standing}</span>
                <button hidden=move || total() <= most.get() on:click=move |_| *most.write() += 500>"Show more"</button>
            </p>
        }
    });
    (filter, frame(label, headings, body.into_any()), more).into_any()
}

pub fn fact(name: &str, value: AnyView) -> AnyView {
    view! { <div><dt>{name.to_owned()}</dt><dd>{value}</dd></div> }.into_any()
}

pub fn copyable_fact(name: &str, value: &str) -> AnyView {
    let copy = view! { <CopyButton text=value.to_owned() label="Copy" subject=name.to_owned() /> };
    fact(name, view! { <code>{value.to_owned()}</code>{copy} }.into_any())
}

pub fn facts(all: Vec<AnyView>) -> AnyView {
    view! { <dl class="panel facts">{all}</dl> }.into_any()
}

/// A row of large numbers.
pub fn figures(all: Vec<(&'static str, String)>) -> AnyView {
    let one = |(name, value): (&'static str, String)| view! { <div class="panel"><dt>{name}</dt><dd>{value}</dd></div> };
    view! { <dl class="figures">{all.into_iter().map(one).collect_view()}</dl> }.into_any()
}
