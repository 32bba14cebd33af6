//! Unions: a struct in Connect, and in JSON just the member that is set.

use std::cmp::Reverse;

use converter_core::internal::text::Quoted;
use converter_core::internal::wrong_arity;
use converter_core::{Error, Limits, Result, Schema, SchemaRef, Type, Value};
use converter_json::internal::{
    Compile, Compiler, Decoder, Encoder, Reader, Slot, Special, Token, Written,
};

/// The name of a union's struct.
pub(crate) const NAME: &str = "io.confluent.connect.json.OneOf";
/// The parameter that marks a generalized one.
pub(crate) const GENERALIZED: &str = "org.apache.kafka.connect.data.Union";
/// The members of a small union that are not set cost too little to count as unspelled values.
const MEMBERS_PER_UNSPELLED_VALUE: usize = 8;

#[derive(Debug)]
struct Union {
    schema: Schema,
    slots: Vec<Slot>,
    types: Vec<Type>,
}

pub(crate) fn is_union(schema: SchemaRef<'_>) -> bool {
    schema.base_type() == Type::Struct
        && (schema.name() == Some(NAME) || schema.parameter(GENERALIZED).is_some())
}

pub(crate) fn compiler(schema: SchemaRef<'_>) -> Option<Compile> {
    is_union(schema).then_some(compile)
}

fn compile<'s>(schema: SchemaRef<'s>, compiler: &mut Compiler<'s>) -> Box<dyn Special> {
    Box::new(Union {
        schema: schema.to_schema(),
        slots: schema.fields().map(|field| compiler.slot(field.schema())).collect(),
        types: schema.fields().map(|field| field.schema().base_type()).collect(),
    })
}

impl Special for Union {
    fn read(&self, decoder: &mut Decoder<'_, '_>) -> Result<Value> {
        let (ahead, limits) = (decoder.reader.clone(), decoder.limits());
        let preferred = std::iter::once_with(|| self.preferred(ahead, limits));
        let order = preferred.flat_map(|preferred| {
            let others = (0..self.slots.len()).filter(move |&index| Some(index) != preferred);
            preferred.into_iter().chain(others)
        });
        let (index, value) = decoder.first_fit(&self.slots, order)?;
        decoder.count_unspelled(self.slots.len() / MEMBERS_PER_UNSPELLED_VALUE)?;
        let mut values = vec![Value::Null; self.slots.len()];
        values[index] = value;
        Ok(Value::Struct(values))
    }

    fn write(&self, encoder: &mut Encoder<'_>, values: &[Value]) -> Result<Written> {
        if values.len() != self.slots.len() {
            return Err(wrong_arity(self.slots.len(), values.len()));
        }
        let mut set = (0..values.len()).filter(|&index| !values[index].is_null());
        match (set.next(), set.next()) {
            (None, _) => Ok(Written::Nothing),
            (Some(index), None) => (encoder.value(&self.slots[index], &values[index]))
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
    /// The branch that Java takes for the next value, without a look at whether it can hold it.
    fn preferred(&self, mut reader: Reader<'_>, limits: &Limits) -> Option<usize> {
        let token = reader.token().ok()?;
        let is_integer = token == Token::Number && reader.clone().number().ok()?.is_integer;
        let simple = self.types.iter().position(|&branch| suits(branch, token, is_integer));
        if simple.is_some() || token != Token::Object {
            return simple;
        }
        let structs =
            self.schema.fields().filter(|field| self.types[field.index()] == Type::Struct);
        let has_choice = structs.clone().nth(1).is_some();
        let declared = |schema| {
            has_choice.then(|| count_declared(schema, &mut reader.clone(), 1, limits).ok())
        };
        structs.min_by_key(|field| Reverse(declared(field.schema()))).map(|field| field.index())
    }

    fn name_of(&self, index: usize) -> &str {
        self.schema.fields().nth(index).map_or("", |field| field.name())
    }
}

fn suits(branch: Type, token: Token, is_integer: bool) -> bool {
    match branch {
        Type::Boolean => token == Token::Boolean,
        Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => is_integer,
        Type::Float32 | Type::Float64 => token == Token::Number,
        Type::String => token == Token::String,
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
