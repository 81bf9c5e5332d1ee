//! CEL filters on listings, within bounds that keep one from holding up the server.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use cel::common::ast::{EntryExpr, Expr};
use cel::parser::Parser;
use cel::{Context, Env, ExecutionError, IdedExpr, Value};
use morag_model::{Commit, Content, Key, Timestamp};

use super::Result;
use super::error::bad_request;
use super::wire::{content_type, legacy_key_path};

const MAX_BYTES: usize = 8192;
const MAX_DEPTH: u16 = 32;
const MAX_MACROS: usize = 6;
const MAX_NESTED_MACROS: usize = 2;
const TIME_BUDGET: Duration = Duration::from_secs(20);

const KEY_FIELDS: &str = "key encodedKey keyElements name namespace namespaceElements";
/// The fields of each variable. Checking them catches a typo that would match nothing.
const FIELDS: [(&str, &[&str]); 5] = [
    ("key", &[KEY_FIELDS]),
    ("entry", &[KEY_FIELDS, "contentType"]),
    ("ref", &["name hash type metadata"]),
    (
        "refMeta",
        &["numCommitsAhead numCommitsBehind numTotalCommits commonAncestorHash commitMetaOfHEAD"],
    ),
    (
        "commit",
        &[
            "hash committer message commitTime authorTime author authors signedOffBy allSignedOffBy \
        properties allProperties parentCommitHashes",
        ],
    ),
];

pub type Record = HashMap<&'static str, Value>;

pub struct Filter {
    expression: Option<IdedExpr>,
    spent: Duration,
}

impl Filter {
    pub async fn new(source: Option<&str>) -> Result<Self> {
        let Some(source) = source.map(str::to_owned) else {
            return Ok(Self { expression: None, spent: Duration::ZERO });
        };
        if source.len() > MAX_BYTES {
            return Err(bad_request("the filter is longer than 8 KiB"));
        }
        // A long chain of operators recurses in the parser before its depth can be checked.
        let parser = std::thread::Builder::new().stack_size(256 << 20);
        let parsed = tokio::task::spawn_blocking(|| {
            parser.spawn(move || compile(&source)).ok()?.join().ok()
        })
        .await;
        let expression =
            parsed.ok().flatten().unwrap_or_else(|| Err("it cannot be parsed".to_owned()));
        let expression =
            expression.map_err(|cause| bad_request(format!("the filter is not valid: {cause}")))?;
        Ok(Self { expression: Some(expression), spent: Duration::ZERO })
    }

    pub fn accepts(&mut self, variables: impl FnOnce() -> Record) -> Result<bool> {
        static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));
        let Some(expression) = &self.expression else { return Ok(true) };
        let started = Instant::now();
        let mut context = Context::with_env(STANDARD.clone());
        for (name, value) in variables() {
            context.add_variable_from_value(name, value);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| context.resolve(expression)));
        self.spent += started.elapsed();
        match outcome {
            _ if self.spent > TIME_BUDGET => {
                Err(bad_request("the filter has taken more than 20 seconds"))
            }
            Ok(Ok(Value::Bool(accepted))) => Ok(accepted),
            // Such as a property that this commit lacks.
            Ok(Err(ExecutionError::NoSuchKey(_))) => Ok(false),
            Ok(Err(error)) => Err(bad_request(format!("the filter failed: {error}"))),
            Ok(Ok(_)) | Err(_) => Err(bad_request("the filter must give true or false")),
        }
    }
}

