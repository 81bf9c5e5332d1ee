use morag_model::{Key, Problem, ProblemCode, RepoName, Timestamp};
use serde_json::{Value, from_value, json};

use crate::*;

fn area() -> TableArea {
    Warehouse::new("file:///lake/", &["/old".into()]).unwrap().area(&RepoName::default())
}

fn orders() -> Key {
    "sales.orders".parse().unwrap()
}

fn schema() -> Value {
    json!({"type": "struct", "fields": [
        {"id": 7, "name": "id", "type": "long", "required": true},
        {"id": 3, "name": "tags", "required": false, "type":
            {"type": "list", "element-id": 9, "element": "string", "element-required": true}},
    ]})
}

fn create(format_version: &str) -> MetadataFile {
    let request = json!({"schema": schema(), "properties": {"format-version": format_version, "gc.enabled": "true"}});
    from_value::<TableDefinition>(request)
        .unwrap()
        .into_metadata(&orders(), &area())
        .unwrap()
        .into_file()
}

fn change(updates: Value) -> TableChange {
    from_value(json!({"requirements": [], "updates": updates})).unwrap()
}

fn apply(base: Option<&MetadataFile>, updates: Value) -> Result<MetadataFile, Problem> {
    Ok(change(updates).apply(base, &orders(), &area())?.unwrap().into_file())
}

fn append(id: i64, sequence: i64, table_ref: &str) -> Value {
    json!([
        {"action": "add-snapshot", "snapshot": {
            "snapshot-id": id, "sequence-number": sequence, "timestamp-ms": Timestamp::now().micros() / 1000,
            "manifest-list": "list.avro", "summary": {"operation": "append", "added-records": "1204"}}},
        {"action": "set-snapshot-ref", "ref-name": table_ref, "snapshot-id": id, "type": "branch"},
    ])
}

fn code(outcome: Result<MetadataFile, Problem>) -> Option<ProblemCode> {
    outcome.err().map(|problem| problem.code)
}

#[test]
fn a_name_cannot_steer_its_location() {
    let key = Key::new(vec!["..".into(), "a/b é".into()]).unwrap();
    let location = area().fresh_location(&key, uuid::Uuid::nil());
    assert_eq!(location, "file:///lake/__/a_b___00000000-0000-0000-0000-000000000000");
}

#[test]
fn a_chosen_location_must_lie_in_the_repositorys_area() {
    for inside in ["file:///lake/a/b", "file:/lake/a/b/", "/lake/a/b"] {
        assert_eq!(area().admit(inside).unwrap(), "file:///lake/a/b");
    }
    for outside in [
        "/lake",
        "/lake2/a",
        "/lake/repo.eu/a",
        "/lake/../other/a",
        "/lake//a",
        "/lake/%2e%2e/a",
        "/lake/a\0",
        "file://host/lake/a",
        "s3://lake/a",
        "a",
        "",
    ] {
        assert!(area().admit(outside).is_err(), "{outside:?}");
        let moved =
            apply(Some(&create("2")), json!([{"action": "set-location", "location": outside}]));
        assert_eq!(code(moved), Some(ProblemCode::Invalid));
    }
}

#[test]
fn each_repository_has_its_own_part_of_the_warehouse() {
    let eu = Warehouse::new("/lake", &["/old".into()]).unwrap().area(&"eu".parse().unwrap());
    for (path, in_default, in_eu) in [
        ("/lake/a", true, false),
        ("/lake/repo.eu/a", false, true),
        ("/lake/repo.eu", false, false),
        ("/lake/repo.eu2/a", false, false),
        ("/old/a", true, true),
        ("/older/a", false, false),
    ] {
        let location = normal_location(path).unwrap();
        assert_eq!((area().allows(&location), eu.allows(&location)), (in_default, in_eu), "{path}");
    }
}

#[test]
fn a_foreign_file_follows_its_pointer_and_loses_nothing() {
    let first = apply(Some(&create("1")), append(1, 0, "main")).unwrap();
    let second = apply(Some(&first), append(2, 0, "main")).unwrap();
    let mut stored: Value = serde_json::from_str(second.json().get()).unwrap();
    stored["properties"] = json!({"gc.enabled": "true", "nessie.commit.id": "abc"});
    stored["refs"] = json!({"audit": {"type": "tag", "snapshot-id": 2}});
    stored["vendor-field"] = json!([1]);

    let seen = MetadataFile::parse(&first.pointer(), stored.to_string()).unwrap();
    assert_eq!(seen.pointer(), first.pointer());
    assert_eq!(seen.summary().properties, first.summary().properties);

    let next = apply(Some(&seen), append(3, 0, "main")).unwrap();
    let next: Value = serde_json::from_str(next.json().get()).unwrap();
    assert_eq!(
        (&next["vendor-field"], &next["refs"]["audit"]),
        (&stored["vendor-field"], &stored["refs"]["audit"])
    );
}

#[test]
fn engines_cannot_turn_their_clean_up_on() {
    let created = create("2");
    let on = json!({"gc.enabled": "true", "write.metadata.delete-after-commit.enabled": "true"});
    let updated =
        apply(Some(&created), json!([{"action": "set-properties", "updates": on}])).unwrap();
    for file in [created, updated] {
        assert_eq!(file.summary().properties.into_values().collect::<Vec<_>>(), ["false", "false"]);
    }
}

