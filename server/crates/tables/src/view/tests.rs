use morag_model::{Problem, RepoName};
use serde_json::{Value, from_value, json};

use crate::{TableArea, ViewChange, ViewDefinition, ViewFile, Writable};

fn area() -> TableArea {
    TableArea::new("file:///lake", &[], &RepoName::default())
}

fn version(dialect: &str, sql: &str) -> Value {
    json!({
        "version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}, "default-namespace": [],
        "representations": [{"type": "sql", "dialect": dialect, "sql": sql}], "vendor": 7,
    })
}

fn create(properties: Value) -> ViewFile {
    let schema = json!({"type": "struct", "fields": [{"id": 1, "name": "n", "type": "int", "required": false}]});
    let request = json!({"schema": schema, "view-version": version("spark", "SELECT 0"), "properties": properties});
    from_value::<ViewDefinition>(request)
        .unwrap()
        .into_file("file:///lake/v".into(), &area())
        .unwrap()
}

fn replace(base: &ViewFile, dialect: &str, sql: &str) -> Result<ViewFile, Problem> {
    let updates = json!([
        {"action": "add-view-version", "view-version": version(dialect, sql)},
        {"action": "set-current-view-version", "view-version-id": -1},
    ]);
    Ok(from_value::<ViewChange>(json!({"updates": updates}))
        .unwrap()
        .apply(base, &area())?
        .unwrap())
}

#[test]
fn old_versions_expire_and_an_equal_one_is_reused() {
    let mut view = create(json!({"version.history.num-entries": "2"}));
    for sql in ["SELECT 1", "SELECT 2", "SELECT 1"] {
        view = replace(&view, "spark", sql).unwrap();
    }
    assert!(view.metadata.versions.iter().map(|version| version.version_id).eq([2, 3]));
    assert!(view.metadata.version_log.iter().map(|entry| entry.version_id).eq([2, 3, 2]));
    assert_eq!(view.pointer.sql_text.as_deref(), Some("SELECT 1"));
    assert!(view.json().get().contains(r#""vendor":7"#));
}

#[test]
fn one_engine_cannot_take_a_view_from_another_unasked() {
    let refusal = replace(&create(json!({})), "trino", "SELECT 1").err().unwrap();
    assert!(refusal.message.contains("would lose its spark SQL"));
    assert!(
        replace(&create(json!({"replace.drop-dialect.allowed": "true"})), "trino", "SELECT 1")
            .is_ok()
    );
}
