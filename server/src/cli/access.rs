//! `morag rule`, `morag explain`, `morag protect` and `morag unprotect`.

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use morag_model::{
    Action, CreateRules, Decision, Grant, Key, MAX_PAGE, Matrix, Pattern, Protect, Protection,
    RefName, RefPattern, Rule, RuleEffect, RulePage, Standing, Subject,
};
use serde_json::json;

use super::output::{Output, columns};
use crate::client::Client;
use crate::http::morag::access::{ExplainParams, ListRulesParams, MatrixParams, UnprotectParams};

#[derive(Subcommand)]
pub enum RuleCommand {
    /// Give roles
    Allow(NewRules),
    /// Take away a role and those above it, whatever allows them
    Deny(NewRules),
    /// List the rules
    List {
        /// Only for subjects that match, such as 'group:*'
        #[arg(value_name = "PATTERN")]
        subjects: Option<Pattern>,
    },
    /// Delete a rule
    Delete { id: i64 },
    /// Show who holds which role on which branch
    Matrix {
        #[arg(long, value_name = "PATTERN")]
        branches: Option<Pattern>,
        #[arg(long, value_name = "PATTERN")]
        subjects: Option<Pattern>,
    },
}

#[derive(Args)]
pub struct NewRules {
    /// A user or a service account, group:NAME, token:NAME or everyone
    subject: Subject,
    /// Such as writer:etl/* or reader:main:sales.*
    #[arg(value_name = "ROLE:REFS[:KEYS]", required = true)]
    grants: Vec<Grant>,
}

#[derive(Args)]
pub struct ExplainArgs {
    #[arg(value_parser = PossibleValuesParser::new(Action::ALL.iter().map(|action| action.as_str())).try_map(|word| word.parse::<Action>()))]
    action: Action,
    /// [default: the default branch]
    #[arg(value_name = "REF")]
    reference: Option<RefName>,
    /// A table or a view
    key: Option<Key>,
    /// A user or a service account, group:NAME or token:NAME [default: you]
    #[arg(long = "as", value_name = "SUBJECT")]
    subject: Option<Subject>,
}

#[derive(Args)]
pub struct ProtectArgs {
    /// A branch, or a pattern such as 'release/*'; without one, list what is protected
    branch: Option<RefPattern>,
}

#[derive(Args)]
pub struct UnprotectArgs {
    /// Exactly as it was protected
    branch: RefPattern,
}

impl RuleCommand {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let create = async |effect, NewRules { subject, grants }| {
            client.post("/rules", &CreateRules { subject, effect, grants }).await
        };
        let rules: Vec<Rule> = match self {
            Self::Allow(new) => create(RuleEffect::Allow, new).await?,
            Self::Deny(new) => create(RuleEffect::Deny, new).await?,
            Self::List { subjects } => list(subjects, client).await?,
            Self::Delete { id } => {
                let rule: Rule = client.delete(&format!("/rules/{id}"), &()).await?.json().await?;
                return out.show(&rule, |rule| vec![format!("Deleted {rule}")]);
            }
            Self::Matrix { branches, subjects } => {
                return out.show(
                    &client.get("/matrix", &MatrixParams { branches, subjects }).await?,
                    matrix_lines,
                );
            }
        };
        let row = |rule: &Rule| {
            [
                rule.id.to_string(),
                rule.effect.to_string(),
                rule.subject.to_string(),
                rule.grant.to_string(),
            ]
        };
        out.show(&rules, |rules| columns(rules.iter().map(row)))
    }
}

impl ExplainArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let Self { action, reference, key, subject } = self;
        let decision: Decision =
            client.get("/explain", &ExplainParams { subject, action, reference, key }).await?;
        out.show(&decision, |decision| {
            vec![format!(
                "{}: {}",
                if decision.is_allowed { "Allowed" } else { "Denied" },
                decision.reason
            )]
        })?;
        ensure!(decision.is_allowed, "{} may not do that", decision.subject);
        Ok(())
    }
}

impl ProtectArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        let Some(branches) = self.branch else {
            let row = |found: &Protection| {
                [
                    found.branches.to_string(),
                    format!("by {}", found.created_by),
                    found.created_at.readable(),
                ]
            };
            return out.show(&client.get::<Vec<Protection>>("/protections", &()).await?, |all| {
                columns(all.iter().map(row))
            });
        };
        let protection: Protection = client.post("/protections", &Protect { branches }).await?;
        out.show(&protection, |protection| vec![format!("Protected {}", protection.branches)])
    }
}

impl UnprotectArgs {
    pub async fn run(self, client: &Client, out: Output) -> Result<()> {
        client.delete("/protections", &UnprotectParams { branches: self.branch.clone() }).await?;
        out.show(&json!({ "unprotected": self.branch }), |_| {
            vec![format!("Removed the protection of {}", self.branch)]
        })
    }
}

async fn list(subjects: Option<Pattern>, client: &Client) -> Result<Vec<Rule>> {
    let (mut params, mut rules) =
        (ListRulesParams { subjects, after: None, limit: Some(MAX_PAGE) }, Vec::new());
    loop {
        let page: RulePage = client.get("/rules", &params).await?;
        rules.extend(page.rules);
        params.after = page.next;
        if params.after.is_none() {
            return Ok(rules);
        }
    }
}

fn matrix_lines(matrix: &Matrix) -> Vec<String> {
    let headings = matrix.branches.iter().map(|branch| {
        format!("{}{}", branch.name, if branch.is_protected { " (protected)" } else { "" })
    });
    let cell = |cell: &Option<Standing>| {
        cell.map_or("-".to_owned(), |held| {
            format!("{}{}", held.role, if held.is_partial { " (some tables)" } else { "" })
        })
    };
    let rows = matrix.rows.iter().map(|row| {
        [row.subject.to_string()].into_iter().chain(row.cells.iter().map(cell)).collect::<Vec<_>>()
    });
    let mut lines =
        columns([[String::new()].into_iter().chain(headings).collect()].into_iter().chain(rows));
    lines.extend(
        (matrix.has_more_branches || matrix.has_more_rows)
            .then(|| "There is more; narrow it with --branches or --subjects.".to_owned()),
    );
    lines
}
