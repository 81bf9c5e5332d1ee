use axum::http::header;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use morag_catalog::TableQuestion;
use morag_model::{Depth, Key, MAX_RESULT_ROWS, ProblemCode, Revision, Sql, SqlResult, TableDiff};

use super::extract::{Body, Params, Repo, RepoPath};
use super::{ApiError, Reply};
use crate::http::Hangup;
use crate::spreadsheet;

query_params! {
    pub struct TableDiffParams {
        pub from: Revision,
        pub to: Revision,
        /// Of a table or a view, on either side.
        pub key: Key,
        /// `summary` if absent.
        pub depth: Option<Depth>,
        /// The columns that identify a row, with commas between. The table's identifier fields if absent.
        pub by: Option<String>,
        /// How many rows to show: 100 if absent, and 100,000 at most. All are counted.
        pub limit: Option<usize>,
    }

    pub struct ExportParams {
        query: String,
        #[serde(rename = "ref")]
        revision: Option<Revision>,
        namespace: Option<Key>,
    }
}

/// Compare one table or view between two revisions.
#[utoipa::path(get, path = "/repos/{repo}/table-diff", params(RepoPath, TableDiffParams), responses((status = OK, body = TableDiff)))]
pub async fn get_table_diff(
    Repo(repo): Repo,
    hangup: Option<Extension<Hangup>>,
    Params(params): Params<TableDiffParams>,
) -> Reply<TableDiff> {
    let TableDiffParams { from, to, key, depth, by, limit } = params;
    if limit > Some(MAX_RESULT_ROWS) {
        return Err(ProblemCode::Invalid.because("limit may be at most 100,000").into());
    }
    let by = by.map(|names| {
        names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
    });
    let question = TableQuestion {
        from,
        to,
        key,
        by,
        depth: depth.unwrap_or(Depth::Summary),
        limit: limit.unwrap_or(100),
    };
    tokio::select! {
        diff = repo.table_diff(question) => Ok(Json(diff?)),
        () = Hangup::of(hangup) => Err(ProblemCode::Invalid.because("the diff was cancelled").into()),
    }
}

/// Run a query, or a statement about branches. Closing the connection cancels a query.
#[utoipa::path(post, path = "/repos/{repo}/sql", params(RepoPath), request_body = Sql, responses((status = OK, body = SqlResult)))]
pub async fn run_sql(
    Repo(repo): Repo,
    hangup: Option<Extension<Hangup>>,
    Body(request): Body<Sql>,
) -> Reply<SqlResult> {
    Ok(Json(repo.sql(request, true, Hangup::of(hangup)).await?))
}

/// Get a query's whole result as CSV. A result that is too large is refused.
#[utoipa::path(get, path = "/repos/{repo}/sql/export", params(RepoPath, ExportParams), responses((status = OK, body = String, content_type = "text/csv")))]
pub async fn export_sql(
    Repo(repo): Repo,
    hangup: Option<Extension<Hangup>>,
    Params(params): Params<ExportParams>,
) -> Result<impl IntoResponse, ApiError> {
    let ExportParams { query, revision, namespace } = params;
    let result = repo
        .sql(
            Sql { query, revision, namespace, limit: Some(MAX_RESULT_ROWS) },
            false,
            Hangup::of(hangup),
        )
        .await?;
    if result.has_more {
        return Err(ProblemCode::Invalid
            .because("the result is over the limit of 100,000 rows or 32 MB; narrow the query")
            .into());
    }
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"morag-query.csv\""),
    ];
    Ok((headers, spreadsheet::of_result(&result)?))
}