fn compile(source: &str) -> std::result::Result<IdedExpr, String> {
    let parsed = Parser::new().max_recursion_depth(MAX_DEPTH).parse(source);
    let expression = parsed.map_err(|errors| {
        errors
            .errors
            .first()
            .map(|error| error.msg.chars().take(200).collect::<String>())
            .unwrap_or_default()
    })?;
    let (mut pending, mut macros) = (vec![(&expression, 0, 0)], 0);
    while let Some((node, depth, mut nested)) = pending.pop() {
        let children: Vec<&IdedExpr> = match &node.expr {
            Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
            Expr::List(list) => list.elements.iter().collect(),
            Expr::Map(map) => (map.entries.iter())
                .flat_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                    EntryExpr::StructField(field) => vec![&field.value],
                })
                .collect(),
            Expr::Select(select) => {
                check_field(&select.operand.expr, &select.field)?;
                vec![&select.operand]
            }
            Expr::Comprehension(walk) => {
                pending.push((&walk.iter_range, depth + 1, nested));
                (macros, nested) = (macros + 1, nested + 1);
                vec![&walk.accu_init, &walk.loop_cond, &walk.loop_step, &walk.result]
            }
            Expr::Struct(_) => return Err("it may not build messages".to_owned()),
            Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
        };
        if depth > MAX_DEPTH || macros > MAX_MACROS || nested > MAX_NESTED_MACROS {
            return Err("it may be 32 levels deep and use 6 macros such as exists(), at most 2 of them nested".to_owned());
        }
        pending.extend(children.into_iter().map(|child| (child, depth + 1, nested)));
    }
    Ok(expression)
}

fn check_field(operand: &Expr, field: &str) -> std::result::Result<(), String> {
    let known = FIELDS
        .iter()
        .find(|(variable, _)| matches!(operand, Expr::Ident(name) if name == variable));
    match known {
        Some((variable, fields))
            if !fields.iter().flat_map(|names| names.split(' ')).any(|name| name == field) =>
        {
            Err(format!("{variable} has no field {field}"))
        }
        _ => Ok(()),
    }
}

fn strings(texts: &[String]) -> Value {
    texts.to_vec().into()
}

fn time(time: Timestamp) -> Value {
    chrono::DateTime::from_timestamp_micros(time.micros())
        .map_or(Value::Null, |time| Value::Timestamp(time.fixed_offset()))
}

pub fn key_record(key: &Key) -> Record {
    let namespace = &key.elements()[..key.elements().len() - 1];
    Record::from([
        ("key", key.elements().join(".").into()),
        ("encodedKey", legacy_key_path(key.elements()).into()),
        ("keyElements", strings(key.elements())),
        ("name", key.name().into()),
        ("namespace", legacy_key_path(namespace).into()),
        ("namespaceElements", strings(namespace)),
    ])
}

pub fn operation_value(key: &Key, content: Option<&Content>) -> Value {
    let mut record = key_record(key);
    record.insert("type", if content.is_some() { "PUT" } else { "DELETE" }.into());
    let described = |content: &Content| {
        Record::from([("id", content.id.as_str().into()), ("type", content_type(content).into())])
    };
    record.extend(content.map(|content| ("content", described(content).into())));
    record.into()
}

/// With no commit, no field exists, so no comparison matches.
pub fn commit_value(commit: Option<&Commit>) -> Value {
    let Some(commit) = commit else { return Record::new().into() };
    let meta = &commit.meta;
    let first = |texts: &[String]| texts.first().cloned().unwrap_or_default().into();
    let properties = |value: &dyn Fn(&[String]) -> Value| -> Value {
        meta.properties
            .iter()
            .map(|(name, values)| (name.clone(), value(values)))
            .collect::<HashMap<_, _>>()
            .into()
    };
    let parents: Vec<_> =
        std::iter::once(commit.parent).chain(commit.merged).map(|id| id.to_string()).collect();
    Record::from([
        ("hash", commit.id.to_string().into()),
        ("committer", meta.committer.as_str().into()),
        ("message", meta.message.as_str().into()),
        ("commitTime", time(commit.original_time())),
        ("authorTime", time(commit.author_time())),
        ("author", first(commit.authors())),
        ("authors", strings(commit.authors())),
        ("signedOffBy", first(&meta.signed_off_by)),
        ("allSignedOffBy", strings(&meta.signed_off_by)),
        ("properties", properties(&first)),
        ("allProperties", properties(&strings)),
        ("parentCommitHashes", strings(&parents)),
    ])
    .into()
}
