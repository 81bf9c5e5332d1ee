//! Listings, in pages only for a client that asks for them: Trino ignores `next-page-token`.

use axum::Json;
use axum::response::IntoResponse;
use morag_model::{ContentKind, Key, Problem, ProblemCode};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;

use super::{Reply, Target, namespace_key, query};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    #[serde(default)]
    parent: String,
    page_token: Option<String>,
    page_size: Option<std::num::NonZeroUsize>,
}

impl Target {
    pub async fn list_namespaces(&self) -> Reply {
        let params: Params = query(&self.uri)?;
        let list = async |parent: &str| {
            let parent = (!parent.is_empty()).then(|| namespace_key(parent)).transpose()?;
            self.page(ContentKind::Namespace, parent.as_ref(), &params).await
        };
        // PyIceberg escapes `parent` twice.
        let unescaped = percent_decode_str(&params.parent).decode_utf8_lossy();
        let (keys, next) = match list(&params.parent).await {
            Err(_) if unescaped != params.parent => list(&unescaped).await?,
            outcome => outcome?,
        };
        let namespaces: Vec<_> = keys.iter().map(Key::elements).collect();
        Ok(Json(json!({"namespaces": namespaces, "next-page-token": next})).into_response())
    }

    pub async fn list(&self, kind: ContentKind, namespace: &Key) -> Reply {
        let (keys, next) = self.page(kind, Some(namespace), &query(&self.uri)?).await?;
        let identifiers =
            keys.iter().map(|key| json!({"namespace": namespace.elements(), "name": key.name()}));
        Ok(Json(json!({"identifiers": identifiers.collect::<Vec<_>>(), "next-page-token": next}))
            .into_response())
    }

    /// A token is the last name of its page, so a commit between pages skips and repeats nothing.
    async fn page(
        &self,
        kind: ContentKind,
        namespace: Option<&Key>,
        params: &Params,
    ) -> Result<(Vec<Key>, Option<String>), Problem> {
        let size = params.page_token.as_ref().and(params.page_size).map_or(usize::MAX, usize::from);
        let token = params.page_token.as_deref().filter(|token| !token.is_empty());
        let mut after = token.map(|token| key_in(token, namespace)).transpose()?;
        let mut keys = Vec::new();
        loop {
            let batch =
                self.repo.entries(&self.revision, namespace, after.as_ref(), size.max(256)).await?;
            keys.extend(
                batch
                    .entries
                    .into_iter()
                    .filter(|entry| entry.content.kind() == kind)
                    .map(|entry| entry.key),
            );
            after = batch.next;
            if keys.len() > size {
                keys.truncate(size);
                let next = keys.last().map(|last| hex::encode(last.name()));
                return Ok((keys, next));
            } else if after.is_none() {
                return Ok((keys, None));
            }
        }
    }
}

fn key_in(token: &str, namespace: Option<&Key>) -> Result<Key, Problem> {
    let name = hex::decode(token).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    let key = name.and_then(|name| {
        namespace.map_or_else(|| Key::new(vec![name.clone()]), |parent| parent.child(&name)).ok()
    });
    key.ok_or_else(|| ProblemCode::Invalid.because("the pageToken is not one that Morag has sent"))
}
