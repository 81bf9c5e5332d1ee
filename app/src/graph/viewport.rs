//! Which rows of a long list are on the screen, and keeping that place in the address.

use std::ops::Range;
use std::time::Duration;

use leptos::prelude::*;
use leptos::{ev, html};

use super::ROW_HEIGHT;
use crate::browser::{on_window, when_settled};
use crate::navigation::{address, replace_address};

/// Rows beyond each edge of the screen. The list changes in steps of as many.
const SPARE: usize = 20;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub list: NodeRef<html::Ol>,
    /// The rows that need elements.
    pub rows: Memo<Range<usize>>,
    on_screen: RwSignal<Range<usize>>,
}

impl Viewport {
    /// The list takes the room of `length` rows, whichever of them it holds.
    pub fn new(length: Memo<usize>) -> Self {
        let (list, on_screen) = (NodeRef::<html::Ol>::new(), RwSignal::new(0..SPARE));
        let rows = Memo::new(move |_| {
            let Range { start, end } = on_screen.get();
            (start / SPARE).saturating_sub(1) * SPARE..(end / SPARE + 2) * SPARE
        });
        let measure = move || {
            let Some(list) = list.get_untracked() else { return };
            let (top, height) = (-list.get_bounding_client_rect().top(), window().inner_height());
            let row_at = |y: f64| y.max(0.0) as usize / ROW_HEIGHT;
            on_screen.set(
                row_at(top)
                    ..row_at(top + height.ok().and_then(|height| height.as_f64()).unwrap_or(0.0)),
            );
        };
        on_window(ev::scroll, move |_| measure());
        on_window(ev::resize, move |_| measure());
        Effect::new(move || _ = list.get().map(|_| measure()));
        // The content security policy forbids a style attribute, but not this.
        Effect::new(move || {
            let Some(style) = list.get().map(|list| web_sys::HtmlElement::style(&list)) else {
                return;
            };
            let pixels = |rows: usize| format!("{}px", rows * ROW_HEIGHT);
            drop(style.set_property("height", &pixels(length.get())));
            drop(style.set_property("padding-top", &pixels(rows.get().start.min(length.get()))));
        });
        Self { list, rows, on_screen }
    }

    pub fn top_row(self) -> usize {
        self.on_screen.read_untracked().start
    }

    pub fn scroll_to(self, row: usize) {
        request_animation_frame(move || {
            if let Some(list) = self.list.try_get_untracked().flatten() {
                let offset = list.get_bounding_client_rect().top() + (row * ROW_HEIGHT + 1) as f64;
                window().scroll_by_with_x_and_y(0.0, offset);
            }
        });
    }

    /// Writes the top row's name after `#`, unless `name_of` has none, so that Back and a reload find it.
    pub fn keep_in_address(self, name_of: impl Fn(usize) -> Option<String> + Copy + 'static) {
        let write = move || {
            let (name, location) = (name_of(self.top_row())?, window().location());
            let fragment = if self.top_row() == 0 { String::new() } else { format!("#{name}") };
            let url = address() + &fragment;
            (location.hash().ok()? != fragment).then(|| replace_address(&url))
        };
        // A click can come before the pause is over.
        on_window(ev::pointerdown, move |_| _ = write());
        when_settled(
            Duration::from_millis(150),
            move || self.on_screen.track(),
            move || _ = write(),
        );
    }

    /// What `keep_in_address` has written. Only for the browser.
    pub fn kept() -> Option<String> {
        let fragment = window().location().hash().ok()?;
        let name = fragment.strip_prefix('#')?;
        name.parse::<morag_model::CommitPrefix>().is_ok().then(|| name.to_owned())
    }
}
