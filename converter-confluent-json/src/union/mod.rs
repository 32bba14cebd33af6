//! Unions: a struct in Connect, and in JSON just the member that is set.

mod guard;

use std::cmp::Reverse;
use std::sync::Arc;

use converter_core::text::Quoted;
use converter_core::variant::is_variant;
use converter_core::{
    Error, Field, Kind, Limits, LogicalType, Loss, Result, Schema, SchemaRef, Type, Value, one_of,
};
use converter_json::internal::{Compiler, Decoder, Encoder, Reader, Slot, Special, Token, Written};
use guard::Fit;
pub(crate) use guard::Guard;

use crate::schema::Types;

/// The parameter that marks a generalized union.
pub(crate) const GENERALIZED: &str = "org.apache.kafka.connect.data.Union";
/// How many members of a union count as one value that is not in the text. A small union thus
/// counts as none.
const MEMBERS_PER_UNSPELLED_VALUE: usize = 8;

#[derive(Debug)]
pub(crate) struct Union {
    schema: Schema,
    slots: Vec<Slot>,
    types: Vec<Type>,
    /// One for each branch, or none if all take everything.
    guards: Vec<Arc<Guard>>,
    /// For each branch, whether a reader may take its JSON for something else.
    are_ambiguous: Vec<bool>,
}

/// What a member says that its JSON does not.
#[derive(PartialEq)]
enum Meaning<'s> {
    Nothing,
    Bytes,
    Logical(LogicalType),
    Name(&'s str),
}

pub(crate) fn is_union(schema: SchemaRef<'_>) -> bool {
    schema.base_type() == Type::Struct
        && (schema.name() == Some(one_of::NAME) || schema.parameter(GENERALIZED).is_some())
}

impl Special for Union {
    fn read(&self, decoder: &mut Decoder<'_, '_>) -> Result<Value> {
        let (index, value) = self.read_member(decoder)?;
        decoder.count(self.slots.len())?;
        decoder.count_unspelled(self.slots.len() / MEMBERS_PER_UNSPELLED_VALUE)?;
        let mut values = vec![Value::Null; self.slots.len()];
        values[index] = value;
        Ok(Value::Struct(values))
    }

    fn write(&self, encoder: &mut Encoder<'_>, values: &[Value]) -> Result<Written> {
        if values.len() != self.slots.len() {
            return Err(Error::wrong_field_count(self.slots.len(), values.len()));
        }
        let mut set = (0..values.len()).filter(|&index| !values[index].is_null());
        match (set.next(), set.next()) {
            (None, _) => Ok(Written::Nothing),
            (Some(index), None) => (self.write_member(encoder, index, &values[index]))
                .map_err(|error| error.in_field(self.name_of(index))),
            (Some(first), Some(second)) => Err(Error::data(format!(
                "a union holds one value, but both {} and {} are set",
                Quoted(self.name_of(first)),
                Quoted(self.name_of(second))
            ))),
        }
    }
}

