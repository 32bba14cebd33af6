//! The settings that `JsonSchemaConverter` has besides those of every registry converter.

use converter_core::{Limits, Loss, Result, Setting, Settings, Side};
use converter_json::internal::{DECIMAL_FORMAT, Dialect, LENIENT, Nulls, PLACEHOLDER, Rules};

pub(crate) const OPEN_OBJECTS: Setting = Setting::boolean(
    "object.additional.properties",
    "Let the registered schema allow members that a struct does not have.",
)
.with_default("true");
const CLOSED_ROWS: Setting = Setting::boolean(
    "dt.json.generate.closed.content.schema",
    "Forbid undeclared columns in a key, or in a value's `before` and `after`.",
)
.with_default("false");
const KEEP_NULLS: Setting = Setting::boolean(
    "ignore.default.for.nullables",
    "Keep a null in an optional field, rather than put the field's default in its place.",
)
.with_default("true")
.with_java_default("false", Loss::NULL);
const INDENT: Setting = Setting::boolean(
    "json.indent.output",
    "Write each member on a line of its own.",
)
.with_default("false");
const OPTIONAL_UNLESS_REQUIRED: Setting = Setting::boolean(
    "use.optional.for.nonrequired",
    "Read a property that `required` does not list as an optional field; unless this is given, \
     only one without `connect.index`.",
)
.with_default("true")
.with_java_default("false", Loss::SCHEMA);
const FLATTEN: Setting = Setting::boolean(
    "flatten.singleton.unions",
    "Read a `oneOf`, `anyOf`, `allOf` or list of types with one entry as that entry.",
)
.with_default("true");
const IGNORE_MODERN: Setting = Setting::boolean(
    "ignore.modern.dialects",
    "Map schemas of the drafts 2019-09 and 2020-12 as if they were of draft 7.",
)
.with_default("false");
pub(crate) const GENERALIZED: Setting = Setting::boolean(
    "generalized.sum.type.support",
    "Spell enums and unions in Connect in the way that all three registry formats share.",
)
.with_default("false");
pub(crate) const VALIDATE: Setting = Setting::boolean(
    "json.fail.invalid.schema",
    "Validate each payload that is read or written against its registered schema.",
)
.with_default("false");

const JAVA_OBJECTS: &str = "It concerns Java objects, which Connect data never becomes.";

pub(crate) const SETTINGS: &[Setting] = &[
    DECIMAL_FORMAT,
    OPEN_OBJECTS,
    CLOSED_ROWS,
    KEEP_NULLS,
    INDENT,
    OPTIONAL_UNLESS_REQUIRED,
    FLATTEN,
    IGNORE_MODERN,
    GENERALIZED,
    VALIDATE,
    LENIENT,
    PLACEHOLDER,
    Setting::text("json.schema.spec.version", JAVA_OBJECTS).ignored(),
    Setting::boolean("json.oneof.for.nullables", JAVA_OBJECTS).ignored(),
    Setting::boolean("json.envelope.detection", JAVA_OBJECTS).ignored(),
    Setting::boolean("json.write.dates.iso8601", JAVA_OBJECTS).ignored(),
    Setting::text("json.default.property.inclusion", JAVA_OBJECTS).ignored(),
    Setting::boolean("json.fail.unknown.properties", JAVA_OBJECTS).ignored(),
    Setting::list("json.schema.scan.packages", JAVA_OBJECTS).ignored(),
    Setting::text("json.key.type", JAVA_OBJECTS).ignored(),
    Setting::text("json.value.type", JAVA_OBJECTS).ignored(),
    Setting::text("type.property", JAVA_OBJECTS).ignored(),
    Setting::list("json.type.allowed.packages", JAVA_OBJECTS).ignored(),
];

/// The parsed settings.
#[derive(Debug)]
pub(crate) struct Options {
    pub(crate) rules: Rules,
    pub(crate) closes_all: bool,
    /// The side whose rows are closed.
    pub(crate) closes_rows_of: Option<Side>,
    pub(crate) indents: bool,
    pub(crate) optional: Optional,
    pub(crate) flattens: bool,
    pub(crate) ignores_modern_drafts: bool,
    pub(crate) is_generalized: bool,
    pub(crate) validates: bool,
}

/// Which properties are read as optional fields.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Optional {
    IfNullable,
    /// A converter lists no property as `required`, and gives each an index.
    UnlessRequiredOrIndexed,
    UnlessRequired,
}

impl Options {
    pub(crate) fn new(side: Side, settings: &Settings) -> Result<Self> {
        let validates = settings.boolean(&VALIDATE);
        if validates && !cfg!(feature = "validation") {
            return Err(settings
                .invalid(
                    &VALIDATE,
                    "this program was built without a JSON Schema validator",
                )
                .with_help(
                    "turn on the feature `json-schema-validation` of `kconv`, or `validation` of \
                     `converter-confluent-json`",
                ));
        }
        let mut rules = Rules::from_settings(settings);
        rules.dialect = Dialect::Confluent;
        if !settings.boolean(&KEEP_NULLS) {
            rules.nulls = Nulls::Replaced;
        }
        let optional = match settings.boolean(&OPTIONAL_UNLESS_REQUIRED) {
            true if settings.is_set(&OPTIONAL_UNLESS_REQUIRED) => Optional::UnlessRequired,
            true => Optional::UnlessRequiredOrIndexed,
            false => Optional::IfNullable,
        };
        Ok(Self {
            rules,
            closes_all: !settings.boolean(&OPEN_OBJECTS),
            closes_rows_of: settings.boolean(&CLOSED_ROWS).then_some(side),
            indents: settings.boolean(&INDENT),
            optional,
            flattens: settings.boolean(&FLATTEN),
            ignores_modern_drafts: settings.boolean(&IGNORE_MODERN),
            is_generalized: settings.boolean(&GENERALIZED),
            validates,
        })
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.rules.limits
    }
}