#[test]
fn a_staged_create_keeps_the_clients_field_ids() {
    for version in 1..=3 {
        let spec = json!({"fields": [{"source-id": 7, "field-id": 1000, "name": "b", "transform": "bucket[4]"}]});
        let updates = json!([
            {"action": "upgrade-format-version", "format-version": version},
            {"action": "add-schema", "schema": schema()},
            {"action": "add-spec", "spec": spec},
            {"action": "set-default-spec", "spec-id": -1},
            {"action": "set-current-schema", "schema-id": -1},
        ]);

        let file = apply(None, updates).unwrap();

        let summary = file.summary();
        let columns: Vec<_> =
            summary.columns.iter().map(|c| (c.id, &*c.name, &*c.data_type)).collect();
        assert_eq!(
            columns,
            [(7, "id", "long"), (3, "tags", "list"), (9, "tags.element", "string")]
        );
        assert_eq!(
            (summary.format_version, summary.partitioning),
            (version, vec!["bucket[4](id)".into()])
        );
        assert_eq!((file.pointer().schema_id, file.pointer().spec_id), (0, 0));
    }
}

#[test]
fn snapshots_are_written_oldest_first_in_numbered_files() {
    let mut file = create("2");
    for sequence in 1..=12 {
        file = apply(Some(&file), append(100 - sequence, sequence, "main")).unwrap();
    }
    let json: Value = serde_json::from_str(file.json().get()).unwrap();
    let ids = json["snapshots"]
        .as_array()
        .unwrap()
        .iter()
        .map(|snapshot| snapshot["snapshot-id"].as_i64().unwrap());
    assert!(ids.eq((88..100).rev()));
    assert!(file.location().contains("/metadata/00012-"));
}

#[test]
fn a_used_sequence_number_is_a_conflict() {
    let file = apply(Some(&create("2")), append(1, 1, "main")).unwrap();
    assert_eq!(code(apply(Some(&file), append(2, 1, "audit"))), Some(ProblemCode::Conflict));
}

#[test]
fn what_cannot_be_kept_is_refused() {
    let mut ancient = append(1, 1, "main");
    ancient[0]["snapshot"]["timestamp-ms"] = i64::MIN.into();
    let new_uuid = json!([{"action": "assign-uuid", "uuid": uuid::Uuid::nil()}]);
    for (version, updates) in [("1", append(1, 0, "audit")), ("2", ancient), ("2", new_uuid)] {
        assert_eq!(code(apply(Some(&create(version)), updates)), Some(ProblemCode::Invalid));
    }
    assert_eq!(code(apply(Some(&create("1")), append(1, 0, "main"))), None);
}

#[test]
fn a_wrong_clock_cannot_block_the_table() {
    for (minutes, expected) in [(5, ProblemCode::Invalid), (-5, ProblemCode::Conflict)] {
        let mut updates = append(1, 1, "main");
        updates[0]["snapshot"]["timestamp-ms"] =
            (Timestamp::now().micros() / 1000 + minutes * 60_000).into();
        assert_eq!(code(apply(Some(&create("2")), updates)), Some(expected));
    }
}

#[test]
fn values_that_no_engine_could_read_are_refused() {
    let bucket = json!({"fields": [{"source-id": 1, "name": "b", "transform": "bucket[0]"}]});
    for (data_type, default, spec, cause) in [
        ("decimal(99, 2)", Value::Null, Value::Null, "precision"),
        ("date", i32::MAX.into(), Value::Null, "not a date"),
        ("int", Value::Null, bucket, "above zero"),
    ] {
        let field = json!({"id": 1, "name": "c", "type": data_type, "required": false, "write-default": default});
        let request =
            json!({"schema": {"type": "struct", "fields": [field]}, "partition-spec": spec});
        let outcome =
            from_value::<TableDefinition>(request).unwrap().into_metadata(&orders(), &area());
        assert!(outcome.err().unwrap().message.contains(cause), "{cause}");
    }
}

#[test]
fn messages_say_what_happened() {
    let base = create("2");
    let mut wider = serde_json::to_value(&**base.metadata.current_schema()).unwrap();
    wider["fields"]
        .as_array_mut()
        .unwrap()
        .push(json!({"id": 4, "name": "note", "type": "string", "required": false}));
    let add_column = json!([{"action": "add-schema", "schema": wider}, {"action": "set-current-schema", "schema-id": -1}]);
    for (updates, message) in [
        (append(1, 1, "main"), "Append 1,204 rows to sales.orders"),
        (add_column, "Add column note to sales.orders"),
        (
            json!([{"action": "remove-properties", "removals": ["a"]}]),
            "Change the properties of sales.orders",
        ),
    ] {
        let after = apply(Some(&base), updates.clone()).unwrap();
        assert_eq!(describe(&orders(), &change(updates), Some(&base), &after), message);
    }
}

#[tokio::test]
async fn another_server_reads_what_one_wrote() {
    let dir = tempfile::TempDir::new().unwrap();
    let open = || Warehouse::new(dir.path().to_str().unwrap(), &[]).unwrap();
    let definition: TableDefinition = from_value(json!({"schema": schema()})).unwrap();
    let metadata = definition.into_metadata(&orders(), &open().area(&RepoName::default())).unwrap();

    let written = open().write(metadata).await.unwrap();
    assert_eq!(open().read(&written.pointer()).await.unwrap().summary(), written.summary());

    open().discard_all(std::slice::from_ref(&written)).await;
    assert!(
        open()
            .read(&written.pointer())
            .await
            .err()
            .unwrap()
            .message
            .contains("cannot read table metadata")
    );
}
