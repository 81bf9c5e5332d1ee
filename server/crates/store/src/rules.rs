//! A repository's allow and deny rules.

use morag_model::{CreateRules, Grant, Rule, Subject, Timestamp};

use crate::db::{Row, sql};
use crate::{Administration, Repo, Result, StoreError};

impl Repo {
    /// Oldest first.
    pub async fn rules(&self) -> Result<Vec<Rule>> {
        let select =
            sql("SELECT * FROM rules WHERE repository_id = $1 ORDER BY id").bind(self.id());
        self.store().db().fetch(select).await?.iter().map(rule_from).collect()
    }
}

impl Administration {
    /// Returns the rule for each grant, whether or not it is new.
    pub async fn create_rules(&mut self, repo: &Repo, request: &CreateRules) -> Result<Vec<Rule>> {
        match &request.subject {
            Subject::Everyone => {}
            Subject::Group(name) => self.require_group(name).await?,
            Subject::Account(name) => drop(self.account(name).await?),
            Subject::Token(name) => drop(self.token(repo, name).await?),
        }
        let mut rules = Vec::new();
        for Grant { role, refs, keys } in &request.grants {
            let upsert = sql(
                "INSERT INTO rules (repository_id, subject, effect, role, ref_pattern, key_pattern, created_by, created_at) \
                VALUES ($1, $2, $3, $4, $5, $6, $7, $8) \
                ON CONFLICT (repository_id, subject, effect, role, ref_pattern, key_pattern) DO UPDATE SET role = $4 RETURNING *",
            );
            let texts = [
                &request.subject.to_string(),
                request.effect.as_str(),
                role.as_str(),
                refs.as_str(),
                keys.as_str(),
                &self.actor,
            ];
            let upsert = texts
                .into_iter()
                .fold(upsert.bind(repo.id()), |upsert, text| upsert.bind(text))
                .bind(Timestamp::now());
            rules.extend(self.transaction.run(upsert).await?.first().map(rule_from).transpose()?);
        }
        self.outdate_access(Some(repo)).await.map(|()| rules)
    }

    pub async fn delete_rule(&mut self, repo: &Repo, id: i64) -> Result<Rule> {
        let delete = sql("DELETE FROM rules WHERE repository_id = $1 AND id = $2 RETURNING *");
        let rows = self.transaction.run(delete.bind(repo.id()).bind(id)).await?;
        self.outdate_access(Some(repo)).await?;
        rule_from(rows.first().ok_or_else(|| StoreError::NoSuchRule(format!("rule {id}")))?)
    }

    /// So that a later account or group of the same name inherits nothing.
    pub(crate) async fn delete_rules_of(&mut self, subject: Subject) -> Result<()> {
        self.transaction
            .run(sql("DELETE FROM rules WHERE subject = $1").bind(subject.to_string().as_str()))
            .await?;
        self.outdate_access(None).await
    }
}

pub(crate) fn grant_from(row: &Row) -> Result<Grant> {
    Ok(Grant {
        role: row.parse("role")?,
        refs: row.parse("ref_pattern")?,
        keys: row.parse("key_pattern")?,
    })
}

fn rule_from(row: &Row) -> Result<Rule> {
    Ok(Rule {
        id: row.get("id")?,
        subject: row.parse("subject")?,
        effect: row.parse("effect")?,
        grant: grant_from(row)?,
        created_by: row.get("created_by")?,
        created_at: row.time("created_at")?,
    })
}
