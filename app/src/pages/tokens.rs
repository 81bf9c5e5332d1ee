use leptos::prelude::*;
use morag_model::{CreatedToken, Problem, RotateToken, Token};

use super::Query;
use super::new_token::NewToken;
use super::secret::Secret;
use crate::api;
use crate::components::{
    Choice, ConfirmButton, Empty, FormDialog, PageHeading, Time, loaded, now, table, text,
};
use crate::task::Task;

const OVERLAPS: [(u64, &str); 4] =
    [(3600, "for an hour"), (86_400, "for a day"), (7 * 86_400, "for a week"), (0, "no longer")];

pub fn page(_: &Query) -> Result<AnyView, Problem> {
    let tokens = api::fetch(api::path("/tokens", &[]));
    let (on_change, created) = (Callback::new(move |()| tokens.refetch()), RwSignal::new(None));
    let listing = loaded(tokens, move |tokens: Vec<Token>| {
        if tokens.is_empty() {
            return view! { <Empty title="No tokens yet"><p>"Give each pipeline its own, so that commits say who made them."</p></Empty> }.into_any();
        }
        token_table(tokens, created, on_change)
    });
    let secret = move || {
        created.get().map(|token| view! { <Secret created=token on_done=Callback::new(move |()| created.set(None)) /> })
    };
    Ok(view! { <PageHeading title="Tokens" />{secret}<NewToken created on_change />{listing} }
        .into_any())
}

/// `created` takes the secret of a token that is rotated.
pub fn token_table(
    mut tokens: Vec<Token>,
    created: RwSignal<Option<CreatedToken>>,
    on_change: Callback<()>,
) -> AnyView {
    tokens.sort_by_key(|token| token.revoked_at.is_some());
    table(
        "Tokens",
        &["Name", "Grants", "Owner", "Last used", "State", ""],
        tokens.into_iter().map(|token| row(token, created, on_change)),
    )
}

fn row(token: Token, created: RwSignal<Option<CreatedToken>>, on_change: Callback<()>) -> AnyView {
    let state = match (token.revoked_at, token.expires_at) {
        (Some(at), _) => view! { "revoked "<Time at /> }.into_any(),
        (None, Some(at)) => {
            view! { {if token.is_expired(now()) { "expired " } else { "expires " }}<Time at /> }
                .into_any()
        }
        (None, None) => "never expires".into_any(),
    };
    let overlap_end =
        token.old_secret_expires_at.filter(|&end| end > now() && token.revoked_at.is_none());
    let actions = token.revoked_at.is_none().then(|| {
        let (route, subject, overlap) = (format!("/tokens/{}", token.name), format!("token {}", token.name), text(OVERLAPS[0].0));
        let on_confirm = Task::deleting(api::path(&route, &[]), format!("Revoked {subject}"), on_change);
        let lifetime = token.expires_at.filter(|_| token.is_expired(now())).map(|_| 30 * 86_400);
        let on_submit = Callback::new(move |task: Task| {
            let request = RotateToken { overlap_seconds: overlap.get().parse().unwrap_or(0), expires_in_seconds: lifetime };
            task.run(Ok(api::post(api::path(&format!("{route}/rotate"), &[]), &request)), move |token| {
                created.set(Some(token));
                on_change.run(());
            });
        });
        let note = if lifetime.is_some() { "It gets a new secret, which works for 30 days." } else { "It gets a new secret, and keeps its grants and its expiry." };
        view! {
            <FormDialog action="Rotate" subject=subject.clone() confirm="Rotate" on_submit>
                <p>{note}</p>
                <Choice label="The old secret works" value=overlap options=OVERLAPS.map(|(seconds, text)| (seconds.to_string(), text.to_owned())).into() />
            </FormDialog>
            <ConfirmButton action="Revoke" subject consequence="Its next request fails. This cannot be undone." on_confirm />
        }
    });
    view! {
        <tr class:muted=token.revoked_at.is_some()>
            <td class="key">{token.name.to_string()}</td>
            <td class="wide">{token.grants.iter().map(|grant| view! { <code class="grant">{grant.to_string()}</code> }).collect_view()}</td>
            <td>{token.owner.to_string()}</td>
            <td>{token.last_used_at.map_or_else(|| "never".into_any(), |at| view! { <Time at /> }.into_any())}</td>
            <td>{state}{overlap_end.map(|at| view! { <div class="hint">"old secret ends "<Time at /></div> })}</td>
            <td class="row-actions">{actions}</td>
        </tr>
    }
    .into_any()
}
