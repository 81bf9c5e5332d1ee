//! What a statement may say. DataFusion 54 accepts some forms for which it returns wrong rows.

use std::ops::ControlFlow;

use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    self, BinaryOperator, Expr, JoinConstraint, JoinOperator, SetExpr, SetOperator, SetQuantifier,
    TableFactor, TableWithJoins, Value, Visit, Visitor,
};

use super::{Result, failure};
use crate::invalid;

pub const ONLY_QUERIES: &str = "SQL here only reads: it takes queries, EXPLAIN, DESCRIBE, SHOW TABLES and the statements about branches";
const REF_IN_QUOTES: &str =
    "put a table's name and its ref in one pair of quotes, as in \"orders@dev\"";

type Verdict = ControlFlow<&'static str>;

#[derive(Default)]
struct Checker {
    /// The `IN (subquery)`s that have not been found in a place where nulls come out right.
    doubtful: isize,
}

pub fn check(statement: &Statement) -> Result<()> {
    let mut checker = Checker::default();
    let cause = match statement {
        Statement::Explain(explain) => return check(&explain.statement),
        Statement::Statement(inner)
            if matches!(
                **inner,
                ast::Statement::Query(_) | ast::Statement::ExplainTable { .. }
            ) =>
        {
            match inner.visit(&mut checker) {
                ControlFlow::Break(cause) => cause,
                _ if checker.doubtful > 0 => {
                    "IN or NOT IN with a subquery is not supported in that place; use EXISTS or NOT EXISTS"
                }
                _ => return Ok(()),
            }
        }
        _ => ONLY_QUERIES,
    };
    Err(failure(invalid(cause)))
}

fn refuse_if(is_wrong: bool, cause: &'static str) -> Verdict {
    if is_wrong { ControlFlow::Break(cause) } else { ControlFlow::Continue(()) }
}

fn check_joins(table: &TableWithJoins) -> Verdict {
    let loses_keys = table.joins.iter().any(|join| match &join.join_operator {
        JoinOperator::FullOuter(how) | JoinOperator::Right(how) | JoinOperator::RightOuter(how) => {
            matches!(how, JoinConstraint::Using(_) | JoinConstraint::Natural)
        }
        _ => false,
    });
    refuse_if(
        loses_keys,
        "a FULL or RIGHT JOIN is not supported with USING or NATURAL; use ON, and coalesce the keys",
    )
}

impl Checker {
    fn clear_filter(&mut self, filter: &Expr) {
        let mut parts = vec![(filter, true)];
        while let Some((part, is_conjunct)) = parts.pop() {
            match part {
                Expr::Nested(inner) => parts.push((inner, is_conjunct)),
                Expr::BinaryOp {
                    left,
                    op: op @ (BinaryOperator::And | BinaryOperator::Or),
                    right,
                } => {
                    parts.extend(
                        [left, right]
                            .map(|side| (&**side, is_conjunct && *op == BinaryOperator::And)),
                    );
                }
                Expr::InSubquery { expr, negated, .. } => {
                    let is_column =
                        matches!(**expr, Expr::Identifier(_) | Expr::CompoundIdentifier(_));
                    self.doubtful -= isize::from(!negated || is_conjunct && is_column);
                }
                _ => {}
            }
        }
    }
}

impl Visitor for Checker {
    type Break = &'static str;

    fn pre_visit_query(&mut self, query: &ast::Query) -> Verdict {
        let mut parts = vec![&*query.body];
        while let Some(part) = parts.pop() {
            match part {
                SetExpr::SetOperation { op, set_quantifier, left, right } => {
                    let counts_duplicates = *op != SetOperator::Union
                        && matches!(set_quantifier, SetQuantifier::All | SetQuantifier::AllByName);
                    refuse_if(
                        counts_duplicates,
                        "EXCEPT ALL and INTERSECT ALL are not supported; group and count, or use morag diff --rows",
                    )?;
                    parts.extend([&**left, &**right]);
                }
                SetExpr::Select(select) => {
                    refuse_if(select.prewhere.is_some(), "PREWHERE is not supported")?;
                    select.from.iter().try_for_each(check_joins)?;
                    select
                        .selection
                        .iter()
                        .chain(&select.having)
                        .for_each(|filter| self.clear_filter(filter));
                }
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> Verdict {
        match factor {
            TableFactor::NestedJoin { table_with_joins, .. } => check_joins(table_with_joins),
            TableFactor::Table { name, alias, version, partitions, sample, .. } => {
                let words = name
                    .0
                    .iter()
                    .filter_map(|part| part.as_ident())
                    .chain(alias.iter().map(|alias| &alias.name));
                let mut unquoted = words.filter(|word| word.quote_style.is_none());
                refuse_if(
                    version.is_some() || unquoted.any(|word| word.value.contains(['@', '#'])),
                    REF_IN_QUOTES,
                )?;
                refuse_if(
                    sample.is_some() || !partitions.is_empty(),
                    "TABLESAMPLE and PARTITION are not supported; use WHERE",
                )
            }
            _ => ControlFlow::Continue(()),
        }
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> Verdict {
        self.doubtful += isize::from(matches!(expr, Expr::InSubquery { .. }));
        let is_null =
            |item: &Expr| matches!(item, Expr::Value(value) if value.value == Value::Null);
        refuse_if(
            matches!(expr, Expr::InList { list, .. } if list.iter().any(is_null)),
            "NULL matches nothing in an IN list; use IS NULL",
        )
    }
}
