//! `__dt_original_type_info`: a column's type in its database, as a schema carries it.

use converter_core::SchemaRef;
use converter_core::data_transfer::{BINARY_HANDLING_MODE, BinaryMode, ORIGINAL_TYPE_INFO};
use converter_core::json_text::Json;
use converter_core::schema_parameters::DECIMAL_PRECISION;

use super::{Dialect, mysql, postgres, ydb};
use crate::Column;

const DOMAIN: &str = "USER-DEFINED:DOMAIN";

/// What a received schema says of its column's type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OriginalType {
    pub(crate) dialect: Dialect,
    /// Without its prefixes.
    pub(crate) name: String,
    /// What a domain resolves to.
    pub(crate) base: Option<String>,
    /// How bytes were made a string.
    pub(crate) binary_mode: Option<BinaryMode>,
    /// The labels of a PostgreSQL enum, if its `allowed` is ambiguous.
    pub(crate) labels: Option<Vec<String>>,
}

impl OriginalType {
    /// The parameter's text for a column, or for the items of its array.
    ///
    /// The properties hold what a receiver cannot do without: a domain's name and base type,
    /// whether a string of bytes is hexadecimal or base64, and an enum's labels.
    pub(crate) fn describe(
        dialect: Dialect,
        type_name: &str,
        column: &Column,
        binary_mode: Option<BinaryMode>,
    ) -> String {
        let labels = ambiguous_labels(column).filter(|_| dialect == Dialect::Postgres);
        let mut properties = Vec::new();
        let original = match (dialect, &column.base) {
            (Dialect::Postgres, Some(base)) => {
                properties.extend([("base", base.as_str()), ("domain", type_name)]);
                format!("pg:{DOMAIN}")
            }
            (Dialect::Postgres, None) => {
                format!("pg:{}{type_name}", postgres::category(type_name, column))
            }
            (Dialect::MySql, _) => format!("mysql:{}", mysql::normalized(type_name)),
            (Dialect::Ydb, _) => format!("ydb:{}", ydb::bare(type_name)),
        };
        properties.extend(binary_mode.map(|mode| (BINARY_HANDLING_MODE.name(), mode.as_str())));
        properties.extend(labels.as_deref().map(|labels| ("labels", labels)));
        let properties = (!properties.is_empty()).then(|| {
            (
                "properties",
                Json::object(properties.iter().map(|&(name, text)| (name, text.into()))),
            )
        });
        Json::object(
            [("original_type", original.into())]
                .into_iter()
                .chain(properties),
        )
        .to_string()
    }

    /// None if the schema has no such parameter, or one that is empty or of another database.
    pub(crate) fn of(schema: SchemaRef<'_>) -> Option<Self> {
        let info: serde_json::Value =
            serde_json::from_str(schema.parameter(ORIGINAL_TYPE_INFO)?).ok()?;
        let property = |name| info.get("properties")?.get(name)?.as_str();
        let (dialect, mut name) = Dialect::strip_prefix(info.get("original_type")?.as_str()?)?;
        if name == DOMAIN {
            name = property("domain").unwrap_or(name);
        }
        for category in ["USER-DEFINED:", "ENUM:", "COMPOSITE:"] {
            name = name.strip_prefix(category).unwrap_or(name);
        }
        let binary_mode = [
            BinaryMode::Base64,
            BinaryMode::Base64UrlSafe,
            BinaryMode::Hex,
        ]
        .into_iter()
        .find(|mode| Some(mode.as_str()) == property(BINARY_HANDLING_MODE.name()));
        let base = property("base").map(str::to_owned);
        // YDB's name has no arguments, but the schema has them.
        let name = match [DECIMAL_PRECISION, "scale"].map(|name| schema.parameter(name)) {
            [Some(precision), Some(scale)]
                if name == "Decimal" && (precision, scale) != ("22", "9") =>
            {
                format!("Decimal({precision},{scale})")
            }
            _ => name.to_owned(),
        };
        (!name.is_empty()).then_some(Self {
            dialect,
            name,
            base,
            binary_mode,
            labels: property("labels").and_then(|labels| serde_json::from_str(labels).ok()),
        })
    }
}

/// An enum's labels as the text of a JSON array, if `allowed` cannot tell them apart. Debezium joins
/// PostgreSQL's with commas, and escapes nothing.
fn ambiguous_labels(column: &Column) -> Option<String> {
    let labels = column.labels.as_ref()?;
    let is_ambiguous = labels
        .iter()
        .any(|it| it.contains(',') || it.ends_with('\\'));
    is_ambiguous.then(|| serde_json::Value::from(labels.clone()).to_string())
}
