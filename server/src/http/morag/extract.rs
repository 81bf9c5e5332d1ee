//! Extractors that refuse with a `Problem`.

use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use morag_catalog::{Caller, Catalog, Credential, OpenRepo};
use morag_model::{Problem, ProblemCode, RepoName};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use super::ApiError;
use crate::http::{bad_json, credentials};

pub struct Authenticated(pub Caller);

/// The repository in the path, opened for the caller.
pub struct Repo(pub OpenRepo);

/// The same, refused at once to all but its administrators, before a large body is read.
pub struct Administered(pub OpenRepo);

pub struct Body<T>(pub T);
pub struct Params<T>(pub T);
pub struct Segments<T>(pub T);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct RepoPath {
    /// `default`, unless more repositories have been created.
    pub repo: RepoName,
}

impl FromRequestParts<Catalog> for Authenticated {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, catalog: &Catalog) -> Result<Self, ApiError> {
        if let Some(bearer) = credentials::bearer(&parts.headers) {
            return Ok(Self(catalog.authenticate(Some(bearer)).await?));
        }
        // First, so that the audit log can say whose cookie a forged request has used.
        let cookie = credentials::session(&parts.headers).map(Credential::Session);
        let caller = catalog.authenticate(cookie).await?;
        session(parts)?;
        Ok(Self(caller))
    }
}

/// Another site can make a browser send the cookie, but not a header of its choosing.
pub fn session(parts: &Parts) -> Result<Option<&str>, Problem> {
    let session = credentials::session(&parts.headers);
    if session.is_some()
        && !parts.method.is_safe()
        && !parts.headers.contains_key(morag_app::CSRF_HEADER)
    {
        let cause = format!(
            "a write with a session cookie must carry the header {}",
            morag_app::CSRF_HEADER
        );
        return Err(ProblemCode::Forbidden.because(cause));
    }
    Ok(session)
}

impl FromRequestParts<Catalog> for Repo {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, catalog: &Catalog) -> Result<Self, ApiError> {
        let Authenticated(caller) = Authenticated::from_request_parts(parts, catalog).await?;
        let Segments(RepoPath { repo }) = Segments::from_request_parts(parts, catalog).await?;
        Ok(Self(catalog.open(caller, &repo).await?))
    }
}

impl FromRequestParts<Catalog> for Administered {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, catalog: &Catalog) -> Result<Self, ApiError> {
        let Repo(repo) = Repo::from_request_parts(parts, catalog).await?;
        repo.require_admin()?;
        Ok(Self(repo))
    }
}

impl<T: DeserializeOwned> FromRequest<Catalog> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, catalog: &Catalog) -> Result<Self, ApiError> {
        Ok(Self(Json::from_request(request, catalog).await.map_err(bad_json)?.0))
    }
}

impl<T: DeserializeOwned> FromRequestParts<Catalog> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Catalog) -> Result<Self, ApiError> {
        let query = Query::try_from_uri(&parts.uri);
        Ok(Self(query.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?.0))
    }
}

impl<T: DeserializeOwned + Send> FromRequestParts<Catalog> for Segments<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, catalog: &Catalog) -> Result<Self, ApiError> {
        let path = Path::from_request_parts(parts, catalog).await;
        Ok(Self(path.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?.0))
    }
}
