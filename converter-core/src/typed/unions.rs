//! Unions and enums, in the spellings of the Avro, JSON Schema and Protobuf converters.

use std::collections::HashSet;

use crate::schema::UNION_PARAMETER;
use crate::text::Quoted;
use crate::{DataRef, Error, Field, LogicalType, Result, SchemaRef, Type};

pub(crate) const ONEOF_PREFIX: &str = "io.confluent.connect.protobuf.Union.";
pub(crate) const AVRO_UNION: &str = "io.confluent.connect.avro.Union";
const ENUM_SYMBOL_PREFIXES: [&str; 4] = [
    "io.confluent.connect.avro.Enum.",
    "io.confluent.connect.json.Enum.",
    "io.confluent.connect.protobuf.Enum.",
    "org.apache.kafka.connect.data.Enum.",
];

/// Whether this is a struct of which one field is set.
pub(crate) fn is_union(schema: SchemaRef<'_>) -> bool {
    let is_named_so = |name: &str| {
        matches!(name, AVRO_UNION | crate::one_of::NAME) || name.starts_with(ONEOF_PREFIX)
    };
    schema.base_type() == Type::Struct
        && (schema.name().is_some_and(is_named_so) || schema.parameter(UNION_PARAMETER).is_some())
}

/// Whether a union is Protobuf's, whose members have names of their own.
pub(crate) fn is_oneof(union: SchemaRef<'_>) -> bool {
    union
        .name()
        .is_some_and(|name| name.starts_with(ONEOF_PREFIX))
        || union
            .parameter(UNION_PARAMETER)
            // With generalized unions, the parameter holds a `oneof`'s name, or this made-up one
            // for others.
            .is_some_and(|name| !name.starts_with("connect_union_"))
}

/// Whether a member goes by its position. One with a name of its own is never taken for another.
pub(super) fn is_anonymous(union: SchemaRef<'_>, member: Field<'_>) -> bool {
    let is_unnamed = member.schema().name().is_none() || member.schema().logical_type().is_some();
    is_unnamed && is_union(union) && !is_oneof(union)
}

/// The member of a union that is set.
pub(crate) fn member_of(union: DataRef<'_>) -> Result<Option<(Field<'_>, DataRef<'_>)>> {
    let fields = union.schema().into_iter().flat_map(SchemaRef::fields);
    let mut set = fields
        .zip(union.fields()?)
        .filter(|(_, (_, member))| !member.is_null());
    match (set.next(), set.next()) {
        (first, None) => Ok(first.map(|(field, (_, member))| (field, member.unnamed()))),
        _ => Err(Error::data("two members of the union are set")),
    }
}

/// What a union holds, or else the data itself.
pub(crate) fn through_unions(data: DataRef<'_>) -> Result<DataRef<'_>> {
    through(data, |_| true)
}

/// As [`through_unions`], but it stops at a union that has a [`named_member`].
pub(crate) fn through_anonymous_unions(data: DataRef<'_>) -> Result<DataRef<'_>> {
    through(data, |union| !needs_member_names(union))
}

/// The member that is set, if this is a union whose values do not tell which member they are.
pub(crate) fn named_member(data: DataRef<'_>) -> Result<Option<(&str, DataRef<'_>)>> {
    if data.is_null()
        || !data
            .schema()
            .is_some_and(|it| is_union(it) && needs_member_names(it))
    {
        return Ok(None);
    }
    Ok(member_of(data)?.map(|(field, member)| (field.name(), member)))
}

fn through(mut data: DataRef<'_>, enters: fn(SchemaRef<'_>) -> bool) -> Result<DataRef<'_>> {
    while let Some(union) = data.schema().filter(|&it| !data.is_null() && is_union(it)) {
        data = match member_of(data)? {
            None => DataRef::new(None, &crate::Value::Null),
            Some((_, member)) if enters(union) => member,
            Some(_) => break,
        };
    }
    Ok(data)
}

/// A `oneof`'s members are fields with a meaning of their own, and Avro's records may differ in
/// nothing but their names. JSON Schema's branches have no names in a message.
pub(crate) fn needs_member_names(union: SchemaRef<'_>) -> bool {
    let has_twin_records = || {
        let mut records = union
            .fields()
            .map(Field::schema)
            .filter(|it| it.base_type() == Type::Struct);
        let mut shapes = HashSet::new();
        !records.all(|it| shapes.insert(it.fields().map(Field::name).collect::<Vec<_>>()))
    };
    is_oneof(union) || union.name() == Some(AVRO_UNION) && has_twin_records()
}

/// Whether a Rust variant is named after a union's field, or after that field's type.
pub(super) fn names_member(variant: &str, member: Field<'_>) -> bool {
    let names = [Some(member.name()), member.schema().name()]
        .into_iter()
        .flatten();
    names
        .filter_map(|name| name.rsplit('.').next())
        .any(|name| is_alike(variant, name))
}

/// The name of a Protobuf `oneof`, without the number that its field has been given.
pub(crate) fn oneof_name(field: Field<'_>) -> Option<&str> {
    let (name, number) = field.name().rsplit_once('_')?;
    (number.parse::<u32>().is_ok() && is_union(field.schema())).then_some(name)
}

/// The symbols of an enum. Other schemas have none.
pub(crate) fn symbols(schema: SchemaRef<'_>) -> impl Iterator<Item = &str> + Clone {
    let is_debeziums = schema.logical_type() == Some(LogicalType::Enum);
    let allowed = schema.parameter("allowed").filter(|_| is_debeziums);
    let declared = schema.parameters().filter_map(|(name, _)| {
        ENUM_SYMBOL_PREFIXES
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix))
    });
    allowed
        .into_iter()
        .flat_map(|list| list.split(','))
        .chain(declared)
}

/// `name` itself if it is a candidate, or else the only one that is spelled alike.
pub(super) fn pick<'a>(
    name: &str,
    candidates: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    candidates
        .clone()
        .find(|&candidate| candidate == name)
        .or_else(|| {
            let mut alike = candidates.filter(|candidate| is_alike(candidate, name));
            alike.next().filter(|_| alike.next().is_none())
        })
}

/// A symbol less the name of its enum, which Protobuf's style puts in front: `STATUS_PAID` of
/// `Status` gives `PAID`.
pub(crate) fn without_enum_name<'a>(symbol: &'a str, of_enum: SchemaRef<'_>) -> Option<&'a str> {
    let name = of_enum.name()?.rsplit('.').next()?;
    let mut ends = symbol.match_indices('_').map(|(end, _)| end);
    ends.find(|&end| is_alike(name, &symbol[..end]))
        .map(|end| &symbol[end + 1..])
}

/// `InProgress` is like `IN_PROGRESS` and `in progress`.
pub(crate) fn is_alike(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes()
            .filter(|byte| !b"_- ".contains(byte))
            .map(|byte| byte.to_ascii_lowercase())
    }
    // Between digits a dash is no mere separator: `1-2` is not `12`.
    !one.starts_with(|first: char| !first.is_alphabetic()) && letters(one).eq(letters(other))
}

#[cold]
pub(crate) fn none_of<'a>(expected: impl Iterator<Item = &'a str>) -> Error {
    const MOST_SHOWN: usize = 20;
    let mut names: Vec<_> = expected
        .take(MOST_SHOWN + 1)
        .map(|name| Quoted(name).to_string())
        .collect();
    if let Some(last) = names.get_mut(MOST_SHOWN) {
        *last = "…".into();
    }
    Error::data(format!(
        "expected one of {}, found another",
        names.join(", ")
    ))
}
