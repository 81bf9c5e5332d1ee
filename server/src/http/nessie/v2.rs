//! The paths of `/api/v2`.

use serde_json::{Value, json};

use super::contents::ContentsRequest;
use super::error::bad_request;
use super::refs::ref_kind;
use super::target::Named;
use super::wire::{WireRef, parse_key_path};
use super::{Nessie, Result};

impl Nessie {
    pub async fn v2(&self, path: &[&str]) -> Result<Value> {
        let call = &self.call;
        match (call.method(), path) {
            ("GET", ["config"]) => Ok(self.config()),
            ("GET", ["config", "repository"]) => self.repository_config().await,
            ("POST", ["config", "repository"]) => self.update_repository_config().await,
            ("GET", ["trees"]) => self.list_refs(call.paging("max-records", "page-token")?).await,
            ("POST", ["trees"]) => {
                let (Some(kind), Some(name)) = (ref_kind(call.get("type"))?, call.get("name"))
                else {
                    return Err(bad_request("a new reference needs the parameters name and type"));
                };
                let source: Option<WireRef> = call.optional_json()?;
                Ok(
                    json!({"reference": self.create_ref(name, kind, source.as_ref().map(Named::from_body).unwrap_or_default()).await?}),
                )
            }
            (_, ["trees", rest @ ..]) if !rest.is_empty() => {
                let (reference, rest) = split_reference(rest);
                self.on_reference(Named::from_path(&reference), rest).await
            }
            _ => Err(call.unsupported()),
        }
    }

    async fn on_reference(&self, named: Named<'_>, path: &[&str]) -> Result<Value> {
        let call = &self.call;
        let paging = call.paging("max-records", "page-token")?;
        match (call.method(), path) {
            ("GET", []) => Ok(json!({"reference": self.get_ref(named).await?})),
            ("PUT", []) => {
                let (kind, to) = (ref_kind(call.get("type"))?, call.json("assignTo")?);
                Ok(json!({"reference": self.assign_ref(named, kind, Named::from_body(&to)).await?}))
            }
            ("DELETE", []) => {
                Ok(json!({"reference": self.delete_ref(named, ref_kind(call.get("type"))?).await?}))
            }
            ("GET", ["recent-changes"]) => self.recent_changes(named).await,
            ("GET", ["entries"]) => self.entries(named, None, paging).await,
            ("GET", ["history"]) => self.log(named, call.get("limit-hash"), paging).await,
            ("GET", ["diff", to @ ..]) if !to.is_empty() => {
                self.diff(named, Named::from_path(&to.join("/")), paging).await
            }
            ("GET", ["contents"]) => self.contents(named, call.keys("key")?).await,
            ("POST", ["contents"]) => {
                self.contents(named, call.json::<ContentsRequest>("request")?.keys()).await
            }
            ("GET", ["contents", key]) => self.content(named, parse_key_path(key)?).await,
            ("POST", ["history", "commit"]) => self.commit(named).await,
            ("POST", ["history", "merge"]) => self.merge(named).await,
            ("POST", ["history", "transplant"]) => self.transplant(named).await,
            _ => Err(call.unsupported()),
        }
    }
}

/// A name whose slashes are not escaped runs up to the segment that holds its `@`.
fn split_reference<'a>(path: &'a [&'a str]) -> (String, &'a [&'a str]) {
    let is_one_segment = matches!(path, [_, "diff", _, ..] | [_, "contents", _]);
    let end = path
        .iter()
        .position(|segment| segment.contains('@'))
        .filter(|_| !is_one_segment)
        .unwrap_or(0);
    (path[..=end].join("/"), &path[end + 1..])
}
