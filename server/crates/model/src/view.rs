//! What people want to know about an Iceberg view.

use crate::{Column, Properties, Timestamp};

api_types! {
    pub struct ViewSummary {
        pub uuid: String,
        pub location: String,
        pub metadata_location: String,
        pub columns: Vec<Column>,
        pub properties: Properties,
        pub current_version_id: i32,
        /// Newest first.
        pub versions: Vec<ViewVersionSummary>,
    }

    pub struct ViewVersionSummary {
        pub id: i32,
        pub time: Timestamp,
        pub engine: Option<String>,
        /// For the names in its SQL.
        pub default_namespace: String,
        /// By dialect.
        pub sql: std::collections::BTreeMap<String, String>,
    }
}
