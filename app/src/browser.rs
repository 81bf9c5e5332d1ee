//! Timers and events that end with the component that asked for them. They do nothing on the server.

use std::time::Duration;

use leptos::ev::EventDescriptor;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

/// Skips its turn while the page is out of sight.
pub fn every(period: Duration, action: impl Fn() + Clone + 'static) {
    Effect::new(move || {
        let action = action.clone();
        let tick = move || {
            if !document().hidden() {
                action();
            }
        };
        if let Ok(timer) = set_interval_with_handle(tick, period) {
            on_cleanup(move || timer.clear());
        }
    });
}

pub fn on_window<E>(event: E, action: impl Fn(E::EventType) + Clone + 'static)
where
    E: EventDescriptor + Copy + 'static,
    E::EventType: JsCast,
{
    Effect::new(move || {
        let listener = window_event_listener(event, action.clone());
        on_cleanup(move || listener.remove());
    });
}

/// Calls `action` once what it has read has stood still for `pause`.
pub fn when_settled(
    pause: Duration,
    track: impl Fn() + 'static,
    action: impl Fn() + Clone + 'static,
) {
    Effect::new(move || {
        track();
        if let Ok(timer) = set_timeout_with_handle(action.clone(), pause) {
            on_cleanup(move || timer.clear());
        }
    });
}

/// The scheme, host and port by which the visitor has reached Morag, once the browser knows.
pub fn origin() -> ReadSignal<String> {
    let (origin, set) = signal("http://MORAG".to_owned());
    Effect::new(move || set.set(window().location().origin().unwrap_or_default()));
    origin
}
