//! Light or dark: the system's choice, until the visitor makes one.

use leptos::prelude::*;

/// Runs before the first paint, so that the other theme never flashes.
#[cfg(feature = "ssr")]
pub const RESTORE: &str =
    "try { document.documentElement.dataset.theme = localStorage['morag-theme'] ?? '' } catch {}";

pub fn switch() -> Option<()> {
    let root = document().document_element()?;
    let system_is_dark = window().match_media("(prefers-color-scheme: dark)").ok()??.matches();
    let (system, other) = if system_is_dark { ("dark", "light") } else { ("light", "dark") };
    let shown = root.get_attribute("data-theme").filter(|theme| !theme.is_empty());
    // To switch back is to follow the system again.
    let chosen = if shown.as_deref().unwrap_or(system) == system { other } else { "" };
    root.set_attribute("data-theme", chosen).ok()?;
    window().local_storage().ok()??.set_item("morag-theme", chosen).ok()
}
