//! Describing a schema.

use std::collections::HashSet;

use super::{Labels, LogicalType, Schema, SchemaGraph, SchemaId, SchemaRef, Type};
use crate::{Result, Value};

/// The parameter of a Debezium type that stands for one of Avro's logical types.
pub(crate) const AVRO_LOGICAL_TYPE: &str = "kconv.avro.logicalType";
/// The marks that all three registry formats share.
pub(crate) const UNION_PARAMETER: &str = "org.apache.kafka.connect.data.Union";
const ENUM_PARAMETER: &str = "org.apache.kafka.connect.data.Enum";

/// Describes a [`Schema`]. Nothing is checked until [`build`](SchemaBuilder::build).
///
/// ```
/// use converter_core::SchemaBuilder;
///
/// let tags = SchemaBuilder::array(SchemaBuilder::string()).optional().build()?;
/// assert!(tags.is_optional());
///
/// let bad_default = SchemaBuilder::int32().default_value("five").build();
/// assert!(bad_default.is_err());
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SchemaBuilder {
    pub(super) labels: Labels,
    pub(super) parts: Vec<(Box<str>, SchemaPart)>,
    pub(super) fields_of: Option<SchemaId>,
}

/// The schema of a field, an item, a key or a value: a [`Schema`], a [`SchemaRef`], a
/// [`SchemaBuilder`] or, in a [`SchemaGraph`], a [`SchemaId`].
#[derive(Clone, Debug)]
pub struct SchemaPart(pub(super) Part);

#[derive(Clone, Debug)]
pub(super) enum Part {
    Built(Schema),
    Described(Box<SchemaBuilder>),
    Declared(SchemaId),
}

macro_rules! primitives {
    ($($name:ident => $type:ident),*) => {$(
        #[doc = concat!("A required [`Type::", stringify!($type), "`].")]
        pub fn $name() -> Self {
            Self::new(Type::$type)
        }
    )*};
}

impl SchemaBuilder {
    /// A required schema of this type. For an array or a map, use [`array`](Self::array) or
    /// [`map`](Self::map), which take the parts.
    pub fn new(base_type: Type) -> Self {
        let labels = Labels {
            base_type,
            optional: false,
            name: None,
            version: None,
            doc: None,
            parameters: Vec::new(),
            default: None,
        };
        Self {
            labels,
            parts: Vec::new(),
            fields_of: None,
        }
    }

    primitives! {
        boolean => Boolean, int8 => Int8, int16 => Int16, int32 => Int32, int64 => Int64,
        float32 => Float32, float64 => Float64, string => String, bytes => Bytes, structure => Struct
    }

    /// A required array.
    pub fn array(items: impl Into<SchemaPart>) -> Self {
        Self {
            parts: vec![("".into(), items.into())],
            ..Self::new(Type::Array)
        }
    }

    /// A required map.
    pub fn map(keys: impl Into<SchemaPart>, values: impl Into<SchemaPart>) -> Self {
        let parts = vec![("".into(), keys.into()), ("".into(), values.into())];
        Self {
            parts,
            ..Self::new(Type::Map)
        }
    }

    /// Connect's Decimal, with `scale` digits after the point.
    pub fn decimal(scale: i32) -> Self {
        Self::logical(LogicalType::Decimal { scale })
    }

    /// Connect's Date.
    pub fn date() -> Self {
        Self::logical(LogicalType::Date)
    }

    /// Connect's Time.
    pub fn time() -> Self {
        Self::logical(LogicalType::Time)
    }

    /// Connect's Timestamp.
    pub fn timestamp() -> Self {
        Self::logical(LogicalType::Timestamp)
    }

    /// A UUID as text. It is Debezium's `Uuid`, and has the `logicalType` `uuid` in Avro.
    pub fn uuid() -> Self {
        Self::logical(LogicalType::Uuid).parameter(AVRO_LOGICAL_TYPE, "uuid")
    }

    /// A string that is one of `symbols`.
    ///
    /// It is an `enum` in JSON Schema. It is one in Avro and Protobuf under
    /// `generalized.sum.type.support=true`, and a string otherwise.
    ///
    /// ```
    /// use converter_core::{Data, SchemaBuilder};
    ///
    /// #[derive(serde::Serialize)]
    /// enum Status { Paid, Lost }
    ///
    /// let status = SchemaBuilder::enumeration("shop.Status", ["NEW", "PAID"]).build()?;
    /// assert_eq!(Data::serialize(&Status::Paid, &status)?.as_ref().as_str()?, "PAID");
    /// assert!(Data::serialize(&Status::Lost, &status).is_err());
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    pub fn enumeration(
        name: impl Into<Box<str>>,
        symbols: impl IntoIterator<Item: AsRef<str>>,
    ) -> Self {
        let name = name.into();
        let marked = Self::string().name(&*name).parameter(ENUM_PARAMETER, name);
        (symbols.into_iter().enumerate()).fold(marked, |builder, (position, symbol)| {
            let parameter = format!("{ENUM_PARAMETER}.{}", symbol.as_ref());
            builder.parameter(parameter, position.to_string())
        })
    }

