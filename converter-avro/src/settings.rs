//! The settings that are special to Avro.

use converter_core::{Limits, Loss, Params, Result, SchemaRef, Setting, Settings, Value};
use converter_registry::Vendor;

pub(crate) const META_DATA: Setting = Setting::boolean(
    "connect.meta.data",
    "Whether to write Connect's names, docs and parameters into Avro schemas, and to read them back.",
)
.with_default("true");
const IGNORE_DEFAULT: Setting = Setting::boolean(
    "ignore.default.for.nullables",
    "Whether a null in an optional field that has a default is written as null, and not as the default.",
)
.with_default("true")
.with_java_default("false", Loss::NULL);
pub(crate) const ENHANCED: Setting = flag(
    "enhanced.avro.schema.support",
    "Whether to write enums as enums, and to name a union's fields by their types' full names.",
);
pub(crate) const GENERALIZED: Setting = flag(
    "generalized.sum.type.support",
    "Whether to mark enums and unions in the way that all three registry formats understand.",
);
pub(crate) const SCRUB_NAMES: Setting = flag(
    "scrub.invalid.names",
    "Whether to rewrite the names of records and fields that Avro does not allow.",
);
pub(crate) const OPTIONAL_MAP_KEYS: Setting = flag(
    "allow.optional.map.keys",
    "Whether a map with optional string keys becomes an Avro map, and not an array of pairs.",
);
const FLATTEN_UNIONS: Setting = Setting::boolean(
    "flatten.singleton.unions",
    "Whether a union of one type is read as that type.",
)
.with_default("true");
const DISCARD: Setting = flag(
    "discard.type.doc.default",
    "Whether to treat docs and defaults as older versions did, which did not tell a field's from its type's.",
);
const FAIL_ON_TRAILING_DATA: Setting = Setting::boolean(
    "avro.fail.on.trailing.data",
    "Whether bytes after the value are an error.",
)
.with_default("true")
.with_java_default("false", Loss::NONE);

pub(crate) const SETTINGS: &[Setting] = &[
    META_DATA,
    IGNORE_DEFAULT,
    ENHANCED,
    GENERALIZED,
    SCRUB_NAMES,
    OPTIONAL_MAP_KEYS,
    FLATTEN_UNIONS,
    DISCARD,
    FAIL_ON_TRAILING_DATA,
    flag(
        "avro.use.logical.type.converters",
        "Chooses the Java classes of logical types.",
    )
    .ignored(),
    flag(
        "avro.remove.java.properties",
        "Applies to generated Java classes only.",
    )
    .ignored(),
    flag(
        "avro.reflection.allow.null",
        "Applies to Java's reflection only.",
    )
    .ignored(),
    flag(
        "specific.avro.reader",
        "It needs generated Java classes; leave it unset.",
    )
    .refused(),
];

const fn flag(name: &'static str, doc: &'static str) -> Setting {
    Setting::boolean(name, doc).with_default("false")
}

/// The parsed settings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) meta_data: bool,
    pub(crate) replace_null_with_default: bool,
    pub(crate) enhanced: bool,
    pub(crate) generalized: bool,
    pub(crate) scrub_names: bool,
    pub(crate) optional_map_keys: bool,
    pub(crate) flatten_unions: bool,
    pub(crate) discard_type_doc_default: bool,
    pub(crate) fail_on_trailing_data: bool,
    pub(crate) allowed: Loss,
    pub(crate) limits: Limits,
    /// Whose converter this is, unless it is Confluent's.
    pub(crate) vendor: Option<Vendor>,
}

impl Options {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            meta_data: settings.boolean(&META_DATA),
            replace_null_with_default: !settings.boolean(&IGNORE_DEFAULT),
            enhanced: settings.boolean(&ENHANCED),
            generalized: settings.boolean(&GENERALIZED),
            scrub_names: settings.boolean(&SCRUB_NAMES),
            optional_map_keys: settings.boolean(&OPTIONAL_MAP_KEYS),
            flatten_unions: settings.boolean(&FLATTEN_UNIONS),
            discard_type_doc_default: settings.boolean(&DISCARD),
            fail_on_trailing_data: settings.boolean(&FAIL_ON_TRAILING_DATA),
            allowed: settings.allowed_loss(),
            limits: Limits::from_settings(settings),
            vendor: None,
        }
    }

    /// Takes a converter's settings, and lets those for its registry pass.
    pub(crate) fn without_registry(params: &Params) -> Result<Self> {
        let table = [SETTINGS, Limits::SETTINGS, &[Loss::SETTING]].concat();
        Ok(Self::new(&Settings::read_among_others(params, &table)?))
    }

    /// The options that give the schema which a person would write.
    pub(crate) fn idiomatic(self) -> Self {
        Self {
            meta_data: false,
            generalized: true,
            discard_type_doc_default: false,
            ..self
        }
    }

    /// Whether schemas are mapped as in Java, which knows four logical types, renames no type and
    /// converts no unit.
    pub(crate) fn has_javas_schemas(&self) -> bool {
        self.allowed.contains(Loss::SCHEMA)
    }

    /// Whether defaults are read as in Java, which drops an optional field's and gives a named
    /// type's to all its uses.
    pub(crate) fn has_javas_defaults(&self) -> bool {
        self.allowed.contains(Loss::NULL)
    }

    /// Whether the body of a schema that is just `bytes` has no length before it. Only Confluent's
    /// serializer leaves that out.
    pub(crate) fn has_bare_bytes(&self) -> bool {
        self.vendor.is_none()
    }

    /// The default that is written in the place of a field's null, if any.
    pub(crate) fn default_for_null<'a>(&self, field: SchemaRef<'a>) -> Option<&'a Value> {
        field
            .default_value()
            .filter(|_| self.replace_null_with_default || !field.is_optional())
    }
}
