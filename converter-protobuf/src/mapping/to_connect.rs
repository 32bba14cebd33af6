//! The Connect schema of a Protobuf message.

use std::collections::HashMap;

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::schema_parameters::{DECIMAL_PRECISION, PROTOBUF_TAG, PROTOBUF_TYPE};
use converter_core::{
    Decimal, LogicalType, Loss, Map, Result, Schema, SchemaBuilder, SchemaGraph, SchemaId,
    TimeUnit, Type, Value,
};

use super::marks;
use super::shape::{Element, Member, Shape, Shapes};
use crate::budget::Budget;
use crate::schema::{EnumId, Label, LinkedField, MessageId, Params, Scalar, WellKnown, names};
use crate::settings::Options;

/// Names under this prefix would give a value another meaning.
const CONNECT_NAMES: &str = "org.apache.kafka.connect.data.";

pub(crate) fn to_connect(
    shapes: Shapes<'_>,
    root: MessageId,
    version: Option<i32>,
) -> Result<Schema> {
    if let Some(scalar) = shapes.root_scalar(root) {
        return wrapped(scalar, shapes.options).version(version).build();
    }
    let limits = &shapes.options.limits;
    let mut mapper = Mapper {
        shapes,
        graph: SchemaGraph::new(),
        structs: HashMap::new(),
        pending: Vec::new(),
        budget: Budget::new(limits),
    };
    let mut root = mapper.use_struct(root)?.version(version);
    let Shapes { pool, options } = shapes;
    if options.keeps_package && !options.full_names && !pool.package.is_empty() {
        root = root.parameter(marks::PACKAGE, &*pool.package);
    }
    // A work list and no recursion, since messages may refer to each other to any depth.
    while let Some((message, id)) = mapper.pending.pop() {
        let fields = mapper.fields_of(message)?;
        mapper.graph.define(id, fields);
    }
    let root = mapper.graph.add(root);
    let schema = mapper.graph.build(root)?;
    // A recursive schema has no size once written out; the decoder bounds its values instead.
    if !schema.is_recursive() {
        limits.check_schema(schema.as_ref())?;
    }
    Ok(schema)
}

struct Mapper<'a> {
    shapes: Shapes<'a>,
    graph: SchemaGraph,
    /// For each message, the struct that lends its fields to all its uses.
    structs: HashMap<MessageId, SchemaId>,
    pending: Vec<(MessageId, SchemaId)>,
    budget: Budget,
}

