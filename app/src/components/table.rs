use leptos::prelude::*;

/// An empty heading is that of a column of buttons.
pub fn table(
    label: &'static str,
    headings: &[&str],
    rows: impl IntoIterator<Item = AnyView>,
) -> AnyView {
    let heading = |&text: &&str| match text {
        "" => view! { <th><span class="unseen">"Actions"</span></th> }.into_any(),
        _ => view! { <th>{text.to_owned()}</th> }.into_any(),
    };
    view! {
        <div class="panel scrolls">
            <table aria-label=label>
                <thead><tr>{headings.iter().map(heading).collect_view()}</tr></thead>
                <tbody>{rows.into_iter().collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
