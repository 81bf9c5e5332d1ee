use axum::Json;
use axum::http::StatusCode;
use morag_catalog::Question;
use morag_model::{
    Action, CreateRules, Decision, Key, Matrix, Pattern, Protect, Protection, RefName, RefPattern,
    Rule, RulePage, Subject,
};
use serde::Deserialize;

use super::extract::{Body, Params, Repo, RepoPath, Segments};
use super::{Done, Reply, page_size};

query_params! {
    pub struct ListRulesParams {
        /// A pattern, such as `group:*`.
        pub subjects: Option<Pattern>,
        pub after: Option<i64>,
        pub limit: Option<usize>,
    }

    pub struct MatrixParams {
        /// A pattern.
        pub branches: Option<Pattern>,
        /// A pattern.
        pub subjects: Option<Pattern>,
    }

    pub struct ExplainParams {
        /// The caller if absent.
        pub subject: Option<Subject>,
        pub action: Action,
        /// The default branch if absent. It need not exist.
        #[serde(rename = "ref")]
        pub reference: Option<RefName>,
        pub key: Option<Key>,
    }

    pub struct UnprotectParams {
        /// Exactly as it was protected.
        pub branches: RefPattern,
    }
}

#[derive(Deserialize)]
pub struct RulePath {
    id: i64,
}

/// List allow and deny rules, oldest first.
#[utoipa::path(get, path = "/repos/{repo}/rules", params(RepoPath, ListRulesParams), responses((status = OK, body = RulePage)))]
pub async fn list_rules(
    Repo(repo): Repo,
    Params(params): Params<ListRulesParams>,
) -> Reply<RulePage> {
    Ok(Json(repo.rules(params.subjects.as_ref(), params.after, page_size(params.limit)?)?))
}

/// Add rules. They apply to the next request.
#[utoipa::path(post, path = "/repos/{repo}/rules", params(RepoPath), request_body = CreateRules, responses((status = OK, body = Vec<Rule>)))]
pub async fn create_rules(Repo(repo): Repo, Body(request): Body<CreateRules>) -> Reply<Vec<Rule>> {
    Ok(Json(repo.create_rules(&request).await?))
}

/// Delete a rule, and return it.
#[utoipa::path(delete, path = "/repos/{repo}/rules/{id}", params(RepoPath, ("id" = i64, Path)), responses((status = OK, body = Rule)))]
pub async fn delete_rule(Repo(repo): Repo, Segments(path): Segments<RulePath>) -> Reply<Rule> {
    Ok(Json(repo.delete_rule(path.id).await?))
}

/// List all whom a rule can name.
#[utoipa::path(get, path = "/repos/{repo}/subjects", params(RepoPath), responses((status = OK, body = Vec<Subject>)))]
pub async fn list_subjects(Repo(repo): Repo) -> Reply<Vec<Subject>> {
    Ok(Json(repo.subjects().await?))
}

/// Get who holds which role on which branch.
#[utoipa::path(get, path = "/repos/{repo}/matrix", params(RepoPath, MatrixParams), responses((status = OK, body = Matrix)))]
pub async fn get_matrix(Repo(repo): Repo, Params(params): Params<MatrixParams>) -> Reply<Matrix> {
    Ok(Json(repo.matrix(params.branches.as_ref(), params.subjects.as_ref()).await?))
}

/// Get whether someone may do something, and why.
#[utoipa::path(get, path = "/repos/{repo}/explain", params(RepoPath, ExplainParams), responses((status = OK, body = Decision)))]
pub async fn explain(Repo(repo): Repo, Params(params): Params<ExplainParams>) -> Reply<Decision> {
    let ExplainParams { subject, action, reference, key } = params;
    let reference = reference.unwrap_or_else(|| repo.info().default_branch.clone());
    Ok(Json(repo.explain(Question { subject, action, reference, key }).await?))
}

/// List the protected branches and patterns.
#[utoipa::path(get, path = "/repos/{repo}/protections", params(RepoPath), responses((status = OK, body = Vec<Protection>)))]
pub async fn list_protections(Repo(repo): Repo) -> Reply<Vec<Protection>> {
    Ok(Json(repo.protections()?))
}

/// Protect a branch, or all that match a pattern.
#[utoipa::path(post, path = "/repos/{repo}/protections", params(RepoPath), request_body = Protect, responses((status = OK, body = Protection)))]
pub async fn protect(Repo(repo): Repo, Body(request): Body<Protect>) -> Reply<Protection> {
    Ok(Json(repo.protect(&request.branches).await?))
}

/// Remove a protection.
#[utoipa::path(delete, path = "/repos/{repo}/protections", params(RepoPath, UnprotectParams), responses((status = NO_CONTENT)))]
pub async fn unprotect(Repo(repo): Repo, Params(params): Params<UnprotectParams>) -> Done {
    repo.unprotect(&params.branches).await?;
    Ok(StatusCode::NO_CONTENT)
}
