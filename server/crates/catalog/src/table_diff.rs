//! What differs inside a table or a view between two revisions.

use morag_model::{
    Aspect, ContentKind, DefinitionChange, Depth, Entry, Key, ProblemCode, Revision, TableDiff,
};
use morag_tables::{Compared, MetadataFile, RowComparison, ViewFile, partition_changes};

use crate::errors::OrProblem;
use crate::{OpenRepo, Resolved, Result};

pub struct TableQuestion {
    pub from: Revision,
    pub to: Revision,
    /// Its name on either side.
    pub key: Key,
    pub depth: Depth,
    /// The columns that identify a row. The table's identifier fields if absent.
    pub by: Option<Vec<String>>,
    /// Of rows to show.
    pub limit: usize,
}

impl OpenRepo {
    /// To drop the future is to cancel the diff.
    pub async fn table_diff(&self, question: TableQuestion) -> Result<TableDiff> {
        let TableQuestion { from, to, key, depth, by, limit } = question;
        let (from, to) = (self.resolve(&from).await?, self.resolve(&to).await?);
        let entries = self.counterparts([&from, &to], &key).await?;
        let [from_key, to_key] =
            entries.each_ref().map(|entry| entry.as_ref().map(|entry| entry.key.clone()));
        let kinds: Vec<_> = entries.iter().flatten().map(|entry| entry.content.kind()).collect();
        let kind = match kinds[..] {
            [] => {
                return Err(
                    ProblemCode::NoSuchTable.because(format!("table {key} exists on neither side"))
                );
            }
            [a, b] if a != b => {
                return Err(ProblemCode::Invalid
                    .because(format!("{key} is a {a} on one side and a {b} on the other")));
            }
            [kind, ..] => kind,
        };
        let renamed = from_key.as_ref().zip(to_key.as_ref()).filter(|(old, new)| old != new).map(
            |(old, new)| DefinitionChange {
                aspect: Aspect::Name,
                name: String::new(),
                before: Some(old.to_string()),
                after: Some(new.to_string()),
            },
        );
        let definition = Vec::from_iter(renamed);
        let mut diff = TableDiff {
            key,
            kind,
            from: from.commit,
            to: to.commit,
            from_key,
            to_key,
            definition,
            partitions: None,
            rows: None,
        };

        let (mut views, mut tables) = ([None, None], [None, None]);
        for (side, Entry { key, content }) in
            entries.iter().enumerate().filter_map(|(side, entry)| Some((side, entry.as_ref()?)))
        {
            if kind == ContentKind::View {
                views[side] = Some(self.read_view(key, content).await?);
            } else {
                let file = self.read_metadata(key, content).await?;
                tables[side] = Some((self.table_files(key, &content.id, &file).await?, file));
            }
        }
        if kind == ContentKind::View {
            diff.definition
                .extend(ViewFile::definition_changes(views[0].as_deref(), views[1].as_deref())?);
            return Ok(diff);
        }
        let sides = tables
            .each_ref()
            .map(|side| side.as_ref().map(|(files, table)| Compared { table, files }));
        let [old, new] = sides.map(|side| side.map(|side| side.table));
        diff.definition.extend(MetadataFile::definition_changes(old, new)?);
        if depth >= Depth::Summary {
            diff.partitions = Some(partition_changes(sides).await?);
        }
        if depth >= Depth::Rows {
            let comparison = RowComparison::plan(sides).await?;
            let mut identifier =
                new.or(old).map(MetadataFile::identifier_columns).transpose()?.unwrap_or_default();
            if !identifier
                .iter()
                .all(|name| comparison.columns.iter().any(|column| column.name == *name))
            {
                identifier.clear();
            }
            diff.rows =
                Some(self.engine.diff_rows(comparison, by.unwrap_or(identifier), limit).await?);
        }
        Ok(diff)
    }

    /// What each side has under the key, or else under another name that the caller may see.
    async fn counterparts(&self, sides: [&Resolved; 2], key: &Key) -> Result<[Option<Entry>; 2]> {
        let mut entries = [None, None];
        for (entry, at) in entries.iter_mut().zip(sides) {
            let found = self.content_at(at, key, false).await?;
            *entry = found
                .filter(|content| content.metadata_location().is_some())
                .map(|content| Entry { key: key.clone(), content });
        }
        for (absent, present) in [(0, 1), (1, 0)] {
            if let (None, Some(known)) = (&entries[absent], &entries[present]) {
                let history = self.repo.history();
                let found = history
                    .contents(sides[absent].commit)
                    .await
                    .or_problem()?
                    .find(&known.content.id)
                    .await;
                entries[absent] = found
                    .or_problem()?
                    .filter(|entry| sides[absent].scope.shows(&entry.key, false));
            }
        }
        Ok(entries)
    }
}
