//! Appending one value to a column, by a plan.

use converter_core::borrowed::{AnyValue, View};
use converter_core::{Error, Kind, Loss, Map, Result, Value};

use super::column::Column;
use super::column_type::ColumnType;
use super::plan::{Plan, SCHEMALESS, repeated};
use super::{Rules, numbers, text, times};

impl Column {
    /// After an error the column may hold a part of the value, until it is truncated.
    #[inline(always)]
    pub(super) fn append(
        &mut self,
        value: &impl AnyValue,
        plan: &Plan,
        rules: Rules,
    ) -> Result<()> {
        if value.is_null() {
            return self.append_null_or_default(plan, rules);
        }
        if plan.refusal.is_some() || rules.keeps_types && plan.schema.is_none() {
            self.check_type(&value.to_tree(), plan)?;
        }
        // These values are of their column's type, so there is nothing to convert.
        match self.column_type {
            ColumnType::String if let View::String(it) = value.view() => {
                self.append_bytes(it.as_bytes())?
            }
            ColumnType::Binary if let View::Bytes(it) = value.view() => self.append_bytes(it)?,
            ColumnType::Boolean if let View::Boolean(it) = value.view() => {
                self.bytes.push(u8::from(it))
            }
            ColumnType::Int32 if let View::Int32(it) = value.view() => self.bytes.push(it),
            ColumnType::Int64 if let View::Int64(it) = value.view() => self.bytes.push(it),
            ColumnType::Float32 if let View::Float32(it) = value.view() => self.bytes.push(it),
            ColumnType::Float64 if let View::Float64(it) = value.view() => self.bytes.push(it),
            ColumnType::List if let View::Array(it) = value.view() => {
                self.append_items(it, plan, rules)?
            }
            ColumnType::Struct if let View::Struct(it) = value.view() => {
                self.append_fields(it, plan, rules)?
            }
            _ => self.append_converted(value, plan, rules)?,
        }
        self.validity.append_non_null();
        Ok(())
    }

    /// For a field that the row does not have, unlike one that is null.
    fn append_missing(&mut self, rules: Rules) -> Result<()> {
        match self.default.clone() {
            Some(default) => self.append(&*default, &SCHEMALESS, rules),
            None => self.append_null(),
        }
    }

    #[inline(never)]
    fn append_null_or_default(&mut self, plan: &Plan, rules: Rules) -> Result<()> {
        match &plan.default {
            Some(default) if !default.is_null() => self.append(default, plan, rules),
            _ => self.append_null(),
        }
    }

