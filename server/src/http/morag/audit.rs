use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use futures::stream::{self, StreamExt};
use morag_catalog::Catalog;
use morag_model::{AuditEvent, AuditPage, AuditQuery, MAX_PAGE, Problem};

use super::extract::{Authenticated, Params};
use super::{ApiError, Reply, page_size};
use crate::spreadsheet;

/// The byte order mark makes Excel read UTF-8.
const HEADINGS: &str = "\u{feff}id,time,kind,actor,repository,action,target,detail\r\n";

/// List audit events, newest first.
#[utoipa::path(get, path = "/audit", params(AuditQuery), responses((status = OK, body = AuditPage)))]
pub async fn list_events(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Params(query): Params<AuditQuery>,
) -> Reply<AuditPage> {
    let limit = page_size(query.limit)?;
    Ok(Json(catalog.audit_log(&caller, query, limit).await?))
}

/// Get the same as CSV. Without a limit, it has every event that matches.
#[utoipa::path(get, path = "/audit/export", params(AuditQuery), responses((status = OK, body = String, content_type = "text/csv")))]
pub async fn export_events(
    State(catalog): State<Catalog>,
    Authenticated(caller): Authenticated,
    Params(query): Params<AuditQuery>,
) -> Result<impl IntoResponse, ApiError> {
    let wanted = query.limit.unwrap_or(usize::MAX);
    // A refusal must come before the first byte.
    let first = catalog.audit_log(&caller, query.clone(), wanted.min(MAX_PAGE)).await?;
    let rest =
        stream::try_unfold((first.next, wanted - first.events.len()), move |(before, wanted)| {
            let (catalog, caller, query) =
                (catalog.clone(), caller.clone(), AuditQuery { before, ..query.clone() });
            async move {
                if before.is_none() || wanted == 0 {
                    return Ok(None);
                }
                let page = catalog.audit_log(&caller, query, wanted.min(MAX_PAGE)).await?;
                Ok::<_, Problem>(Some((
                    rows(&page.events)?,
                    (page.next, wanted - page.events.len()),
                )))
            }
        });
    let body = stream::iter([Ok(HEADINGS.into()), rows(&first.events)]).chain(rest);
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"morag-audit.csv\""),
    ];
    Ok((headers, Body::from_stream(body)))
}

fn rows(events: &[AuditEvent]) -> Result<Vec<u8>, Problem> {
    spreadsheet::lines(events.iter().map(
        |AuditEvent { id, time, kind, actor, repo, action, target, detail }| {
            let texts = [
                kind.as_str(),
                actor,
                repo.as_ref().map_or("", |repo| repo.as_str()),
                action,
                target,
                detail,
            ];
            [id.to_string(), time.to_string()].into_iter().chain(texts.map(spreadsheet::as_text))
        },
    ))
}
