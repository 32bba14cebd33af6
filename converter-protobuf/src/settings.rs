//! The settings that are Protobuf's own.

use converter_core::{Limits, Loss, Setting, Settings, TimeUnit, one_of};

use crate::schema::{Scalar, names};

const OPTIONAL_FOR_NULLABLES: Setting = switch(
    "optional.for.nullables",
    "Keep nulls by labelling optional fields `optional`. Unless it is written, it yields to `wrapper.for.nullables` and does not act on reading, where it makes other scalars required.",
)
.with_default("true")
.with_java_default("false", Loss::NULL);
pub(crate) const WRAPPER_FOR_NULLABLES: Setting = switch(
    "wrapper.for.nullables",
    "Keep nulls by wrapping optional primitives; on reading, other scalars are required.",
);
pub(crate) const GENERALIZED_SUM_TYPES: Setting = switch(
    "generalized.sum.type.support",
    "Mark enums and unions with the parameters that Avro and JSON Schema understand too.",
);
const IGNORE_DEFAULTS: Setting = switch(
    "ignore.default.for.nullables",
    "Write a null as null even if its field has a default.",
)
.with_default("true")
.with_java_default("false", Loss::NULL);
pub(crate) const SCRUB_NAMES: Setting = switch(
    "scrub.invalid.names",
    "Replace the characters that Protobuf forbids in names.",
);
const SKIP_KNOWN_TYPES: Setting = switch(
    "skip.known.types",
    "Import built-in files without a reference, in place of registering them first.",
)
.with_default("true");
const PATH_STRATEGY: &str =
    "io.confluent.kafka.serializers.subject.DefaultReferenceSubjectNameStrategy";
const QUALIFIED_STRATEGY: &str =
    "io.confluent.kafka.serializers.subject.QualifiedReferenceSubjectNameStrategy";
const REFERENCE_STRATEGY: Setting = Setting::choice(
    "reference.subject.name.strategy",
    &[PATH_STRATEGY, QUALIFIED_STRATEGY],
    "An import's subject: its path, or if qualified `google.type.date` for `google/type/date.proto`.",
)
.with_default(PATH_STRATEGY);
const REFERENCE_LOOKUP_ONLY: Setting = switch(
    "reference.lookup.only",
    "Look imports up, and never register them.",
);
pub(crate) const FULL_NAMES: Setting = switch(
    "enhanced.protobuf.schema.support",
    "On reading, name schemas in full, with their package and enclosing messages.",
);
pub(crate) const INT_FOR_ENUMS: Setting =
    switch("int.for.enums", "Read an enum as its number, not its name.");
const OPTIONAL_FOR_PROTO2: Setting = switch(
    "optional.for.proto2",
    "Read an absent proto2 scalar or enum as null, not as its default.",
)
.with_default("true");
const WRAPPER_FOR_RAW_PRIMITIVES: Setting = switch(
    "wrapper.for.raw.primitives",
    "Read wrappers such as `Int32Value` as primitives.",
)
.with_default("true");
const STRUCT_FOR_NULLS: Setting = switch(
    "generate.struct.for.nulls",
    "Read every absent field outside a oneof as its default, and a message as an empty one.",
);
const INDEX_FOR_UNIONS: Setting = switch(
    "generate.index.for.unions",
    "Name a oneof's field with its position, as in `kind_0`.",
)
.with_default("true");
pub(crate) const FLATTEN_UNIONS: Setting = switch(
    "flatten.unions",
    "Read a oneof's members as fields of the enclosing struct.",
);
const ZERO_DEFAULTS: Setting = switch(
    "zero.as.default",
    "On reading, give each field without presence its zero as a default, so that JSON may leave it out.",
);
pub(crate) const TIME_PRECISION: Setting = Setting::choice(
    "time.precision",
    &["milliseconds", "microseconds", "nanoseconds"],
    "Read `Timestamp` and `TimeOfDay` as Connect's Timestamp and Time, or as an int64 of a finer unit.",
)
.with_default("milliseconds");
pub(crate) const UINT64_MODE: Setting = Setting::choice(
    "uint64.handling.mode",
    &["long", "precise"],
    "Read `uint64`, `fixed64` and `UInt64Value` as an int64, or as a Decimal, which holds them all.",
)
.with_default("long");
const NO_CLASSES: &str = "Java classes cannot be loaded here; leave it unset.";

pub(crate) const SETTINGS: &[Setting] = &[
    OPTIONAL_FOR_NULLABLES,
    WRAPPER_FOR_NULLABLES,
    GENERALIZED_SUM_TYPES,
    IGNORE_DEFAULTS,
    SCRUB_NAMES,
    SKIP_KNOWN_TYPES,
    REFERENCE_STRATEGY,
    REFERENCE_LOOKUP_ONLY,
    FULL_NAMES,
    INT_FOR_ENUMS,
    OPTIONAL_FOR_PROTO2,
    WRAPPER_FOR_RAW_PRIMITIVES,
    STRUCT_FOR_NULLS,
    INDEX_FOR_UNIONS,
    FLATTEN_UNIONS,
    ZERO_DEFAULTS,
    TIME_PRECISION,
    UINT64_MODE,
    switch("derive.type", NO_CLASSES).refused(),
    Setting::text("specific.protobuf.key.type", NO_CLASSES)
        .with_default("java.lang.Object")
        .refused(),
    Setting::text("specific.protobuf.value.type", NO_CLASSES)
        .with_default("java.lang.Object")
        .refused(),
];