impl Mapper<'_> {
    fn use_struct(&mut self, message: MessageId) -> Result<SchemaBuilder> {
        let id = *self.structs.entry(message).or_insert_with(|| {
            let id = self.graph.declare();
            self.pending.push((message, id));
            id
        });
        let name = self.name(&self.shapes.pool[message].full_name)?;
        Ok(SchemaBuilder::structure().name(name).fields_of(id))
    }

    fn fields_of(&mut self, id: MessageId) -> Result<SchemaBuilder> {
        let Shapes { pool, options } = self.shapes;
        let message = &pool[id];
        let mut schema = SchemaBuilder::structure();
        for member in self.shapes.members(message) {
            schema = match member {
                Member::Field(field) => self.add_fields(schema, &[field])?,
                Member::Oneof(_, members) if options.flatten_unions => {
                    self.add_fields(schema, &members)?
                }
                Member::Oneof(index, members) => {
                    let oneof = &message.oneofs[index];
                    let union = self.union(&names::join(&message.full_name, oneof))?;
                    let name = match options.index_for_unions {
                        true => format!("{oneof}_{index}"),
                        false => oneof.clone(),
                    };
                    schema.field(name, self.add_fields(union, &members)?)
                }
            };
        }
        Ok(schema)
    }

    fn union(&mut self, full_name: &str) -> Result<SchemaBuilder> {
        let (union, short_name) = (
            SchemaBuilder::structure().optional(),
            names::short(full_name),
        );
        Ok(match self.shapes.options.generalized_sum_types {
            true => union
                .name(short_name)
                .parameter(marks::GENERALIZED_UNION, short_name),
            false => union.name(format!("{}{}", marks::UNION_PREFIX, self.name(full_name)?)),
        })
    }

    fn add_fields(
        &mut self,
        schema: SchemaBuilder,
        fields: &[&LinkedField],
    ) -> Result<SchemaBuilder> {
        fields.iter().try_fold(schema, |schema, field| {
            let can_be_absent = matches!(field.label, Label::Optional | Label::Member(_));
            let zero = self.zero_of(field)?;
            let part = (self.field(field, can_be_absent)).map(|part| part.default_value(zero));
            Ok(schema.field(
                &*field.name,
                part.map_err(|error| error.in_field(&field.name))?,
            ))
        })
    }

    /// Under `zero.as.default`, what a field without presence is read as when it is left out.
    fn zero_of(&self, field: &LinkedField) -> Result<Option<Value>> {
        let Shapes { pool, options } = self.shapes;
        if !options.zero_defaults || !matches!(field.label, Label::Plain | Label::Repeated) {
            return Ok(None);
        }
        let base_type = match self.shapes.of(field)? {
            Shape::List(_) => Type::Array,
            Shape::Map(..) => Type::Map,
            Shape::Single(Element::Scalar(scalar)) if options.is_decimal(scalar) => {
                return Ok(Some(Decimal::new(0, 0).into()));
            }
            Shape::Single(Element::Scalar(scalar)) => type_of(scalar),
            Shape::Single(Element::Narrow(_, narrow)) => narrow,
            Shape::Single(Element::Enum(_)) if options.int_for_enums => Type::Int32,
            Shape::Single(Element::Enum(id)) => {
                return Ok(Some((&*pool[id].constants[0].0).into()));
            }
            Shape::Single(_) => return Ok(None),
        };
        Ok(Some(match base_type {
            Type::Boolean => false.into(),
            Type::Int8 => Value::Int8(0),
            Type::Int16 => Value::Int16(0),
            Type::Int32 => Value::Int32(0),
            Type::Int64 => Value::Int64(0),
            Type::Float32 => Value::Float32(0.0),
            Type::Float64 => Value::Float64(0.0),
            Type::String => "".into(),
            Type::Array => Value::Array(Vec::new()),
            Type::Map => Map::default().into(),
            _ => Vec::<u8>::new().into(),
        }))
    }

    fn field(&mut self, field: &LinkedField, can_be_absent: bool) -> Result<SchemaBuilder> {
        self.budget.spend_on(&field.name)?;
        let Shapes { pool, options } = self.shapes;
        let mut schema = match self.shapes.of(field)? {
            Shape::Single(element) => {
                // In Java every field is optional, unless one of these settings gives nulls a
                // spelling of their own; then a plain scalar can never be null.
                let keeps_nulls = options.optional_for_nullables || options.wrapper_for_nullables;
                let is_scalar = matches!(element, Element::Scalar(_) | Element::Narrow(..));
                let is_required = keeps_nulls && is_scalar && !can_be_absent;
                self.element(field, element)?.optional_if(!is_required)
            }
            Shape::List(items) => {
                SchemaBuilder::array(self.element(field, items)?.optional()).optional()
            }
            Shape::Map(entry, [key, value]) => {
                let entry = &pool[entry];
                let keeps_nulls = !self.shapes.fills_in(entry);
                let mut part = |part: &LinkedField| {
                    self.field(
                        part,
                        entry.is_proto2 || keeps_nulls && part.label == Label::Optional,
                    )
                };
                let (keys, values) = (part(key)?, part(value)?);
                let name = names::map_of_entry(self.name(&entry.full_name)?);
                SchemaBuilder::map(keys, values)
                    .optional()
                    .name(connect_name_option(field).unwrap_or(&name))
            }
        };
        if let Some(original_type) = field.params.get(ORIGINAL_TYPE_INFO) {
            schema = schema.parameter(ORIGINAL_TYPE_INFO, original_type);
        }
        // The tag lets the field be written under the same number again. Java has it last.
        Ok(schema.parameter(PROTOBUF_TAG, field.number.to_string()))
    }

    fn element(&mut self, field: &LinkedField, element: Element) -> Result<SchemaBuilder> {
        let options = self.shapes.options;
        let schema = match element {
            Element::Scalar(scalar) => primitive(scalar, options),
            Element::Wrapper(scalar) => wrapped(scalar, options),
            Element::Narrow(_, narrow) => SchemaBuilder::new(narrow),
            Element::Enum(id) => self.enumeration(id)?,
            Element::Struct(id) => self.use_struct(id)?,
            Element::Date => return Ok(SchemaBuilder::date()),
            Element::Time => return Ok(time(options.time_unit)),
            Element::Timestamp => return Ok(timestamp(options.time_unit)),
            Element::Decimal { scale } => {
                let precision = field.params.get(Params::PRECISION).into_iter();
                return Ok(
                    precision.fold(SchemaBuilder::decimal(scale), |decimal, precision| {
                        decimal.parameter(DECIMAL_PRECISION, precision)
                    }),
                );
            }
            Element::Variant => SchemaBuilder::structure()
                .name(marks::VARIANT)
                .field("metadata", SchemaBuilder::bytes())
                .field("value", SchemaBuilder::bytes()),
        };
        let is_decimal =
            matches!(element, Element::Scalar(of) | Element::Wrapper(of) if options.is_decimal(of));
        Ok(connect_name_option(field)
            .filter(|_| !is_decimal)
            .into_iter()
            .fold(schema, SchemaBuilder::name))
    }

    fn enumeration(&mut self, id: EnumId) -> Result<SchemaBuilder> {
        let Shapes { pool, options } = self.shapes;
        let (definition, parameter) = (&pool[id], options.enum_parameter());
        let base_type = if options.int_for_enums {
            Type::Int32
        } else {
            Type::String
        };
        let mut schema = SchemaBuilder::new(base_type)
            .name(self.name(&definition.full_name)?)
            .parameter(parameter, names::short(&definition.full_name));
        for (symbol, number) in &definition.constants {
            self.budget.spend_on(symbol)?;
            schema = schema.parameter(format!("{parameter}.{symbol}"), number.to_string());
        }
        Ok(schema)
    }

    fn name<'a>(&mut self, full_name: &'a str) -> Result<&'a str> {
        let name = if self.shapes.options.full_names {
            full_name
        } else {
            names::short(full_name)
        };
        self.budget.spend(name.len())?;
        Ok(name)
    }
}

