//! Which table each storage folder belongs to, across all repositories.

use morag_model::ContentId;
use quick_cache::sync::Cache;

use crate::db::{Row, Statement, sql};
use crate::{Repo, RepoId, Result};

/// Bindings that exist. One is removed only with a table that never came to be.
pub(crate) type LocationCache = Cache<(RepoId, ContentId, String), ()>;

pub(crate) fn new_cache() -> LocationCache {
    Cache::new(20_000)
}

/// Which other tables' locations a new one may overlap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    None,
    WithinRepository,
    Anywhere,
}

pub struct Binding {
    pub location: String,
    /// `None` for a table of another repository.
    pub table: Option<ContentId>,
}

impl Repo {
    /// The bindings of `path` and of the folders around it, innermost first.
    pub async fn bindings_around(&self, path: &str) -> Result<Vec<Binding>> {
        let select =
            sql("SELECT * FROM locations WHERE location IN ").list(with_outer_folders(path));
        let rows = self.store().db().fetch(select.push(" ORDER BY location DESC")).await?;
        let binding = |row: &Row| {
            let is_own = RepoId(row.get("repository_id")?) == self.id();
            Ok(Binding {
                location: row.get("location")?,
                table: is_own.then(|| row.parse("content_id")).transpose()?,
            })
        };
        rows.iter().map(binding).collect()
    }

    /// The table's locations in which no other table has one.
    pub async fn whole_locations_of(&self, table: &ContentId) -> Result<Vec<String>> {
        let select = sql(
            "SELECT location FROM locations own WHERE repository_id = $1 AND content_id = $2 \
            AND NOT EXISTS (SELECT 1 FROM locations other \
                WHERE other.location >= own.location || '/' AND other.location < own.location || '0' \
                AND NOT (other.repository_id = $1 AND other.content_id = $2)) \
            ORDER BY location",
        );
        let rows = self.store().db().fetch(select.bind(self.id()).bind(table.as_str())).await?;
        rows.iter().map(|row| row.get("location")).collect()
    }

    /// Whether another table's location equals, holds or lies in this one, beyond what `sharing` allows.
    pub async fn is_taken(
        &self,
        location: &str,
        table: &ContentId,
        sharing: Sharing,
    ) -> Result<bool> {
        Ok(!self
            .store()
            .db()
            .fetch(self.select_overlap(location, table, sharing))
            .await?
            .is_empty())
    }

    pub async fn is_bound(&self, location: &str, table: &ContentId) -> Result<bool> {
        let (cache, binding) =
            (&self.store().0.locations, (self.id(), table.clone(), location.to_owned()));
        if cache.get(&binding).is_some() {
            return Ok(true);
        }
        let select = sql(
            "SELECT location FROM locations WHERE location = $1 AND repository_id = $2 AND content_id = $3",
        );
        let is_bound =
            !self.store().db().fetch(self.with_binding(select, location, table)).await?.is_empty();
        if is_bound {
            cache.insert(binding, ());
        }
        Ok(is_bound)
    }

    /// Binds each location that is not taken. Says of each whether it is now bound.
    pub async fn bind_locations(
        &self,
        wanted: &[(String, ContentId)],
        sharing: Sharing,
    ) -> Result<Vec<bool>> {
        let mut transaction = self.store().db().begin().await?;
        transaction.take_turn().await?;
        let mut bound = Vec::new();
        for (location, table) in wanted {
            let is_allowed =
                transaction.run(self.select_overlap(location, table, sharing)).await?.is_empty();
            if is_allowed {
                let insert = sql(
                    "INSERT INTO locations (location, repository_id, content_id) VALUES ($1, $2, $3) \
                    ON CONFLICT DO NOTHING",
                );
                transaction.run(self.with_binding(insert, location, table)).await?;
            }
            bound.push(is_allowed);
        }
        transaction.commit().await?;
        Ok(bound)
    }

    /// For a table whose creation has failed.
    pub async fn unbind_location(&self, location: &str, table: &ContentId) -> Result<()> {
        let delete = sql(
            "DELETE FROM locations WHERE location = $1 AND repository_id = $2 AND content_id = $3",
        );
        self.store().db().write(self.with_binding(delete, location, table)).await.map(drop)
    }

    fn with_binding(&self, statement: Statement, location: &str, table: &ContentId) -> Statement {
        statement.bind(location).bind(self.id()).bind(table.as_str())
    }

    fn select_overlap(&self, location: &str, table: &ContentId, sharing: Sharing) -> Statement {
        let select = sql(
            "SELECT location FROM locations WHERE NOT (repository_id = $2 AND content_id = $3) \
            AND (location = $1 OR (location >= $4 AND location < $5) OR location IN ",
        );
        // '0' is the character after '/'.
        let inner = (format!("{location}/"), format!("{location}0"));
        let select = self
            .with_binding(select, location, table)
            .bind(inner.0.as_str())
            .bind(inner.1.as_str());
        select.list(with_outer_folders(location)).push(match sharing {
            Sharing::None => ") LIMIT 1",
            Sharing::WithinRepository => ") AND repository_id <> $2 LIMIT 1",
            Sharing::Anywhere => ") LIMIT 0",
        })
    }
}

fn with_outer_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}
