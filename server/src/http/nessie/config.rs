//! The server's description, and the repository's stored configuration.

use morag_model::{CommitId, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::bad_request;
use super::wire::Version;
use super::{Nessie, Result};

/// Nessie's only type of configuration.
const GARBAGE_COLLECTOR: &str = "GARBAGE_COLLECTOR";
const SETTING: &str = "nessie.garbage-collector";

#[derive(Deserialize)]
struct Update {
    config: Config,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(rename = "type")]
    type_name: String,
    default_cutoff_policy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_ref_cutoff_policies: Option<Vec<RefPolicy>>,
    new_files_grace_period: Option<String>,
    expected_file_count_per_content: Option<i32>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct RefPolicy {
    reference_name_pattern: String,
    policy: String,
}

impl Nessie {
    pub fn config(&self) -> Value {
        let repository = self.repo.info();
        match self.version {
            Version::V1 => {
                json!({"defaultBranch": repository.default_branch, "maxSupportedApiVersion": 2})
            }
            Version::V2 => json!({
                "defaultBranch": repository.default_branch,
                "minSupportedApiVersion": 1,
                "maxSupportedApiVersion": 2,
                "actualApiVersion": 2,
                "specVersion": "2.2.0",
                "noAncestorHash": CommitId::EMPTY,
                "repositoryCreationTimestamp": repository.created_at,
                // Imported commits may be older than the repository.
                "oldestPossibleCommitTimestamp": Timestamp::default(),
            }),
        }
    }

    pub async fn repository_config(&self) -> Result<Value> {
        let is_wanted = self.call.all("type").any(|name| name == GARBAGE_COLLECTOR);
        let stored = if is_wanted { self.repo.setting(SETTING).await? } else { None };
        Ok(json!({"configs": Vec::from_iter(parsed(stored))}))
    }

    pub async fn update_repository_config(&self) -> Result<Value> {
        let config = self.call.json::<Update>("config")?.config;
        if config.type_name != GARBAGE_COLLECTOR {
            let cause = format!(
                "Repository config type bundle for '{}' is not available on the Nessie server side",
                config.type_name
            );
            return Err(bad_request(cause));
        }
        // Nessie's client would refuse to read such values back.
        let is_cutoff = |text: &&String| {
            text.eq_ignore_ascii_case("NONE")
                || text.parse::<u32>().is_ok_and(|count| count > 0)
                || is_duration(text)
                || text.parse::<Timestamp>().is_ok()
        };
        let bad = config.default_cutoff_policy.iter().find(|text| !is_cutoff(text));
        if let Some(text) =
            bad.or(config.new_files_grace_period.as_ref().filter(|text| !is_duration(text)))
        {
            return Err(bad_request(format!(
                "{text:?} is not a duration like P30D; a cutoff may also be NONE, a count or a time"
            )));
        }
        Ok(
            json!({"previous": parsed(self.repo.replace_setting(SETTING, &json!(config).to_string()).await?)}),
        )
    }
}

fn parsed(stored: Option<String>) -> Option<Value> {
    serde_json::from_str(&stored?).ok()
}

/// ISO 8601, from days down, as Java's `Duration` has it.
fn is_duration(text: &str) -> bool {
    let has_only = |part: &str, units: &str| {
        let rest = units.chars().fold(part, |rest, unit| match rest.split_once(unit) {
            Some((number, rest))
                if number.parse::<u32>().is_ok()
                    || unit == 'S' && number.parse::<f32>().is_ok() =>
            {
                rest
            }
            _ => rest,
        });
        rest.is_empty()
    };
    let text = text.to_ascii_uppercase();
    let Some(parts) =
        text.strip_prefix('P').filter(|parts| !parts.is_empty() && !parts.ends_with('T'))
    else {
        return false;
    };
    let (days, time) = parts.split_once('T').unwrap_or((parts, ""));
    has_only(days, "D") && has_only(time, "HMS")
}
