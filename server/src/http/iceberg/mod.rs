//! The Iceberg REST catalog, on any ref of any repository.

mod address;
mod client;
mod config;
mod error;
mod idempotency;
mod listing;
mod names;
mod namespaces;
mod oauth;
mod storage;
mod table_reply;
mod tables;
mod views;

use axum::extract::{FromRequest, Query, Request, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use morag_catalog::{Catalog, Credential, OpenRepo};
use morag_model::{ContentKind, Key, Problem, ProblemCode, Revision};
use serde::de::DeserializeOwned;

use super::bad_json;
use address::Address;
use client::Client;
pub use error::IcebergError;
use names::Named;

type Reply = Result<Response, IcebergError>;

/// A repository, at the revision that the request addresses.
struct Target {
    repo: OpenRepo,
    revision: Revision,
    client: Client,
    uri: Uri,
}

/// A ref may hold slashes, so the path is taken apart by `Address`, not by the router.
pub fn router() -> Router<Catalog> {
    let paths = [
        "/iceberg",
        "/iceberg/",
        "/iceberg/{*rest}",
        "/repos/{repo}/iceberg",
        "/repos/{repo}/iceberg/{*rest}",
    ];
    paths.into_iter().fold(Router::new(), |router, path| router.route(path, any(serve)))
}

async fn serve(State(catalog): State<Catalog>, request: Request) -> Reply {
    let (client, uri) = (Client::of(request.headers()), request.uri().clone());
    let address = Address::parse(&client.unambiguous(uri.path()));
    if address.as_ref().is_ok_and(|address| address.resource == ["oauth", "tokens"]) {
        return Ok(oauth::grant(&catalog, request).await);
    }
    let caller = catalog.authenticate(client.token.as_deref().map(Credential::Bearer)).await?;
    let (caller, address) = (caller.using(client.name.as_deref()), address?);
    if address.resource == ["config"] && request.method() == "GET" {
        return config::describe(&catalog, caller, address, query(&uri)?).await;
    }
    let repo = catalog.open(caller, &address.repo.unwrap_or_default()).await?;
    let at = Target { revision: repo.or_default_branch(address.revision), repo, client, uri };
    let resource: Vec<&str> = address.resource.iter().map(String::as_str).collect();
    at.at_most_once(&resource, request).await
}

impl Target {
    /// `config::ENDPOINTS` lists what this serves.
    async fn dispatch(&self, resource: &[&str], request: Request) -> Reply {
        match (request.method().clone().as_str(), resource) {
            ("GET", ["namespaces"]) => self.list_namespaces().await,
            ("POST", ["namespaces"]) => self.create_namespace(body(request).await?).await,
            ("POST", ["tables", "rename"]) => {
                self.rename(ContentKind::Table, body(request).await?).await
            }
            ("POST", ["views", "rename"]) => {
                self.rename(ContentKind::View, body(request).await?).await
            }
            ("POST", ["transactions", "commit"]) => {
                self.commit_transaction(body(request).await?).await
            }
            (_, ["namespaces", namespace, "tables", name, rest @ ..]) => {
                self.on_table(self.named(&namespace_key(namespace)?, name).await?, rest, request)
                    .await
            }
            (_, ["namespaces", namespace, "views", name]) => {
                self.on_view(self.named(&namespace_key(namespace)?, name).await?, request).await
            }
            (_, ["namespaces", namespace, rest @ ..]) => {
                self.on_namespace(&namespace_key(namespace)?, rest, request).await
            }
            _ => unsupported(&request),
        }
    }

    async fn on_namespace(&self, namespace: &Key, rest: &[&str], request: Request) -> Reply {
        match (request.method().clone().as_str(), rest) {
            ("GET", []) => self.load_namespace(namespace).await,
            ("HEAD", []) => self.load_namespace(namespace).await.and(no_content()),
            ("DELETE", []) => self.drop_namespace(namespace).await,
            ("POST", ["properties"]) => {
                self.update_namespace(namespace, body(request).await?).await
            }
            ("GET", ["tables"]) => self.list(ContentKind::Table, namespace).await,
            ("GET", ["views"]) => self.list(ContentKind::View, namespace).await,
            ("POST", ["tables"]) => self.create_table(namespace, body(request).await?).await,
            ("POST", ["views"]) => self.create_view(namespace, body(request).await?).await,
            ("POST", ["register"]) => self.register_table(namespace, body(request).await?).await,
            ("POST", ["register-view"]) => {
                self.register_view(namespace, body(request).await?).await
            }
            _ => unsupported(&request),
        }
    }

    async fn on_table(&self, table: Named, rest: &[&str], request: Request) -> Reply {
        match (request.method().clone().as_str(), rest) {
            ("GET", []) => self.load_table(&table).await,
            ("POST", []) => self.commit_table(&table, body(request).await?).await,
            (_, []) => self.on_entry(ContentKind::Table, table, request).await,
            ("POST", ["unregister"]) => self.unregister_table(&table).await,
            ("GET", ["credentials"]) => self.renew_credentials(&table).await,
            ("POST", ["sign"]) => self.sign(&table, body(request).await?).await,
            // Accepted and not kept. Trino reports on staged tables, so the table need not exist.
            ("POST", ["metrics"]) => {
                body::<serde::de::IgnoredAny>(request).await?;
                no_content()
            }
            _ => unsupported(&request),
        }
    }

    async fn on_view(&self, view: Named, request: Request) -> Reply {
        match request.method().clone().as_str() {
            "GET" => self.load_view(&view).await,
            "POST" => self.commit_view(&view, body(request).await?).await,
            _ => self.on_entry(ContentKind::View, view, request).await,
        }
    }

    async fn on_entry(&self, kind: ContentKind, entry: Named, request: Request) -> Reply {
        match request.method().clone().as_str() {
            "HEAD" => self.repo.require(&entry.revision, kind, &entry.key).await?,
            // `purgeRequested` changes nothing: other branches and history share the files.
            "DELETE" => self.repo.drop_entry(&entry.revision, kind, &entry.key).await?,
            _ => return unsupported(&request),
        }
        no_content()
    }
}

/// The unit separator joins a namespace's levels in paths and queries.
fn namespace_key(text: &str) -> Result<Key, Problem> {
    Ok(Key::new(text.split('\u{1f}').map(str::to_owned).collect())?)
}

async fn body<T: DeserializeOwned>(request: Request) -> Result<T, Problem> {
    Ok(Json::from_request(request, &()).await.map_err(bad_json)?.0)
}

fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T, Problem> {
    let parsed = Query::try_from_uri(uri);
    Ok(parsed.map_err(|rejection| ProblemCode::Invalid.because(rejection.body_text()))?.0)
}

fn no_content() -> Reply {
    Ok(StatusCode::NO_CONTENT.into_response())
}

fn unsupported(request: &Request) -> Reply {
    let (method, path) = (request.method(), request.uri().path());
    Err(ProblemCode::NoSuchRoute.because(format!("Morag does not serve {method} {path}")).into())
}
