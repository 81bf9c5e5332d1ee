//! The paths of `/api/v1`.

use serde_json::Value;

use super::contents::ContentsRequest;
use super::error::bad_request;
use super::refs::ref_kind;
use super::target::Named;
use super::wire::{WireRef, parse_key_path};
use super::{Nessie, Result};

impl Nessie {
    /// `None` is an answer with no content.
    pub async fn v1(&self, path: &[&str]) -> Result<Option<Value>> {
        let call = &self.call;
        let paging = call.paging("maxRecords", "pageToken")?;
        let reading = |name| Named::new(name, call.get("hashOnRef"));
        let writing = |name| Named::new(Some(name), call.get("expectedHash"));

        let body = match (call.method(), path) {
            ("GET", ["config"]) => self.config(),
            ("GET", ["trees"]) => self.list_refs(paging).await?,
            ("GET", ["trees", "tree"]) => self.get_ref(Named::default()).await?,
            ("POST", ["trees", "tree"]) => {
                let new: WireRef = call.json("reference")?;
                let (Some(kind), Some(name)) = (new.kind.named(), &new.name) else {
                    return Err(bad_request(
                        "a new reference must be a branch or a tag, with a name",
                    ));
                };
                self.create_ref(
                    name,
                    kind,
                    Named::new(call.get("sourceRefName"), new.hash.as_deref()),
                )
                .await?
            }
            ("GET", ["trees", "tree", name]) => self.get_ref(Named::new(Some(name), None)).await?,
            ("GET", ["trees", "tree", name, "entries"]) => {
                self.entries(reading(Some(name)), call.count("namespaceDepth")?, paging).await?
            }
            ("GET", ["trees", "tree", name, "log"]) => {
                let newest = Named::new(Some(name), call.get("endHash").or(call.get("hashOnRef")));
                self.log(newest, call.get("startHash"), paging).await?
            }
            ("PUT", ["trees", kind, name]) => {
                if !call.has_body() && call.get("expectedHash").is_none() {
                    return Err(bad_request(
                        "body.assignTo: must not be null; query.expectedHash: must not be null",
                    ));
                }
                self.assign_ref(
                    writing(name),
                    ref_kind(Some(kind))?,
                    Named::from_body(&call.json("assignTo")?),
                )
                .await?;
                return Ok(None);
            }
            ("DELETE", ["trees", kind, name]) => {
                return self.delete_ref(writing(name), ref_kind(Some(kind))?).await.map(|_| None);
            }
            ("POST", ["trees", "branch", name, "commit"]) => self.commit(writing(name)).await?,
            ("POST", ["trees", "branch", name, "merge"]) => self.merge(writing(name)).await?,
            ("POST", ["trees", "branch", name, "transplant"]) => {
                self.transplant(writing(name)).await?
            }
            ("GET", ["contents", key]) => {
                self.content(reading(call.get("ref")), parse_key_path(key)?).await?
            }
            ("POST", ["contents"]) => {
                self.contents(
                    reading(call.get("ref")),
                    call.json::<ContentsRequest>("request")?.keys(),
                )
                .await?
            }
            ("GET", ["diffs", sides @ ..]) => {
                let sides = sides.join("/");
                let (from, to) = sides
                    .split_once("...")
                    .ok_or_else(|| bad_request("write a diff's path as from...to"))?;
                self.diff(diff_side(from), diff_side(to), paging).await?
            }
            ("GET", ["namespaces", name]) => {
                self.list_namespaces(reading(Some(name)), call.key("name")?).await?
            }
            (method, ["namespaces", "namespace", name, key]) => {
                let key = &parse_key_path(key)?;
                match method {
                    "GET" => self.get_namespace(reading(Some(name)), key).await?,
                    "PUT" => self.create_namespace(name, key).await?,
                    "POST" => return self.update_namespace(name, key).await.map(|()| None),
                    "DELETE" => return self.drop_namespace(name, key).await.map(|()| None),
                    _ => return Err(call.unsupported()),
                }
            }
            _ => return Err(call.unsupported()),
        };
        Ok(Some(body))
    }
}

/// `name`, `name*hash` or `*hash`.
fn diff_side(text: &str) -> Named<'_> {
    let (name, hash) = text.split_once('*').unwrap_or((text, ""));
    Named::new(Some(if name.is_empty() { "DETACHED" } else { name }), Some(hash))
}