/// The Connect name that is stored in an option beside an original type, since Protobuf has no
/// other place for it.
fn connect_name_option(field: &LinkedField) -> Option<&str> {
    field.params.get(ORIGINAL_TYPE_INFO)?;
    field
        .params
        .get(Params::CONNECT_NAME)
        .filter(|name| !name.starts_with(CONNECT_NAMES))
}

fn primitive(scalar: Scalar, options: &Options) -> SchemaBuilder {
    let schema = match options.is_decimal(scalar) {
        // The largest uint64 has 20 digits.
        true => SchemaBuilder::decimal(0).parameter(DECIMAL_PRECISION, "20"),
        false => SchemaBuilder::new(type_of(scalar)),
    };
    let is_plain = !scalar.is_integer() || matches!(scalar, Scalar::Int32 | Scalar::Int64);
    if is_plain {
        schema
    } else {
        schema.parameter(PROTOBUF_TYPE, scalar.name())
    }
}

/// Java forgets a wrapper's type, without which a large `UInt64Value` could not be written again.
fn wrapped(scalar: Scalar, options: &Options) -> SchemaBuilder {
    let can_be_large = scalar.is_unsigned_64() && !options.allowed.contains(Loss::RANGE);
    match can_be_large || options.is_decimal(scalar) {
        true => primitive(scalar, options),
        false => SchemaBuilder::new(type_of(scalar)),
    }
}

fn time(unit: TimeUnit) -> SchemaBuilder {
    let logical = match unit {
        TimeUnit::Microseconds => LogicalType::MicroTime,
        TimeUnit::Nanoseconds => LogicalType::NanoTime,
        _ => return SchemaBuilder::time(),
    };
    SchemaBuilder::logical(logical).parameter(marks::MESSAGE, WellKnown::TimeOfDay.full_name())
}

fn timestamp(unit: TimeUnit) -> SchemaBuilder {
    SchemaBuilder::logical(match unit {
        TimeUnit::Microseconds => LogicalType::MicroInstant,
        TimeUnit::Nanoseconds => LogicalType::NanoInstant,
        _ => LogicalType::Timestamp,
    })
}

fn type_of(scalar: Scalar) -> Type {
    match scalar.wrappable() {
        Scalar::Bool => Type::Boolean,
        Scalar::Int32 => Type::Int32,
        Scalar::Float => Type::Float32,
        Scalar::Double => Type::Float64,
        Scalar::String => Type::String,
        Scalar::Bytes => Type::Bytes,
        _ => Type::Int64,
    }
}
