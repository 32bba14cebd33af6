//! What a schema's own keywords say.

use converter_core::Result;
use converter_core::json_text::Json;

use super::{Draft, Node, Types};

/// The keywords that apply other schemas to the same value.
const COMBINING: [&str; 7] = [
    "$ref",
    "allOf",
    "oneOf",
    "anyOf",
    "if",
    "dependencies",
    "dependentSchemas",
];
/// Those that describe its members or items.
const DESCRIBING: [&str; 7] = [
    "properties",
    "patternProperties",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "items",
    "prefixItems",
];

impl<'d> Node<'d> {
    /// The members of `properties`, in the order of the text.
    pub(crate) fn properties(self) -> Result<Vec<(&'d str, Self)>> {
        let Some(properties) = self.get("properties") else {
            return Ok(Vec::new());
        };
        properties
            .json
            .as_object()
            .ok_or_else(|| self.fault("properties", "must be an object"))?;
        self.spend(properties.members().map(|(name, _)| name.len() + 1).sum())?;
        Ok(properties.members().collect())
    }

    /// The values that `const` or `enum` allow, if either is there.
    pub(crate) fn symbols(self) -> Result<Option<Vec<Self>>> {
        // Draft 4 has no `const`.
        let constant = self.get("const").filter(|_| self.draft() > Draft::V4);
        Ok(self
            .list("enum")?
            .or(constant.map(|constant| vec![constant])))
    }

    pub(crate) fn required(self) -> impl Iterator<Item = &'d str> {
        self.each("required").filter_map(|name| name.json.as_str())
    }

    /// The `default`, unless it is null.
    pub(crate) fn default(self) -> Option<&'d Json> {
        Some(self.get("default")?.json).filter(|&default| *default != Json::Null)
    }

    /// Whether there is a default of a type that the schema allows, and among its symbols.
    pub(crate) fn has_fitting_default(self) -> bool {
        self.default().is_some_and(|default| {
            let symbols = self
                .symbols()
                .ok()
                .flatten()
                .filter(|_| default.as_str().is_some());
            self.types().meets(Types::of_value(default))
                && symbols.is_none_or(|symbols| symbols.iter().any(|symbol| symbol.json == default))
        })
    }

    pub(crate) fn allows_nothing(self) -> bool {
        self.json.as_bool() == Some(false)
    }

    pub(crate) fn is_combined(self) -> bool {
        COMBINING.iter().any(|keyword| self.has(keyword))
    }

    /// Whether another keyword than this leads to further schemas.
    pub(crate) fn has_structure_besides(self, keyword: &str) -> bool {
        COMBINING
            .iter()
            .chain(&DESCRIBING)
            .any(|other| *other != keyword && self.has(other))
    }
}
