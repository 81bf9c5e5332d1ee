//! Every namespace, table and view of an Iceberg REST catalog.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use morag_model::{Key, Payload, Properties, Registered, Registration};
use serde::Deserialize;
use serde_json::Value;

use super::progress;
use super::source::{Source, escaped};

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    defaults: HashMap<String, Value>,
    #[serde(default)]
    overrides: HashMap<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Page {
    #[serde(default)]
    namespaces: Vec<Vec<String>>,
    #[serde(default)]
    identifiers: Vec<Identifier>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Identifier {
    name: String,
}

#[derive(Deserialize)]
struct Namespace {
    properties: Option<Properties>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Loaded {
    metadata_location: String,
    metadata: Value,
}

struct RestCatalog {
    source: Source,
    /// Up to and including the prefix.
    base: String,
}

pub async fn read(
    url: &str,
    token: Option<String>,
    warehouse: Option<String>,
) -> Result<Vec<Registration>> {
    let source = Source::new(url, token)?;
    let config: Config = source.get("/v1/config", &[("warehouse", warehouse.as_deref())]).await?;
    let setting =
        |name| config.overrides.get(name).or(config.defaults.get(name)).and_then(Value::as_str);
    let base = setting("prefix").map_or("/v1".to_owned(), |prefix| format!("/v1/{prefix}"));
    let source = match setting("uri") {
        Some(uri) => source.moved_to(uri),
        None => source,
    };
    let catalog = RestCatalog { source, base };

    let (mut entries, mut to_load) = (Vec::new(), Vec::new());
    for key in catalog.namespaces().await? {
        let path =
            format!("{}/namespaces/{}", catalog.base, escaped(&key.elements().join("\u{1f}")));
        for kind in ["tables", "views"] {
            let listed = catalog.pages(&format!("{path}/{kind}"), None, kind == "views").await?;
            for Identifier { name } in listed.into_iter().flat_map(|page| page.identifiers) {
                to_load.push((key.child(&name)?, format!("{path}/{kind}/{}", escaped(&name))));
            }
        }
        let properties =
            catalog.source.get::<Namespace>(&path, &[]).await?.properties.unwrap_or_default();
        entries.push(Registration { key, source: Registered::Namespace(properties) });
    }

    let bar = progress("Reading tables and views", Some(to_load.len()));
    let loading = stream::iter(to_load)
        .map(|(key, path)| catalog.load(key, path))
        .buffered(8)
        .inspect(|_| bar.inc(1));
    entries.extend(loading.try_collect::<Vec<_>>().await?);
    bar.finish_and_clear();
    Ok(entries)
}

impl RestCatalog {
    async fn namespaces(&self) -> Result<BTreeSet<Key>> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![None]);
        while let Some(parent) = pending.pop() {
            let pages =
                self.pages(&format!("{}/namespaces", self.base), parent.as_deref(), false).await?;
            for elements in pages.into_iter().flat_map(|page| page.namespaces) {
                let joined = elements.join("\u{1f}");
                // A catalog without nesting may ignore `parent` and list the top again.
                pending.extend(found.insert(Key::new(elements)?).then_some(Some(joined)));
            }
        }
        Ok(found)
    }

    async fn pages(
        &self,
        path: &str,
        parent: Option<&str>,
        is_optional: bool,
    ) -> Result<Vec<Page>> {
        let (mut pages, mut token) = (Vec::new(), None);
        loop {
            let query = [("parent", parent), ("pageToken", token.as_deref())];
            let page = if is_optional {
                self.source.get_if_served(path, &query).await?
            } else {
                Some(self.source.get(path, &query).await?)
            };
            token = page
                .as_ref()
                .and_then(|page: &Page| page.next_page_token.clone())
                .filter(|token| !token.is_empty());
            pages.extend(page);
            if token.is_none() {
                return Ok(pages);
            }
        }
    }

    async fn load(&self, key: Key, path: String) -> Result<Registration> {
        let loaded: Loaded = self.source.get(&path, &[]).await?;
        let source = match morag_tables::pointer_to(&loaded.metadata_location, &loaded.metadata) {
            Some(Payload::Table(pointer)) => Some(Registered::Table(pointer)),
            Some(Payload::View(pointer)) => Some(Registered::View(pointer)),
            _ => None,
        };
        Ok(Registration {
            source: source.with_context(|| format!("the metadata of {key} is not Iceberg's"))?,
            key,
        })
    }
}
