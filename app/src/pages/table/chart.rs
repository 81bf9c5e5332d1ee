//! One figure over time, as steps: it holds from one snapshot to the next.

use std::fmt::Write;

use leptos::prelude::*;
use morag_model::Timestamp;

const WIDTH: u128 = 1000;
const HEIGHT: u128 = 200;
/// The last value gets this much room of its own.
const TAIL: u128 = 40;

/// `None` without points, which come oldest first.
pub fn chart(
    title: &'static str,
    points: &[(Timestamp, u64)],
    format: fn(u64) -> String,
) -> Option<AnyView> {
    let (&(start, first), &(end, last)) = (points.first()?, points.last()?);
    let peak = points.iter().map(|&(_, value)| value).max()?;
    let line = steps(points, peak);
    let summary = format!(
        "{title}: from {} to {}, and {} at most",
        format(first),
        format(last),
        format(peak)
    );
    let (start, end) = (start.readable(), end.readable());
    let (left, right) = if start[..10] == end[..10] {
        (&start[..19], &end[11..])
    } else {
        (&start[..10], &end[..10])
    };
    let chart = view! {
        <figure class="panel chart">
            <figcaption>{title}<strong>{format(last)}</strong></figcaption>
            <div class="scale"><span>{format(peak)}</span><span>"0"</span></div>
            <svg viewBox=format!("0 0 {WIDTH} {HEIGHT}") preserveAspectRatio="none" role="img" aria-label=summary>
                <path class="area" d=format!("{line}V{HEIGHT}H0z") />
                <path class="line" d=line.clone() />
            </svg>
            <div class="span"><span>{left.to_owned()}</span><span>{right.to_owned()}</span></div>
        </figure>
    };
    Some(chart.into_any())
}

fn steps(points: &[(Timestamp, u64)], peak: u64) -> String {
    let micros = || points.iter().map(|(time, _)| time.micros());
    let (start, end) = (micros().min().unwrap_or(0), micros().max().unwrap_or(0));
    let (mut path, mut x) = (String::new(), 0);
    for &(time, value) in points {
        // A merged snapshot, or an engine's clock, can be behind the one before.
        x = x.max(
            u128::from(time.micros().abs_diff(start)) * (WIDTH - TAIL)
                / u128::from(end.abs_diff(start).max(1)),
        );
        let y = HEIGHT - u128::from(value) * HEIGHT / u128::from(peak.max(1));
        _ = if path.is_empty() { write!(path, "M0 {y}") } else { write!(path, "H{x}V{y}") };
    }
    format!("{path}H{WIDTH}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_to_scale_and_never_go_back() {
        let points = [(0, 50), (75, 100), (50, 25), (100, 0)]
            .map(|(time, value)| (Timestamp::from_millis(time), value));
        assert_eq!(steps(&points, 100), "M0 100H720V0H720V150H960V200H1000");
        assert_eq!(steps(&points[3..], 0), "M0 200H1000");
    }
}
