//! Keeps a oneof from losing a value.

use converter_core::borrowed::AnyValue;
use converter_core::text::Quoted;
use converter_core::{Error, Kind, Result, Value};

use super::plan::{FieldWritePlan, OnNull, Op, Rule};

impl Rule {
    pub(super) fn check(&self, plans: &[FieldWritePlan], values: &[impl AnyValue]) -> Result<()> {
        match self {
            Self::Union {
                position,
                name,
                arity,
                is_optional,
            } => {
                let checked = check_union(&values[*position].to_tree(), *arity, *is_optional);
                checked.map_err(|error| error.in_field(name))
            }
            Self::Exclusive { oneof, fields } => {
                let fields = fields.iter().map(|&field| &plans[field]);
                let mut set = fields.filter(|field| field.is_set(&values[field.position]));
                match (set.next(), set.next()) {
                    (Some(first), Some(second)) => Err(both_set(oneof, first, second)),
                    _ => Ok(()),
                }
            }
        }
    }
}

impl FieldWritePlan {
    fn is_set(&self, value: &impl AnyValue) -> bool {
        match &self.slot.op {
            Op::Member(plan) if let Value::Struct(members) = &*value.to_tree() => members
                .get(plan.position)
                .is_some_and(|member| !member.is_null()),
            // A null that is replaced by its default is written, and so counts as set.
            _ => !value.is_null() || matches!(self.slot.on_null, OnNull::Default(_)),
        }
    }
}

fn check_union(union: &Value, arity: usize, is_optional: bool) -> Result<()> {
    match union {
        Value::Null if is_optional => Ok(()),
        Value::Struct(members) if members.len() != arity => {
            Err(Error::wrong_field_count(arity, members.len()))
        }
        Value::Struct(members) => match members.iter().filter(|member| !member.is_null()).count() {
            1 => Ok(()),
            set => Err(not_one(set)),
        },
        _ => Err(Error::mismatch(Kind::Struct, union)),
    }
}

#[cold]
fn not_one(set: usize) -> Error {
    Error::data(format!(
        "expected one member of the union to be set, found {set}"
    ))
}

#[cold]
fn both_set(oneof: &str, first: &FieldWritePlan, second: &FieldWritePlan) -> Error {
    let (oneof, first, second) = (Quoted(oneof), Quoted(&first.name), Quoted(&second.name));
    Error::data(format!(
        "{first} and {second} are both set, but the oneof {oneof} holds only one"
    ))
}
