//! Differences in what a table or a view is, apart from its rows.

use leptos::prelude::*;
use morag_model::{Aspect, DefinitionChange};
use similar::DiffTag;
use similar::algorithms::{Capture, Replace, myers};

use super::MAX_SHOWN;
use crate::components::table;

pub fn definition_changes(all: &[DefinitionChange]) -> AnyView {
    let (sql, others): (Vec<_>, Vec<_>) =
        all.iter().partition(|change| change.aspect == Aspect::Sql);
    let side = |text: &Option<String>, class: &'static str| {
        view! { <td class="text">{text.clone().map(|text| view! { <div class=class>{text}</div> })}</td> }
    };
    let row = |change: &&DefinitionChange| {
        view! { <tr><td class="wide">{change.subject()}</td>{side(&change.before, "gone")}{side(&change.after, "new")}</tr> }.into_any()
    };
    let listed = (!others.is_empty()).then(|| {
        table("Definition", &["What", "Before", "After"], others.iter().take(MAX_SHOWN).map(row))
    });
    let cut = (others.len() > MAX_SHOWN)
        .then(|| view! { <p class="hint">{format!("These are the first {MAX_SHOWN}; the command line lists all.")}</p> });
    (listed, cut, sql.into_iter().map(sql_change).collect_view()).into_any()
}

fn sql_change(change: &DefinitionChange) -> AnyView {
    let [old, new] =
        [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
    let line = |(tag, text): (DiffTag, &str)| match tag {
        DiffTag::Delete => view! { <del class="gone">{text.to_owned()}</del> }.into_any(),
        DiffTag::Insert => view! { <ins class="new">{text.to_owned()}</ins> }.into_any(),
        _ => view! { <span>{text.to_owned()}</span> }.into_any(),
    };
    view! {
        <figure class="panel line-diff">
            <figcaption>{format!("SQL: {}", change.name)}</figcaption>
            <pre>{line_diff(old, new).into_iter().map(line).collect_view()}</pre>
        </figure>
    }
    .into_any()
}

fn line_diff<'a>(old: &'a str, new: &'a str) -> Vec<(DiffTag, &'a str)> {
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let mut steps = Replace::new(Capture::new());
    let Ok(()) = myers::diff(&mut steps, &old, 0..old.len(), &new, 0..new.len());
    let mut lines = Vec::new();
    for (tag, before, after) in steps.into_inner().ops().iter().map(|step| step.as_tag_tuple()) {
        if tag == DiffTag::Equal {
            lines.extend(old[before].iter().map(|&line| (tag, line)));
        } else {
            lines.extend(old[before].iter().map(|&line| (DiffTag::Delete, line)));
            lines.extend(new[after].iter().map(|&line| (DiffTag::Insert, line)));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_repeated_or_dropped_is_marked() {
        let marked: Vec<_> = line_diff("a\nb\nc", "a\nc\na").into_iter().collect();
        let (same, gone, new) = (DiffTag::Equal, DiffTag::Delete, DiffTag::Insert);
        assert_eq!(marked, [(same, "a"), (gone, "b"), (same, "c"), (new, "a")]);
    }
}