const fn switch(name: &'static str, doc: &'static str) -> Setting {
    Setting::boolean(name, doc).with_default("false")
}

/// The parsed settings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    /// Whether the user has set `optional.for.nullables=true`. Its default does not affect reading.
    pub(crate) optional_for_nullables: bool,
    /// Whether optional fields are written with the label `optional`.
    pub(crate) labels_optional: bool,
    /// Whether a null may be left out of a field where that reads as zero.
    pub(crate) null_as_zero: bool,
    pub(crate) wrapper_for_nullables: bool,
    pub(crate) generalized_sum_types: bool,
    pub(crate) ignore_defaults: bool,
    /// Whether a null that is lost in any case becomes its default, as in Java, and not zero.
    pub(crate) default_over_zero: bool,
    scrub_names: bool,
    pub(crate) skip_known_types: bool,
    qualifies_references: bool,
    pub(crate) reference_lookup_only: bool,
    pub(crate) full_names: bool,
    pub(crate) int_for_enums: bool,
    pub(crate) optional_for_proto2: bool,
    pub(crate) wrapper_for_raw_primitives: bool,
    pub(crate) struct_for_nulls: bool,
    pub(crate) index_for_unions: bool,
    pub(crate) flatten_unions: bool,
    pub(crate) keeps_package: bool,
    pub(crate) zero_defaults: bool,
    pub(crate) time_unit: TimeUnit,
    uint64_as_decimal: bool,
    pub(crate) allowed: Loss,
    pub(crate) limits: Limits,
}

impl Options {
    pub(crate) fn new(settings: &Settings) -> Self {
        let written = |switch| settings.is_set(switch).then(|| settings.boolean(switch));
        let (optional, allowed) = (written(&OPTIONAL_FOR_NULLABLES), settings.allowed_loss());
        let wrapper_for_nullables = settings.boolean(&WRAPPER_FOR_NULLABLES);
        Self {
            optional_for_nullables: optional == Some(true),
            labels_optional: optional
                .unwrap_or(settings.boolean(&OPTIONAL_FOR_NULLABLES) && !wrapper_for_nullables),
            null_as_zero: optional == Some(false) || allowed.contains(Loss::NULL),
            wrapper_for_nullables,
            generalized_sum_types: settings.boolean(&GENERALIZED_SUM_TYPES),
            ignore_defaults: settings.boolean(&IGNORE_DEFAULTS),
            default_over_zero: written(&IGNORE_DEFAULTS) != Some(true),
            scrub_names: settings.boolean(&SCRUB_NAMES),
            skip_known_types: settings.boolean(&SKIP_KNOWN_TYPES),
            qualifies_references: settings.choice(&REFERENCE_STRATEGY) == QUALIFIED_STRATEGY,
            reference_lookup_only: settings.boolean(&REFERENCE_LOOKUP_ONLY),
            full_names: settings.boolean(&FULL_NAMES),
            int_for_enums: settings.boolean(&INT_FOR_ENUMS),
            optional_for_proto2: settings.boolean(&OPTIONAL_FOR_PROTO2),
            wrapper_for_raw_primitives: settings.boolean(&WRAPPER_FOR_RAW_PRIMITIVES),
            struct_for_nulls: settings.boolean(&STRUCT_FOR_NULLS),
            index_for_unions: settings.boolean(&INDEX_FOR_UNIONS),
            flatten_unions: settings.boolean(&FLATTEN_UNIONS),
            keeps_package: written(&FULL_NAMES) != Some(false) && !allowed.contains(Loss::SCHEMA),
            zero_defaults: settings.boolean(&ZERO_DEFAULTS),
            time_unit: match settings.choice(&TIME_PRECISION) {
                "microseconds" => TimeUnit::Microseconds,
                "nanoseconds" => TimeUnit::Nanoseconds,
                _ => TimeUnit::Milliseconds,
            },
            uint64_as_decimal: settings.choice(&UINT64_MODE) == "precise",
            allowed,
            limits: Limits::from_settings(settings),
        }
    }

    /// Whether a scalar is read as a Decimal.
    pub(crate) fn is_decimal(&self, scalar: Scalar) -> bool {
        self.uint64_as_decimal && scalar.is_unsigned_64()
    }

    /// A field's name, or one part of a schema's, as it is written.
    pub(crate) fn scrubbed(&self, name: &str) -> String {
        // `JsonSchemaConverter` makes up these names for a union's members, so no user can mend them.
        if self.scrub_names || name.starts_with(one_of::FIELD_PREFIX) {
            names::scrub(name)
        } else {
            name.to_owned()
        }
    }

    /// The subject of the import at `path`.
    pub(crate) fn reference_subject(&self, path: &str) -> String {
        match self.qualifies_references {
            true => path
                .strip_suffix(".proto")
                .unwrap_or(path)
                .replace('/', "."),
            false => path.to_owned(),
        }
    }
}
