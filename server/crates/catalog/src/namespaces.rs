//! Namespaces, as engines use them.

use std::collections::BTreeSet;

use morag_model::{
    Change, Content, ContentId, ContentKind, Key, Payload, ProblemCode, Properties, Revision,
};

use crate::entries::{already_exists, check_reachable, no_such};
use crate::errors::OrProblem;
use crate::resolve::Resolved;
use crate::write::{message, retry_lost_races};
use crate::{OpenRepo, Result};

/// Contents are stored in the key tree, so commits to neighbouring keys rewrite them.
const MAX_CONTENT_BYTES: usize = 256 << 10;

pub struct PropertyOutcome {
    pub removed: Vec<String>,
    /// Asked to be removed, but not there.
    pub missing: Vec<String>,
}

pub(crate) fn new_id() -> Result<ContentId> {
    Ok(uuid::Uuid::new_v4().to_string().parse()?)
}

pub(crate) fn new_content(payload: Payload) -> Result<Content> {
    Ok(Content { id: new_id()?, payload })
}

impl OpenRepo {
    pub async fn namespace(&self, revision: &Revision, key: &Key) -> Result<Properties> {
        let found = self.namespace_at(&self.resolve(revision).await?, key).await?;
        Ok(found.namespace_properties().cloned().unwrap_or_default())
    }

    /// Where its tables go, unless it has a `location` property.
    pub fn usual_location(&self, namespace: &Key) -> String {
        self.area().namespace_location(namespace)
    }

    /// Creates missing parents too.
    pub async fn create_namespace(
        &self,
        branch: &Revision,
        key: &Key,
        properties: &Properties,
    ) -> Result<()> {
        let permit = self.permit_commit(branch)?;
        permit.require(key, true)?;
        check_reachable(key)?;
        let payload = namespace_payload(properties.clone())?;
        retry_lost_races(|| async {
            let head = self.head_for(&permit).await?;
            let mut changes = Vec::new();
            for level in key.ancestors().chain([key.clone()]) {
                let payload = match self.content_at(&head, &level, true).await? {
                    Some(found) if level == *key || !found.is_namespace() => {
                        return Err(already_exists(ContentKind::Namespace, &level, &found));
                    }
                    Some(_) => continue,
                    None if level == *key => payload.clone(),
                    None => Payload::Namespace { properties: Properties::new() },
                };
                changes.push(Change {
                    key: level,
                    before: None,
                    after: Some(new_content(payload)?),
                });
            }
            self.commit_changes(&permit, changes, message(format!("Create namespace {key}"))).await
        })
        .await
    }

    pub async fn update_namespace(
        &self,
        branch: &Revision,
        key: &Key,
        removals: &BTreeSet<String>,
        updates: &Properties,
    ) -> Result<PropertyOutcome> {
        let permit = self.permit_commit(branch)?;
        permit.require(key, true)?;
        retry_lost_races(|| async {
            let before = self.namespace_at(&self.head_for(&permit).await?, key).await?;
            let mut properties = before.namespace_properties().cloned().unwrap_or_default();
            let (removed, missing) =
                removals.iter().cloned().partition(|name| properties.remove(name).is_some());
            properties.extend(updates.clone());
            let after = Content { id: before.id.clone(), payload: namespace_payload(properties)? };
            if after != before {
                let change = Change { key: key.clone(), before: Some(before), after: Some(after) };
                self.commit_changes(
                    &permit,
                    vec![change],
                    message(format!("Change the properties of namespace {key}")),
                )
                .await?;
            }
            Ok(PropertyOutcome { removed, missing })
        })
        .await
    }

    pub async fn drop_namespace(&self, branch: &Revision, key: &Key) -> Result<()> {
        let permit = self.permit_commit(branch)?;
        permit.require(key, true)?;
        retry_lost_races(|| async {
            let head = self.head_for(&permit).await?;
            let before = self.namespace_at(&head, key).await?;
            let history = self.repo.history();
            if history
                .contents(head.commit)
                .await
                .or_problem()?
                .has_keys_under(key)
                .await
                .or_problem()?
            {
                return Err(
                    ProblemCode::NamespaceNotEmpty.because(format!("namespace {key} is not empty"))
                );
            }
            let change = Change { key: key.clone(), before: Some(before), after: None };
            self.commit_changes(&permit, vec![change], message(format!("Drop namespace {key}")))
                .await
        })
        .await
    }

    pub(crate) async fn namespace_at(&self, at: &Resolved, key: &Key) -> Result<Content> {
        let found = self.content_at(at, key, true).await?.filter(Content::is_namespace);
        found.ok_or_else(|| no_such(ContentKind::Namespace, key))
    }

    /// Refuses by the name alone, so a refusal does not tell whether the key exists.
    pub(crate) async fn content_at(
        &self,
        at: &Resolved,
        key: &Key,
        as_namespace: bool,
    ) -> Result<Option<Content>> {
        if !at.scope.shows(key, as_namespace) {
            return Err(self.policy.refuse_read(key));
        }
        let history = self.repo.history();
        let found = history.contents(at.commit).await.or_problem()?.get(key).await.or_problem()?;
        Ok(found.filter(|content| at.scope.shows(key, content.is_namespace())))
    }
}

fn namespace_payload(properties: Properties) -> Result<Payload> {
    let payload = Payload::Namespace { properties };
    check_size(&payload).map(|()| payload)
}

pub(crate) fn check_size(payload: &Payload) -> Result<()> {
    let size = match payload {
        Payload::Namespace { properties } => {
            properties.iter().map(|(name, value)| name.len() + value.len() + 2).sum()
        }
        Payload::Table(table) => table.metadata_location.len(),
        Payload::View(view) => view
            .sql_text
            .iter()
            .chain(&view.dialect)
            .chain([&view.metadata_location])
            .map(String::len)
            .sum(),
        Payload::Other { type_name, json } => type_name.len() + json.len(),
    };
    if size > MAX_CONTENT_BYTES {
        return Err(ProblemCode::Invalid.because(
            "what one key holds, such as a namespace's properties, may take at most 256 KiB",
        ));
    }
    Ok(())
}
