use leptos::prelude::*;
use morag_model::Problem;
use serde_json::Value;

use super::{Query, Subject};
use crate::components::{CopyButton, loaded_later};

const MAX_CHARS: usize = 300_000;

pub(super) fn tab(subject: Subject, _: &Query) -> Result<AnyView, Problem> {
    let path = subject.path("/metadata", &[]);
    Ok(loaded_later((path.clone(), None), "Reading the metadata…", move |metadata: Value| {
        let text = format!("{metadata:#}");
        let shown: String = text.chars().take(MAX_CHARS).collect();
        let lead = if shown.len() < text.len() {
            "The start of it, as engines receive it."
        } else {
            "As engines receive it."
        };
        view! {
            <div class="section-heading">
                <p class="lead">{lead}</p>
                <div class="controls">
                    <CopyButton text label="Copy" subject="metadata".to_owned() />
                    <a class="button small" href=path.clone() download="metadata.json" rel="external">"Download"</a>
                </div>
            </div>
            <pre class="panel source" role="group" aria-label="Metadata" tabindex="0">{shown}</pre>
        }
        .into_any()
    }))
}