    /// A struct of which exactly one member is set. Each member is made optional.
    ///
    /// It is a union in Avro and a `oneOf` in JSON Schema. In Protobuf it is a `oneof` under
    /// `generalized.sum.type.support=true`, and a message otherwise.
    ///
    /// ```
    /// use converter_core::{Data, SchemaBuilder};
    ///
    /// let members = [("number", SchemaBuilder::int64()), ("code", SchemaBuilder::string())];
    /// let id = SchemaBuilder::union("id", members).build()?;
    /// assert_eq!(Data::serialize("A-7", &id)?.field("code")?.as_str()?, "A-7");
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    pub fn union(
        name: impl Into<Box<str>>,
        members: impl IntoIterator<Item = (impl Into<Box<str>>, Self)>,
    ) -> Self {
        let name = name.into();
        let marked = Self::structure()
            .name(&*name)
            .parameter(UNION_PARAMETER, name);
        (members.into_iter()).fold(marked, |union, (name, member)| {
            union.field(name, member.optional())
        })
    }

    /// A required logical type, with its base type, its name and version 1.
    pub fn logical(logical_type: LogicalType) -> Self {
        let builder = Self::new(logical_type.base_type())
            .name(logical_type.name())
            .version(1);
        match logical_type {
            LogicalType::Decimal { scale } => builder.parameter("scale", scale.to_string()),
            LogicalType::VariableScaleDecimal => builder
                // This is Debezium's own doc, which ends up in registered schemas and so must
                // match.
                .doc("Variable scaled decimal")
                .field("scale", Self::int32())
                .field("value", Self::bytes()),
            _ => builder,
        }
    }

    /// Allows null.
    pub fn optional(self) -> Self {
        self.optional_if(true)
    }

    /// Allows null, or forbids it.
    pub fn optional_if(mut self, optional: bool) -> Self {
        self.labels.optional = optional;
        self
    }

    /// Sets the name.
    pub fn name(mut self, name: impl Into<Box<str>>) -> Self {
        self.labels.name = Some(name.into());
        self
    }

    /// Sets the version or, given `None`, removes it.
    pub fn version(mut self, version: impl Into<Option<i32>>) -> Self {
        self.labels.version = version.into();
        self
    }

    /// Sets the documentation.
    pub fn doc(mut self, doc: impl Into<Box<str>>) -> Self {
        self.labels.doc = Some(doc.into());
        self
    }

    /// Adds a parameter. One that is given again keeps its first place and takes its last value.
    pub fn parameter(mut self, name: impl Into<Box<str>>, value: impl Into<Box<str>>) -> Self {
        self.labels.parameters.push((name.into(), value.into()));
        self
    }

    /// Sets the default or, given [`Value::Null`], removes it.
    pub fn default_value(mut self, default: impl Into<Value>) -> Self {
        self.labels.default = Some(default.into()).filter(|default| !default.is_null());
        self
    }

    /// Appends a field to a struct.
    pub fn field(mut self, name: impl Into<Box<str>>, schema: impl Into<SchemaPart>) -> Self {
        self.parts.push((name.into(), schema.into()));
        self
    }

    /// Gives a struct the fields of another in the same [`SchemaGraph`], in place of its own.
    ///
    /// This is how a struct is used inside itself as optional, or with other parameters.
    pub fn fields_of(mut self, other: SchemaId) -> Self {
        self.fields_of = Some(other);
        self.without_fields()
    }

    /// Removes a struct's fields, and keeps its name, version, doc, parameters and default.
    pub fn without_fields(mut self) -> Self {
        if self.labels.base_type == Type::Struct {
            self.parts.clear();
        }
        self
    }

    /// Checks and builds the schema.
    ///
    /// # Errors
    ///
    /// A data error if a field's name is empty or repeated, a default does not fit, a Decimal has
    /// no scale, or the schema is nested more than 1,024 levels deep.
    pub fn build(self) -> Result<Schema> {
        let mut graph = SchemaGraph::new();
        let root = graph.add(self);
        graph.build(root)
    }

    pub(super) fn copy_of(schema: SchemaRef<'_>) -> Self {
        let node = schema.node();
        let edges = node.children.edges.iter();
        let parts = edges
            .map(|edge| (edge.name.clone(), schema.follow(edge).into()))
            .collect();
        Self {
            labels: node.labels.clone(),
            parts,
            fields_of: None,
        }
    }
}

impl Labels {
    pub(super) fn merge_repeated_parameters(&mut self) {
        let mut names = HashSet::new();
        if self.parameters.len() < 2 || self.parameters.iter().all(|(name, _)| names.insert(name)) {
            return;
        }
        let given = std::mem::take(&mut self.parameters);
        // The map has each name's last value, and removing it there leaves only the name's first
        // place.
        let mut last: std::collections::HashMap<_, _> = given.iter().cloned().collect();
        self.parameters = given
            .iter()
            .filter_map(|(name, _)| last.remove_entry(name))
            .collect();
    }
}

impl From<Schema> for SchemaPart {
    fn from(schema: Schema) -> Self {
        Self(Part::Built(schema))
    }
}

impl From<&Schema> for SchemaPart {
    fn from(schema: &Schema) -> Self {
        schema.clone().into()
    }
}

impl From<SchemaRef<'_>> for SchemaPart {
    fn from(schema: SchemaRef<'_>) -> Self {
        schema.to_schema().into()
    }
}

impl From<SchemaBuilder> for SchemaPart {
    fn from(builder: SchemaBuilder) -> Self {
        Self(Part::Described(Box::new(builder)))
    }
}

impl From<SchemaId> for SchemaPart {
    fn from(id: SchemaId) -> Self {
        Self(Part::Declared(id))
    }
}
