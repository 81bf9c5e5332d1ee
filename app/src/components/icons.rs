use leptos::prelude::*;
use morag_model::{ContentKind, RefKind};

#[derive(Clone, Copy)]
pub enum Symbol {
    Branch,
    Tag,
    Table,
    Namespace,
    Warning,
    Check,
    Lock,
    View,
    Commit,
    Search,
    Arrow,
    Theme,
}

impl Symbol {
    pub fn of_ref(kind: RefKind, is_protected: bool) -> Self {
        match kind {
            RefKind::Tag => Self::Tag,
            RefKind::Branch if is_protected => Self::Lock,
            RefKind::Branch => Self::Branch,
        }
    }

    pub fn of_content(kind: ContentKind) -> Self {
        match kind {
            ContentKind::Namespace => Self::Namespace,
            ContentKind::View => Self::View,
            ContentKind::Table | ContentKind::Other => Self::Table,
        }
    }
}

#[component]
pub fn Icon(symbol: Symbol) -> impl IntoView {
    let outline = match symbol {
        Symbol::Branch => {
            "M4.5 2v8.5m0 0a1.75 1.75 0 1 0 .01 0M11.5 6a1.75 1.75 0 1 0-.01 0c0 2.5-4 2-6.5 4.5"
        }
        Symbol::Tag => "M2 2h5.5l6.5 6.5-5.5 5.5L2 7.5zM5.25 5.25h.01",
        Symbol::Table => "M2 3h12v10H2zM2 6.5h12M6.5 6.5V13",
        Symbol::Namespace => "M1.75 3h4.5l1.5 2h6.5v8H1.75z",
        Symbol::Warning => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5h.01",
        Symbol::Lock => "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
        Symbol::View => {
            "M1.5 8C3 5 5.3 3.5 8 3.5S13 5 14.5 8C13 11 10.7 12.5 8 12.5S3 11 1.5 8zM8 6a2 2 0 1 0 .01 0"
        }
        Symbol::Commit => "M1.5 8h4m5 0h4M8 5.5a2.5 2.5 0 1 0 .01 0",
        Symbol::Search => "M7 2.5a4.5 4.5 0 1 0 .01 0M10.5 10.5L14 14",
        Symbol::Arrow => "M6 3.5L10.5 8 6 12.5",
        Symbol::Theme => "M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a4.75 4.75 0 0 0 7 7z",
        Symbol::Check => "M3 8.5l3.25 3.25L13 4.5",
    };
    view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=outline /></svg> }
}

#[component]
pub fn Logo() -> impl IntoView {
    view! { <span class="logo" aria-hidden="true"></span> }
}
