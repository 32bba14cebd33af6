//! The members of one schema, and the order that Java writes them in.

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use converter_core::{SchemaRef, Type};

use crate::mapping::ID;

/// The order of a schema's members. Only a boolean departs from it, with its `type` last.
const ORDER: [&str; 17] = [
    "$ref",
    "type",
    "enum",
    CLOSED,
    "title",
    "description",
    "default",
    "id",
    "connect.index",
    "connect.version",
    "connect.type",
    "connect.parameters",
    ORIGINAL_TYPE_INFO,
    "properties",
    "items",
    "additionalProperties",
    "oneOf",
];
/// `"additionalProperties":false`, which has another place than a map's schema of that name.
pub(super) const CLOSED: &str = "closed";

/// A schema's members, in any order.
#[derive(Default)]
pub(super) struct Members(Vec<(&'static str, Json)>);

impl Members {
    pub(super) fn reference(id: &str) -> Self {
        Self(vec![("$ref", id.into())])
    }

    /// About the bytes of their text.
    pub(super) fn text_size(&self) -> usize {
        self.0
            .iter()
            .map(|(_, value)| value.to_string().len())
            .sum()
    }

    pub(super) fn add(&mut self, name: &'static str, value: Option<impl Into<Json>>) {
        self.0.extend(value.map(|value| (name, value.into())));
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(known, _)| *known == name)
    }

    pub(super) fn or_null(mut self, schema: SchemaRef<'_>) -> Self {
        let null = Json::object([("type", "null".into())]);
        let id = schema.parameter(ID);
        let has_made_up_id = id.is_none() && self.has("id");
        // What refers to a made-up id adds a null of its own, which must match only once.
        if !has_made_up_id
            && let Some((_, Json::Array(branches))) = self.0.iter_mut().find(|it| it.0 == "oneOf")
        {
            branches.insert(0, null);
            return self;
        }
        // Java puts an optional struct's id both on the `oneOf` and on the object inside it.
        let is_struct = schema.base_type() == Type::Struct && !self.has("$ref");
        let mut outer = Self::default();
        outer.add("id", id.filter(|_| is_struct));
        outer.add("oneOf", Some(Json::Array(vec![null, self.into_json()])));
        outer
    }

    pub(super) fn into_json(mut self) -> Json {
        self.0
            .sort_by_key(|(name, value)| match (*name, value.as_str()) {
                ("type", Some("boolean")) => Some(ORDER.len()),
                _ => ORDER.iter().position(|known| known == name),
            });
        let spelled = |name| {
            if name == CLOSED {
                "additionalProperties"
            } else {
                name
            }
        };
        Json::object(
            self.0
                .into_iter()
                .map(|(name, value)| (spelled(name), value)),
        )
    }
}