    #[inline(always)]
    fn append_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes.extend_from_slice(bytes);
        self.end_value()
    }

    fn append_null(&mut self) -> Result<()> {
        if !self.accepts_null {
            return Err(Error::data("the column is required, and has no value")
                .with_help("give it a value, or make the column optional"));
        }
        self.append_absent();
        Ok(())
    }

    #[inline(never)]
    fn append_converted(&mut self, value: &impl AnyValue, plan: &Plan, rules: Rules) -> Result<()> {
        let value = &*value.to_tree();
        let (bytes, allowed) = (&mut self.bytes, rules.allowed);
        match self.column_type {
            ColumnType::Boolean => bytes.push(u8::from(text::boolean(value)?)),
            ColumnType::Int8 => bytes.push(numbers::integer::<i8>(value, plan)?),
            ColumnType::Int16 => bytes.push(numbers::integer::<i16>(value, plan)?),
            ColumnType::Int32 => bytes.push(numbers::integer::<i32>(value, plan)?),
            ColumnType::Int64 => bytes.push(numbers::integer::<i64>(value, plan)?),
            ColumnType::UInt8 => bytes.push(numbers::integer::<u8>(value, plan)?),
            ColumnType::UInt16 => bytes.push(numbers::integer::<u16>(value, plan)?),
            ColumnType::UInt32 => bytes.push(numbers::integer::<u32>(value, plan)?),
            ColumnType::UInt64 => bytes.push(numbers::integer::<u64>(value, plan)?),
            ColumnType::Float32 => bytes.push(numbers::float32(value, plan, allowed)?),
            ColumnType::Float64 => bytes.push(numbers::float64(value, plan, allowed)?),
            ColumnType::Decimal128(digits) => bytes.push(digits.narrow(value, plan, allowed)?),
            ColumnType::Decimal256(digits) => bytes.push(digits.wide(value, plan, allowed)?),
            ColumnType::Date => bytes.push(times::date(value, plan, allowed)?),
            ColumnType::Time32(unit) => bytes.push(unit.time::<i32>(value, plan, allowed)?),
            ColumnType::Time64(unit) => bytes.push(unit.time::<i64>(value, plan, allowed)?),
            ColumnType::Timestamp(unit) => bytes.push(unit.timestamp(value, plan, allowed)?),
            ColumnType::FixedBinary(size) => text::append_fixed(bytes, size, value)?,
            ColumnType::String => {
                text::append_readable(bytes, value, plan)?;
                self.end_value()?;
            }
            ColumnType::Binary => {
                text::append_binary(bytes, value, allowed)?;
                self.end_value()?;
            }

            ColumnType::List => match value {
                Value::Array(items) => self.append_items(items, plan, rules)?,
                _ => return Err(Error::mismatch(Kind::Array, value)),
            },
            ColumnType::Map => self.append_entries(value, plan, rules)?,
            ColumnType::Struct => self.append_struct(value, plan, rules)?,
            ColumnType::EmptyStruct => {
                bytes.push(u8::from(true));
                self.append_struct(value, plan, rules)?;
            }
        }
        Ok(())
    }

    fn append_struct(&mut self, value: &Value, plan: &Plan, rules: Rules) -> Result<()> {
        match value {
            Value::Struct(fields) => self.append_fields(fields, plan, rules),
            Value::Map(members) => self.append_members(members, plan, rules),
            _ => Err(Error::mismatch(Kind::Struct, value)),
        }
    }

    #[inline(never)]
    fn append_items(&mut self, items: &[impl AnyValue], plan: &Plan, rules: Rules) -> Result<()> {
        let (column, plan) = (&mut self.children[0], plan.part(0));
        for (index, item) in items.iter().enumerate() {
            let outcome = column.append(item, plan, rules);
            outcome.map_err(|error| error.at_index(index))?;
        }
        self.end_value()
    }

    fn append_entries(&mut self, value: &Value, plan: &Plan, rules: Rules) -> Result<()> {
        let Value::Map(map) = value else {
            return Err(Error::mismatch(Kind::Map, value));
        };
        for (index, (key, value)) in map.iter().enumerate() {
            if key.is_null() {
                return Err(Error::data("Arrow's maps have no null keys").at_index(index));
            }
            (self.children[0].append(key, plan.part(0), rules))
                .and_then(|()| self.children[1].append(value, plan.part(1), rules))
                .map_err(|error| error.at_index(index))?;
        }
        self.end_value()
    }

    #[inline(never)]
    fn append_fields(&mut self, values: &[impl AnyValue], plan: &Plan, rules: Rules) -> Result<()> {
        if values.len() != plan.field_count || plan.parts.len() != self.children.len() {
            return Err(match plan.schema {
                Some(_) => Error::wrong_field_count(plan.field_count, values.len()),
                None => Error::data("a struct without a schema has no names for its values"),
            });
        }
        if !rules.allowed.contains(Loss::UNDECLARED)
            && let Some((_, name)) = (plan.undeclared.iter()).find(|it| !values[it.0].is_null())
        {
            return Err(undeclared(name));
        }
        for (child, part) in self.children.iter_mut().zip(&plan.parts) {
            let outcome = match part.position {
                Some(position) => child.append(&values[position], part, rules),
                None => child.append_missing(rules),
            };
            outcome.map_err(|error| error.in_field(child.field.name()))?;
        }
        Ok(())
    }

    /// Appends a map to a struct's column, each value to the child that its key names.
    fn append_members(&mut self, members: &Map, plan: &Plan, rules: Rules) -> Result<()> {
        let (row, mut next) = (self.len(), 0);
        for (key, value) in members.iter() {
            let Value::String(name) = key else {
                return Err(Error::data("the map has a key that is no string"));
            };
            // Members mostly come in the order of the columns, which saves hashing their names.
            let is_next = (self.children.get(next)).is_some_and(|it| *name == **it.field.name());
            let found = (is_next.then_some(next)).or_else(|| self.position(name, rules.name_case));
            let Some(index) = found else {
                check_dropping(name, value, plan, rules)?;
                continue;
            };
            let child = &mut self.children[index];
            if child.len() > row {
                return Err(repeated(child));
            }
            let outcome = child.append(value, plan.part(index), rules);
            outcome.map_err(|error| error.in_field(name))?;
            next = index + 1;
        }
        for child in self.children.iter_mut().filter(|child| child.len() == row) {
            let outcome = child.append_missing(rules);
            outcome.map_err(|error| error.in_field(child.field.name()))?;
        }
        Ok(())
    }

    /// Gives the plan's refusal, or refuses a value without a schema that would be read back as
    /// another type of JSON.
    fn check_type(&self, value: &Value, plan: &Plan) -> Result<()> {
        if let Some(refusal) = &plan.refusal {
            return Err(refusal.clone());
        }
        let fits = match value {
            Value::String(_) => self.column_type == ColumnType::String,
            _ => !matches!(
                self.column_type,
                ColumnType::String
                    | ColumnType::Date
                    | ColumnType::Time32(_)
                    | ColumnType::Time64(_)
                    | ColumnType::Timestamp(_)
            ),
        };
        fits.then_some(()).ok_or_else(|| {
            let (expected, found) = (self.field.data_type(), value.describe());
            Error::data(format!(
                "the column has the type {expected}, and the value is {found}"
            ))
        })
    }
}

/// Fails unless a member that has no column may be left out.
fn check_dropping(name: &str, value: &Value, plan: &Plan, rules: Rules) -> Result<()> {
    if value.is_null() || rules.allowed.contains(Loss::UNDECLARED) {
        return Ok(());
    }
    if rules.keeps_types || plan.schema.is_some() || !has_no_type(value) {
        return Err(undeclared(name));
    }
    if rules.allowed.contains(Loss::NULL) {
        return Ok(());
    }
    let problem = "there is no column for it, and it is too empty to show a column's type";
    let error = Loss::NULL.refusal(
        problem,
        Some("add the column, or give the records a schema"),
    );
    Err(error.in_field(name))
}

/// Whether the value holds nothing but nulls and empty containers.
fn has_no_type(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(has_no_type),
        Value::Map(members) => members.iter().all(|(_, value)| has_no_type(value)),
        other => other.is_null(),
    }
}

#[cold]
fn undeclared(name: &str) -> Error {
    let error = Loss::UNDECLARED.refusal("there is no column for it", None);
    error.in_field(name)
}
