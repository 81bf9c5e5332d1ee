//! Arithmetic and comparisons that give exact answers or an error.
//!
//! By itself DataFusion lets integers wrap around, and compares a float with a decimal
//! by turning it into one, so that 129.95 does not equal 129.95.

use std::sync::Arc;

use datafusion::arrow::array::Datum;
use datafusion::arrow::compute::kernels::numeric;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::expr_rewriter::FunctionRewrite;
use datafusion::logical_expr::{
    BinaryExpr, ColumnarValue, Expr, ExprSchemable, Operator, Volatility, cast, create_udf,
};

use super::Result;

#[derive(Debug)]
pub struct Exact;

impl FunctionRewrite for Exact {
    fn name(&self) -> &str {
        "exact_numbers"
    }

    fn rewrite(
        &self,
        mut expr: Expr,
        schema: &DFSchema,
        _: &ConfigOptions,
    ) -> Result<Transformed<Expr>> {
        if let Expr::BinaryExpr(binary) = &expr
            && let Some(checked) = checked(binary, schema)
        {
            return Ok(Transformed::yes(checked));
        }
        let compares = !matches!(&expr, Expr::BinaryExpr(binary) if binary.op.negate().is_none());
        let mut operands: Vec<&mut Expr> = match &mut expr {
            Expr::BinaryExpr(binary) => vec![&mut binary.left, &mut binary.right],
            Expr::Between(between) => vec![&mut between.expr, &mut between.low, &mut between.high],
            Expr::InList(within) => {
                [&mut *within.expr].into_iter().chain(&mut within.list).collect()
            }
            Expr::Case(case) => case
                .when_then_expr
                .iter_mut()
                .map(|(_, then)| &mut **then)
                .chain(case.else_expr.as_deref_mut())
                .collect(),
            Expr::ScalarFunction(call)
                if ["coalesce", "nvl", "nullif", "greatest", "least"].contains(&call.name()) =>
            {
                call.args.iter_mut().collect()
            }
            _ => Vec::new(),
        };
        let types: Vec<_> = operands
            .iter()
            .map(|operand| operand.get_type(schema).unwrap_or(DataType::Null))
            .collect();
        let float =
            [DataType::Float64, DataType::Float32].into_iter().find(|float| types.contains(float));
        // In nanoseconds, which DataFusion would choose, time ends in 2262.
        let time = types.iter().find(|own| compares && matches!(own, DataType::Timestamp(..)));
        let mut has_changed = false;
        for (operand, own) in operands.iter_mut().zip(&types) {
            let wanted = match &**operand {
                Expr::Literal(ScalarValue::Utf8(_), _) => time.cloned(),
                Expr::Literal(..) if own.is_decimal() => float.clone(),
                _ if own.is_decimal() => float.as_ref().map(|_| DataType::Float64),
                _ => None,
            };
            if let Some(wanted) = wanted {
                // By way of its digits, a decimal becomes the nearest float.
                **operand = cast(cast(operand.clone(), DataType::Utf8), wanted);
                has_changed = true;
            }
        }
        Ok(Transformed::new_transformed(expr, has_changed))
    }
}

fn checked(BinaryExpr { left, op, right }: &BinaryExpr, schema: &DFSchema) -> Option<Expr> {
    let (name, kernel): (_, fn(&dyn Datum, &dyn Datum) -> _) = match op {
        Operator::Plus => ("add", numeric::add),
        Operator::Minus => ("subtract", numeric::sub),
        Operator::Multiply => ("multiply", numeric::mul),
        _ => return None,
    };
    let types = [left.get_type(schema).ok()?, right.get_type(schema).ok()?];
    let wide = [DataType::Int64, DataType::Int32].into_iter().find(|wide| types.contains(wide))?;
    let compute = move |values: &[ColumnarValue]| {
        let arrays = ColumnarValue::values_to_arrays(values)?;
        Ok(ColumnarValue::Array(kernel(&arrays[0], &arrays[1])?))
    };
    let function = create_udf(
        name,
        vec![wide.clone(), wide.clone()],
        wide,
        Volatility::Immutable,
        Arc::new(compute),
    );
    types
        .iter()
        .all(DataType::is_signed_integer)
        .then(|| function.call(vec![(**left).clone(), (**right).clone()]))
}
