//! The columns of one outbox table.

use converter_core::cache::{SchemaCache, SharedSchema};
use converter_core::{
    Data, Error, Kind, LogicalType, Result, Schema, SchemaBuilder, SchemaRef, Setting, Settings,
    Text, Value,
};

use super::settings::{ID, KEY, MISSING, PAYLOAD, Place, Placement, ROUTE_BY, TIMESTAMP, VERSION};
use crate::CACHE_CAPACITY;
use crate::debezium::envelope::Block;
use crate::operand::field_of;

/// The columns as the settings name them.
#[derive(Debug)]
pub(super) struct ColumnNames {
    /// The setting that names each, and the name.
    columns: Vec<(Setting, String)>,
    placements: Vec<Placement>,
    skips_missing: bool,
}

/// The columns as one schema has them.
#[derive(Debug)]
pub(super) struct Table {
    pub(super) after: Block,
    pub(super) id: Column,
    pub(super) key: Column,
    pub(super) payload: Column,
    pub(super) route: Column,
    pub(super) timestamp: Option<Column>,
    version: Option<Column>,
    placed: Vec<(Place, Text, Column)>,
    row_name: Option<String>,
    /// By the payload's schema, the route and the version; `None` if nothing is placed there.
    wrappers: Option<SchemaCache<SharedSchema>>,
}

#[derive(Debug)]
pub(super) struct Column {
    pub(super) name: String,
    pub(super) position: usize,
    pub(super) schema: SharedSchema,
}

impl ColumnNames {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let named = |setting| Some((setting, settings.get(&setting)?.to_owned()));
        Ok(Self {
            columns: [ID, KEY, PAYLOAD, ROUTE_BY, TIMESTAMP, VERSION]
                .into_iter()
                .filter_map(named)
                .collect(),
            placements: Placement::list(settings)?,
            skips_missing: settings.choice(&MISSING) == "ignore",
        })
    }

    pub(super) fn locate(&self, envelope: SchemaRef<'_>) -> Result<Table> {
        let (after, row) = Block::find(envelope, "after")?;
        let named = |wanted: Setting| self.columns.iter().find(|(setting, _)| *setting == wanted);
        let needed = |setting: Setting| {
            Column::new(row, named(setting).map_or("", |(_, name)| name)).map_err(|error| {
                let advice = format!(
                    "set `{}`, or keep other tables away with a predicate",
                    setting.name()
                );
                error.in_field("after").with_help(advice)
            })
        };
        let optional = |setting| named(setting).map(|_| needed(setting)).transpose();
        let placements = self
            .placements
            .iter()
            .filter(|it| !self.skips_missing || row.field(&it.column).is_some());
        let placed =
            placements.map(|it| Ok((it.place, it.alias.clone(), Column::new(row, &it.column)?)));
        let wraps = self
            .placements
            .iter()
            .any(|placement| placement.place == Place::Envelope);
        Ok(Table {
            after,
            payload: needed(PAYLOAD)?,
            id: needed(ID)?,
            key: needed(KEY)?,
            route: needed(ROUTE_BY)?,
            timestamp: optional(TIMESTAMP)?,
            // The version is that of the wrapping struct, so without one its column need not exist.
            version: if wraps { optional(VERSION)? } else { None },
            placed: placed.collect::<Result<_>>()?,
            row_name: row.name().map(str::to_owned),
            wrappers: wraps.then(|| SchemaCache::new(CACHE_CAPACITY)),
        })
    }
}

impl Table {
    pub(super) fn placed(&self, wanted: Place) -> impl Iterator<Item = (&Text, &Column)> {
        self.placed
            .iter()
            .filter(move |(place, ..)| *place == wanted)
            .map(|(_, alias, column)| (alias, column))
    }

    /// Moves the payload out of the row, unless it is placed in the value as well.
    pub(super) fn take_payload(&self, row: &mut [Value]) -> Data {
        let position = self.payload.position;
        let is_needed = self
            .placed(Place::Envelope)
            .any(|(_, column)| column.position == position);
        let value = if is_needed {
            row[position].clone()
        } else {
            row[position].take()
        };
        Data::from_parts(Some(self.payload.schema.get()), value)
    }

    /// The payload, in a struct with the columns that are placed beside it if there are any.
    pub(super) fn wrap(&self, payload: Data, row: &[Value], route: &str) -> Result<Data> {
        let (Some(wrappers), Some(schema)) = (&self.wrappers, payload.schema()) else {
            return Ok(payload);
        };
        let version = self
            .version
            .as_ref()
            .map(|column| column.int32(row))
            .transpose()?
            .flatten();
        let mut version_buffer = itoa::Buffer::new();
        // The schema's name holds the route. Java caches by the payload's schema alone, and so
        // gives a second route the first one's name.
        let scope = [
            version.map_or("", |version| version_buffer.format(version)),
            ":",
            route,
        ]
        .concat();
        let wrapper =
            wrappers.get_or_make(schema, &scope, || self.wrapper(schema, route, version))?;
        let others = self
            .placed(Place::Envelope)
            .map(|(_, column)| row[column.position].clone());
        let values = std::iter::once(payload.into()).chain(others);
        Ok(Data::from_parts(
            Some(wrapper.get()),
            Value::Struct(values.collect()),
        ))
    }

    fn wrapper(&self, payload: &Schema, route: &str, version: Option<i32>) -> Result<SharedSchema> {
        let name = match self
            .row_name
            .as_ref()
            .map(|name| (name, name.rsplit_once('.')))
        {
            Some((_, Some((namespace, last)))) => format!("{namespace}.{route}.{last}"),
            Some((name, None)) => format!("{route}.{name}"),
            None => route.to_owned(),
        };
        let start = SchemaBuilder::structure()
            .name(name)
            .version(version)
            .field("payload", payload);
        let wrapper = self
            .placed(Place::Envelope)
            .fold(start, |wrapper, (alias, column)| {
                wrapper.field(alias.as_str(), column.schema.schema())
            });
        wrapper.build().map(SharedSchema::new)
    }
}

impl Column {
    fn new(row: SchemaRef<'_>, name: &str) -> Result<Self> {
        let field = field_of(row, name)?;
        let schema = SharedSchema::new(field.schema().to_schema());
        Ok(Self {
            name: name.to_owned(),
            position: field.index(),
            schema,
        })
    }

    pub(super) fn data(&self, row: &[Value]) -> Data {
        Data::from_parts(Some(self.schema.get()), row[self.position].clone())
    }

    pub(super) fn int32(&self, row: &[Value]) -> Result<Option<i32>> {
        match &row[self.position] {
            Value::Null => Ok(None),
            Value::Int32(number) => Ok(Some(*number)),
            other => Err(Error::mismatch(Kind::Int32, other).in_field(&self.name)),
        }
    }

    pub(super) fn millis(&self, row: &[Value]) -> Result<Option<i64>> {
        match (&row[self.position], self.schema.schema().logical_type()) {
            (Value::Null, _) => Ok(None),
            (Value::Int64(count), Some(LogicalType::MilliTimestamp)) => Ok(Some(*count)),
            (Value::Int64(count), Some(LogicalType::MicroTimestamp)) => Ok(Some(count / 1000)),
            (Value::Int64(count), Some(LogicalType::NanoTimestamp)) => Ok(Some(count / 1_000_000)),
            _ => Err(Error::data("expected Debezium's Timestamp, MicroTimestamp or NanoTimestamp, found another type")
                .in_field(&self.name)
                .with_help("use a column of timestamps without a time zone")),
        }
    }
}
