//! Whether a field of a message can hold the values of a Connect schema.

use converter_core::text::Quoted;
use converter_core::{Error, Kind, Result, SchemaRef};

use super::compile::Compiler;
use super::plan::Op;
use crate::mapping::STRUCT_SUFFIX;
use crate::mapping::marks::DefaultType;
use crate::schema::{FieldType, Label, LinkedField, Scalar, WellKnown, names};

/// How closely a message must match the data's schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    /// Each value needs a field of its name that can hold it.
    Lax,
    /// Also, types have the names and encodings that the data's own schema would give them.
    Strict,
}

impl Fit {
    pub(crate) const ADVICE: &str = "to write it all the same, turn `latest.compatibility.strict` or `id.compatibility.strict` off";
}

impl Compiler<'_> {
    /// Whether a field's type is the one that the schema would be given, or is encoded like it.
    pub(super) fn has_own_type(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Result<bool> {
        let name = self.pool.name_of(to.of_type);
        let scalar = match to.of_type {
            FieldType::Scalar(scalar) => Some(scalar),
            FieldType::Enum(_) => Some(Scalar::Int32),
            FieldType::Message(_) => None,
        };
        let is_like = |own| scalar.is_some_and(|scalar| scalar.is_encoded_like(own));
        Ok(match self.options.default_type(schema)? {
            DefaultType::Scalar(own) => is_like(own),
            DefaultType::Enum(_) => is_like(Scalar::Int32),
            // A count of micro- or nanoseconds is an int64 too.
            DefaultType::Known(WellKnown::TimeOfDay | WellKnown::Timestamp) if scalar.is_some() => {
                is_like(Scalar::Int64)
            }
            DefaultType::Known(known) => known.full_name() == name,
            DefaultType::Struct => schema.name().is_none_or(|own| {
                let rest =
                    names::short(name).strip_prefix(&self.options.scrubbed(names::short(own)));
                matches!(rest, Some("" | STRUCT_SUFFIX))
            }),
        })
    }

    pub(super) fn cannot_hold(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Result<Op> {
        self.cannot_hold_kind(Kind::of(schema), to)
    }

    /// Unless the check is strict, only a value that is not null fails.
    pub(super) fn cannot_hold_kind(&self, kind: Kind, to: &LinkedField) -> Result<Op> {
        let error = Error::data(format!("{} cannot hold {kind}", self.describe(to)))
            .with_help("convert the field, or register a schema that fits the data");
        if self.fit == Fit::Strict {
            Err(error)
        } else {
            Ok(Op::Refuse(error))
        }
    }

    pub(super) fn type_differs(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Error {
        let (field, kind) = (self.describe(to), Kind::of(schema));
        Error::data(format!(
            "{field} has another name or encoding than {kind} of this schema"
        ))
        .with_help(Fit::ADVICE)
    }

    fn describe(&self, to: &LinkedField) -> String {
        let label = if to.label == Label::Repeated {
            "repeated "
        } else {
            ""
        };
        format!(
            "the schema's {label}{}",
            Quoted(self.pool.name_of(to.of_type))
        )
    }
}