impl Union {
    pub(crate) fn new<'s>(
        schema: SchemaRef<'s>,
        guards: Vec<Arc<Guard>>,
        allowed: Loss,
        compiler: &mut Compiler<'s>,
    ) -> Self {
        let spelled = |field: Field<'s>| (spelling(field.schema()), meaning(schema, field));
        let members: Vec<_> = schema.fields().map(spelled).collect();
        let is_mixed = |wanted: Types| {
            let mut alike = members.iter().filter(|(types, _)| types.meets(wanted));
            alike
                .next()
                .is_some_and(|first| alike.any(|other| other.1 != first.1))
        };
        let mixed = [
            Types::BOOLEAN,
            Types::NUMBER,
            Types::STRING,
            Types::ARRAY,
            Types::OBJECT,
        ];
        let mixed: Types = mixed.into_iter().filter(|&types| is_mixed(types)).collect();
        let is_ambiguous = |types: Types| types.meets(mixed) && !allowed.contains(Loss::GUESS);
        Self {
            schema: schema.to_schema(),
            slots: schema
                .fields()
                .map(|field| compiler.slot(field.schema()))
                .collect(),
            types: schema
                .fields()
                .map(|field| field.schema().base_type())
                .collect(),
            guards,
            are_ambiguous: members
                .iter()
                .map(|&(types, _)| is_ambiguous(types))
                .collect(),
        }
    }

    fn read_member(&self, decoder: &mut Decoder<'_, '_>) -> Result<(usize, Value)> {
        let (ahead, limits) = (decoder.reader.clone(), decoder.limits());
        // Worked out lazily, since `first_fit` may know the branch already.
        let order = std::iter::once_with(|| {
            let fits: Vec<_> = self
                .guards
                .iter()
                .map(|it| it.fit(ahead.clone(), limits))
                .collect();
            let fit = move |index: usize| fits.get(index).copied().unwrap_or(Fit::Yes);
            let preferred = self.preferred(ahead.clone(), |index| fit(index) == Fit::Yes, limits);
            let indexes = |wanted| (0..self.slots.len()).map(move |index| (index, wanted));
            // Java's choice comes first, then the other branches that suit the value, and last
            // those whose enum lacks it.
            let others = (indexes(Fit::Yes).chain(indexes(Fit::OtherSymbol)))
                .filter(move |&(index, wanted)| Some(index) != preferred && fit(index) == wanted);
            preferred.into_iter().chain(others.map(|(index, _)| index))
        });
        decoder.first_fit(&self.slots, order.flatten())
    }

    fn write_member(
        &self,
        encoder: &mut Encoder<'_>,
        index: usize,
        value: &Value,
    ) -> Result<Written> {
        let start = encoder.out.len();
        let written = encoder.value(&self.slots[index], value)?;
        // JSON does not say which member was set, so the only sure check is to read it back.
        if self.are_ambiguous[index] && written == Written::Value {
            let (read, _) = self.read_member(&mut encoder.read_back(start)?)?;
            let union = self.schema.as_ref();
            let meaning = |index| union.fields().nth(index).map(|field| meaning(union, field));
            if meaning(read) != meaning(index) {
                let other = Quoted(self.name_of(read));
                let message = format!("in JSON this member of the union would be read as {other}");
                return Err(Loss::GUESS.refusal(message, Some("write Avro or Protobuf")));
            }
        }
        Ok(written)
    }

    /// The candidate that Java takes for the next value, without a look at whether it can hold it.
    fn preferred(
        &self,
        mut reader: Reader<'_>,
        is_candidate: impl Fn(usize) -> bool,
        limits: &Limits,
    ) -> Option<usize> {
        let token = reader.token().ok()?;
        let is_integer = token == Token::Number && reader.clone().number().ok()?.is_integer;
        let simple = (0..self.types.len())
            .find(|&index| suits(self.types[index], token, is_integer) && is_candidate(index));
        if simple.is_some() || token != Token::Object {
            return simple;
        }
        let is_struct = |index: usize| self.types[index] == Type::Struct && is_candidate(index);
        let structs = self
            .schema
            .fields()
            .filter(|field| is_struct(field.index()));
        let has_choice = structs.clone().nth(1).is_some();
        let declared = |schema| {
            has_choice.then(|| count_declared(schema, &mut reader.clone(), 1, limits).ok())
        };
        // `min_by_key` keeps the first of equals, which is the one that wins a tie in Java.
        structs
            .min_by_key(|field| Reverse(declared(field.schema())))
            .map(|field| field.index())
    }

    fn name_of(&self, index: usize) -> &str {
        self.schema
            .fields()
            .nth(index)
            .map_or("", |field| field.name())
    }
}

/// The JSON that a branch may be written as, or be read from.
fn spelling(branch: SchemaRef<'_>) -> Types {
    match Kind::of(branch) {
        Kind::Boolean => Types::BOOLEAN,
        Kind::String | Kind::Bytes => Types::STRING,
        Kind::Decimal => Types::STRING | Types::NUMBER,
        Kind::Array => Types::ARRAY,
        Kind::Map => Types::ARRAY | Types::OBJECT,
        Kind::Struct if is_union(branch) || is_variant(branch) => Types::ALL,
        Kind::Struct => Types::OBJECT,
        _ => Types::NUMBER,
    }
}

/// A Protobuf `oneof` tells its members by their names, and an Avro union its records by theirs.
/// The branches of a JSON Schema differ in nothing but their JSON.
fn meaning<'s>(union: SchemaRef<'s>, member: Field<'s>) -> Meaning<'s> {
    let (schema, union_name) = (member.schema(), union.parameter(GENERALIZED));
    match (schema.logical_type(), schema.base_type(), schema.name()) {
        _ if union_name.is_some_and(|name| !name.starts_with("connect_union_")) => {
            Meaning::Name(member.name())
        }
        (Some(logical), ..) => Meaning::Logical(logical),
        (_, Type::Bytes, _) => Meaning::Bytes,
        (_, Type::Struct, Some(name)) if union_name.is_some() => Meaning::Name(name),
        _ => Meaning::Nothing,
    }
}

fn suits(branch: Type, token: Token, is_integer: bool) -> bool {
    match branch {
        Type::Boolean => token == Token::Boolean,
        Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => is_integer,
        Type::Float32 | Type::Float64 => token == Token::Number,
        Type::String => token == Token::String,
        // As in Java, bytes suit only a number with a fraction, which may be a Decimal.
        Type::Bytes => token == Token::Number && !is_integer,
        Type::Array => token == Token::Array,
        Type::Map => matches!(token, Token::Array | Token::Object),
        Type::Struct => false,
    }
}

/// How many of an object's members a struct declares, those of nested structs included.
fn count_declared(
    schema: SchemaRef<'_>,
    reader: &mut Reader<'_>,
    level: usize,
    limits: &Limits,
) -> Result<usize> {
    if schema.base_type() != Type::Struct || reader.token()? != Token::Object {
        return reader.skip(limits).map(|_| 0);
    }
    limits.check_nesting(level)?;
    let mut count = 0;
    let mut more = reader.open_object()?;
    while more {
        count += match schema.field(&reader.name()?) {
            Some(field) => 1 + count_declared(field.schema(), reader, level + 1, limits)?,
            None => reader.skip(limits).map(|_| 0)?,
        };
        more = reader.next_member()?;
    }
    Ok(count)
}
