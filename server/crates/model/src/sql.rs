//! SQL statements and their results.

use serde_json::Value;

use crate::{Key, Revision};

/// The most rows that one result may hold.
pub const MAX_RESULT_ROWS: usize = 100_000;

api_types! {
    #[serde(deny_unknown_fields)]
    pub struct Sql {
        /// One statement: a query, or one about branches.
        pub query: String,
        /// For tables that name no ref. The default branch if absent.
        #[serde(rename = "ref")]
        pub revision: Option<Revision>,
        /// For tables that name no namespace.
        pub namespace: Option<Key>,
        /// 1,000 rows if absent, and 100,000 at most.
        pub limit: Option<usize>,
    }

    #[derive(Default)]
    pub struct SqlResult {
        pub columns: Vec<ResultColumn>,
        pub rows: Vec<Vec<Value>>,
        /// Whether a limit has cut the rows short.
        pub has_more: bool,
    }

    pub struct ResultColumn {
        pub name: String,
        /// Iceberg's name for it, where there is one.
        pub data_type: String,
    }
}

/// A cell as people read it. A null is `None`.
pub fn cell_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}
