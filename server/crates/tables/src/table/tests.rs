use morag_model::{Key, Problem, ProblemCode, RepoName, Timestamp};
use serde_json::{Value, from_value, json};

use crate::*;

fn area() -> TableArea {
    TableArea::new("file:///lake", &[], &RepoName::default())
}

fn home() -> String {
    "file:///lake/orders".to_owned()
}

fn json_of(file: &MetadataFile) -> Value {
    serde_json::from_str(file.json().get()).unwrap()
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
    from_value::<TableDefinition>(request).unwrap().into_file(home(), &area()).unwrap()
}

fn change(updates: Value) -> TableChange {
    from_value(json!({"requirements": [], "updates": updates})).unwrap()
}

fn apply(base: Option<&MetadataFile>, updates: Value) -> Result<MetadataFile, Problem> {
    match base {
        Some(base) => Ok(change(updates).apply(base, &area())?.unwrap()),
        None => change(updates).create(home(), &area()),
    }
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
fn a_table_cannot_move_out_of_its_area() {
    let moved =
        apply(Some(&create("2")), json!([{"action": "set-location", "location": "/lake/../etc"}]));
    assert_eq!(code(moved), Some(ProblemCode::Invalid));
}

#[test]
fn a_foreign_file_follows_its_pointer_and_loses_nothing() {
    let first = apply(Some(&create("1")), append(1, 0, "main")).unwrap();
    let second = apply(Some(&first), append(2, 0, "main")).unwrap();
    let mut stored: Value = serde_json::from_str(second.json().get()).unwrap();
    stored["properties"] = json!({"gc.enabled": "true", "nessie.commit.id": "abc"});
    stored["refs"] = json!({"audit": {"type": "tag", "snapshot-id": 2}});
    stored["vendor-field"] = json!([1]);

    let seen = MetadataFile::parse(&first.pointer(), &stored.to_string()).unwrap();
    assert_eq!(seen.pointer(), first.pointer());
    assert_eq!(seen.metadata.properties, first.metadata.properties);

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
        assert_eq!(
            super::FORCED_OFF.map(|name| &file.metadata.properties[name]),
            ["false", "false"]
        );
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

        let summary = file.summary().unwrap();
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
fn a_used_sequence_number_is_a_conflict_unless_the_table_is_replaced() {
    let file = apply(Some(&create("2")), append(1, 5, "main")).unwrap();
    let mut stale = append(2, 4, "audit");
    assert_eq!(apply(Some(&file), stale.clone()).unwrap().metadata.last_sequence_number, Some(5));
    stale[0]["snapshot"]["parent-snapshot-id"] = 1.into();
    assert_eq!(code(apply(Some(&file), stale)), Some(ProblemCode::Conflict));
}

#[test]
fn only_unused_schemas_and_specs_can_be_removed() {
    let spec = json!({"fields": [{"source-id": 1, "name": "id", "transform": "identity"}]});
    let evolve =
        json!([{"action": "add-schema", "schema": schema()}, {"action": "add-spec", "spec": spec}]);
    let file = apply(Some(&create("2")), evolve).unwrap();
    for (action, ids) in [("remove-schemas", "schema-ids"), ("remove-partition-specs", "spec-ids")]
    {
        assert_eq!(
            code(apply(Some(&file), json!([{"action": action, ids: [0]}]))),
            Some(ProblemCode::Invalid)
        );
        let table = apply(Some(&file), json!([{"action": action, ids: [1]}])).unwrap().metadata;
        assert_eq!(table.schemas.len() + table.partition_specs.len(), 3);
    }
}

#[test]
fn what_cannot_be_kept_is_refused() {
    let mut ancient = append(1, 1, "main");
    ancient[0]["snapshot"]["timestamp-ms"] = i64::MIN.into();
    let new_uuid = json!([{"action": "assign-uuid", "uuid": uuid::Uuid::nil()}]);
    for (version, updates) in [("2", append(1, -1, "main")), ("2", ancient), ("2", new_uuid)] {
        assert_eq!(code(apply(Some(&create(version)), updates)), Some(ProblemCode::Invalid));
    }
    assert_eq!(code(apply(Some(&create("1")), append(1, 0, "audit"))), None);
}

#[test]
fn a_wrong_clock_cannot_block_the_table() {
    let base = apply(Some(&create("2")), append(1, 1, "main")).unwrap();
    let off_by = |minutes: i64| {
        let mut updates = append(2, 2, "main");
        updates[0]["snapshot"]["timestamp-ms"] = (now_ms() + minutes * 60_000).into();
        apply(Some(&base), updates)
    };
    assert_eq!(code(off_by(5)), Some(ProblemCode::Invalid));
    assert!(off_by(-5).unwrap().metadata.snapshot_log.is_sorted_by_key(|entry| entry.timestamp_ms));
}

#[test]
fn unknown_fields_survive_at_every_depth() {
    let mut first = append(1, 1, "main");
    first[0]["snapshot"]["first-row-id"] = 0.into();
    first[0]["snapshot"]["added-rows"] = 1204.into();
    let first = apply(Some(&create("3")), first).unwrap();
    let mut stored = json_of(&first);
    let places = [
        "",
        "/schemas/0",
        "/schemas/0/fields/0",
        "/schemas/0/fields/1/type",
        "/partition-specs/0",
        "/sort-orders/0",
        "/refs/main",
        "/snapshots/0",
        "/snapshot-log/0",
        "/metadata-log/0",
    ];
    for place in places {
        stored.pointer_mut(place).unwrap()["vendor"] = json!({"exact": [0.1, i64::MAX, null]});
    }

    let seen = MetadataFile::parse(&first.pointer(), &stored.to_string()).unwrap();
    let next = json_of(
        &apply(Some(&seen), json!([{"action": "set-properties", "updates": {"a": "b"}}])).unwrap(),
    );

    for place in places {
        assert_eq!(next.pointer(place).unwrap()["vendor"], stored["vendor"], "{place}");
    }
    assert_eq!(next["next-row-id"], 1204);
}

#[test]
fn a_writers_private_folder_is_shown_and_never_stored() {
    let base = create("2");
    let private = location::private_folder(&home(), "1");
    let shown = base
        .presented(Presentation { private_folder: Some(&private), ..Presentation::default() })
        .unwrap();
    let shown: Value = serde_json::from_str(shown.get()).unwrap();
    assert_eq!(shown["properties"]["write.data.path"], "file:///lake/orders/_morag/w-1/data");

    let echoed =
        apply(Some(&base), json!([{"action": "set-properties", "updates": shown["properties"]}]))
            .unwrap();
    assert_eq!(echoed.metadata.properties, base.metadata.properties);

    let mut written = append(1, 1, "main");
    for (list, expected) in
        [("w-1/metadata/list.avro", Some(private)), ("metadata/list.avro", None)]
    {
        written[0]["snapshot"]["manifest-list"] = format!("{}/_morag/{list}", home()).into();
        assert_eq!(change(written.clone()).private_folder(&base), expected);
    }
}

#[test]
fn expiry_leaves_no_gap_for_time_travel_to_fall_into() {
    let mut file = create("2");
    for id in 1..=3 {
        file = apply(Some(&file), append(id, id, "main")).unwrap();
    }
    let expired =
        apply(Some(&file), json!([{"action": "remove-snapshots", "snapshot-ids": [2]}])).unwrap();
    assert!(expired.metadata.snapshot_log.iter().map(|entry| entry.snapshot_id).eq([3]));
}

#[test]
fn values_that_no_engine_could_read_are_refused() {
    let bucket = json!({"fields": [{"source-id": 1, "name": "b", "transform": "bucket[0]"}]});
    for (data_type, default, spec, cause) in [
        ("decimal(99, 2)", Value::Null, Value::Null, "precision"),
        ("date", i32::MAX.into(), Value::Null, "not a date"),
        ("timestamp", "now".into(), Value::Null, "not a timestamp"),
        ("uuid", "x".into(), Value::Null, "not a uuid"),
        ("int", Value::Null, bucket, "above zero"),
    ] {
        let field = json!({"id": 1, "name": "c", "type": data_type, "required": false, "write-default": default});
        let request =
            json!({"schema": {"type": "struct", "fields": [field]}, "partition-spec": spec});
        let outcome = from_value::<TableDefinition>(request).unwrap().into_file(home(), &area());
        assert!(outcome.err().unwrap().message.contains(cause), "{cause}");
    }
}

#[test]
fn what_engines_parse_without_using_it_is_checked_too() {
    let mut optional_key = schema();
    optional_key["identifier-field-ids"] = json!([9]);
    let statistics = json!({"snapshot-id": 1, "statistics-path": "s", "file-size-in-bytes": 1, "file-footer-size-in-bytes": 1, "blob-metadata": [{}]});
    for update in [
        json!({"action": "add-schema", "schema": optional_key}),
        json!({"action": "add-spec", "spec": {"fields": [{"name": "b", "source-id": 1, "transform": "bucket[x]"}]}}),
        json!({"action": "add-spec", "spec": {"fields": [{"name": "v", "transform": "void"}]}}),
        json!({"action": "set-statistics", "statistics": statistics}),
    ] {
        assert_eq!(
            code(apply(Some(&create("2")), json!([update]))),
            Some(ProblemCode::Invalid),
            "{update}"
        );
    }
    for (data_type, default) in
        [("timestamptz", "2026-03-01T14:05:09.5+00:00"), ("time", "14:05"), ("binary", "0aFF")]
    {
        let field = json!({"id": 1, "name": "c", "type": data_type, "required": true, "write-default": default});
        let schema = json!({"fields": [field], "identifier-field-ids": [1]});
        assert_eq!(
            code(apply(Some(&create("3")), json!([{"action": "add-schema", "schema": schema}]))),
            None
        );
    }
}

#[test]
fn messages_say_what_happened() {
    let base = create("2");
    let mut wider = json!(base.metadata.schema().unwrap());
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
    let open = || Warehouse::new(dir.path().to_str().unwrap(), &[], S3Settings::default()).unwrap();
    let definition: TableDefinition = from_value(json!({"schema": schema()})).unwrap();
    let area = open().area(&RepoName::default(), &[]);
    let file = definition.into_file(area.fresh_locations(&orders(), None).remove(0), &area);
    let file = std::sync::Arc::new(file.unwrap());

    open().write(file.clone()).await.unwrap();
    assert_eq!(json_of(&open().read(&file.pointer()).await.unwrap()), json_of(&file));

    open().discard(file.location()).await;
    assert!(open().read(&file.pointer()).await.err().unwrap().message.contains("no such file"));
}
