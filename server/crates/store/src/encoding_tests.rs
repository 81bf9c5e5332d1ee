//! The expected bytes are format 1. A failure here means that stored history
//! would no longer open.

use super::*;

fn content(payload: Payload) -> Content {
    Content { id: "id".parse().unwrap(), payload }
}

#[test]
fn contents_keep_their_stored_form() {
    let table = TablePointer {
        metadata_location: "m".into(),
        snapshot_id: Some(SnapshotId(-2)),
        schema_id: 1,
        spec_id: 2,
        sort_order_id: 3,
        restored_from: Some("r".into()),
    };
    let view = ViewPointer {
        metadata_location: "m".into(),
        version_id: 1,
        schema_id: 2,
        sql_text: Some("s".into()),
        dialect: None,
    };
    for (payload, stored) in [
        (Payload::Namespace { properties: [("k".into(), "v".into())].into() }, "0001016b0176"),
        (Payload::Table(table), "01016d0103020406010172"),
        (Payload::View(view), "02016d020401017300"),
        (Payload::Other { type_name: "U".into(), json: "{}".into() }, "030155027b7d"),
    ] {
        let bytes = hex::decode(format!("026964{stored}")).unwrap();
        assert_eq!(encode_content(&content(payload.clone())), bytes);
        assert_eq!(decode_content(&bytes).unwrap(), content(payload));
    }
}

#[test]
fn nodes_keep_their_stored_form() {
    let slot = |key: &str, value: &str| Slot {
        key: key.as_bytes().into(),
        value: value.as_bytes().into(),
    };
    let node = Node { level: 0, slots: vec![slot("abc", "1"), slot("abd", "2")] };
    let bytes = hex::decode("016e0002000361626301310201640132").unwrap();

    assert_eq!(encode_node(&node), bytes);
    assert_eq!(decode_node(&bytes[2..]).unwrap(), node);
}

#[test]
fn commits_keep_their_stored_form() {
    let hash = |byte: &str| byte.repeat(32);
    let stored = [
        "0163",
        &hash("0a"),
        "01",
        &hash("0b"),
        "01",
        &hash("0c"),
        "00",
        "05040603",
        &hash("0d"),
        "02",
        "0e",
        "016d",
        "0163",
        "010161",
        "0110",
        "010173",
        "01016b010176",
        "0101",
        &hash("0e"),
        "010203",
    ];
    let bytes = hex::decode(stored.concat()).unwrap();

    let node = decode_commit(CommitId([9; 32]), &bytes[2..]).unwrap();

    let meta = CommitMeta {
        message: "m".into(),
        committer: "c".into(),
        authors: vec!["a".into()],
        author_time: Some(Timestamp::from_micros(8)),
        signed_off_by: vec!["s".into()],
        properties: [("k".into(), vec!["v".into()])].into(),
    };
    let commit = Commit {
        id: CommitId([9; 32]),
        parent: CommitId([10; 32]),
        merged: Some(CommitId([11; 32])),
        time: Timestamp::from_micros(7),
        meta,
        origin: Some(Origin::Revert(CommitId([14; 32]))),
        changes: ChangeCounts { added: 1, modified: 2, removed: 3 },
    };
    let skip = CommitId([13; 32]);
    assert_eq!(node.commit, commit);
    assert_eq!(node.roots, Roots { keys: Some([12; 32]), ids: None });
    assert_eq!(
        node.lineage,
        Lineage { generation: 5, depth: 4, ancestors: 6, step_floor: 3, skip, skip_floor: 2 }
    );
    assert_eq!(encode_commit(&node), bytes);
}

#[test]
fn a_later_format_is_named_as_such() {
    let outcome = decode_object([0; 32], &[FORMAT_VERSION + 1, NODE]);
    assert!(matches!(outcome, Err(StoreError::NewerRelease(_))));
}
