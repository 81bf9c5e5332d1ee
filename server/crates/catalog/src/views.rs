//! Iceberg views. Like a table, a view is a pointer to a metadata file.

use std::sync::Arc;

use morag_model::{Change, Content, ContentKind, Key, Revision};
use morag_tables::{ViewChange, ViewDefinition, ViewFile, Writable};

use crate::locations::Prepared;
use crate::policy::WritePermit;
use crate::write::{message_by, retry_lost_races};
use crate::{OpenRepo, Result};

const VIEW: ContentKind = ContentKind::View;

impl OpenRepo {
    pub async fn view(&self, revision: &Revision, key: &Key) -> Result<Arc<ViewFile>> {
        self.read_view(key, &self.entry_at(&self.resolve(revision).await?, VIEW, key).await?).await
    }

    pub async fn create_view(
        &self,
        branch: &Revision,
        key: &Key,
        definition: ViewDefinition,
    ) -> Result<Arc<ViewFile>> {
        let first_file = |location| {
            let file = definition.clone().into_file(location, &self.area())?;
            let meta = message_by(file.engine(), format!("Create view {key}"));
            Ok((file, meta))
        };
        Ok(self.create_entry(branch, VIEW, key, first_file).await?.1)
    }

    pub async fn commit_view(
        &self,
        branch: &Revision,
        key: &Key,
        change: &ViewChange,
    ) -> Result<Arc<ViewFile>> {
        let permit = self.permit_entries(branch, [key])?;
        retry_lost_races(|| async {
            let mut prepared = Prepared::default();
            let outcome = self.try_commit_view(&permit, key, change, &mut prepared).await;
            self.discard_if_unused(&prepared, outcome).await
        })
        .await
    }

    async fn try_commit_view(
        &self,
        permit: &WritePermit,
        key: &Key,
        change: &ViewChange,
        prepared: &mut Prepared,
    ) -> Result<Arc<ViewFile>> {
        let before = self.entry_at(&self.head_for(permit).await?, VIEW, key).await?;
        let base = self.read_view(key, &before).await?;
        let Some(next) = change.apply(&base, &self.area())? else { return Ok(base) };
        let file = self.write_metadata(key, &before.id, Some(&*base), next, prepared).await?;
        let meta = if file.current_version() == base.current_version() {
            message_by(None, format!("Update view {key}"))
        } else {
            message_by(file.engine(), format!("Replace view {key}"))
        };
        let after = Some(Content { id: before.id.clone(), payload: file.payload() });
        let change = Change { key: key.clone(), before: Some(before), after };
        self.commit_changes(permit, vec![change], meta).await.map(|()| file)
    }
}
