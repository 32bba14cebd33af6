//! A fourth registry format and a wire format of your own, in a `Pipeline`.
//!
//! The format is tab-separated strings, whose schema is the line of their
//! names. The wire format puts the schema's id into a header, as text.

use std::borrow::Cow;

use kconv::registry::format::{Derived, Reading, RegistryConverter, SchemaFormat, Target};
use kconv::registry::wire::{Frame, Tag, WireContext, WireFormat};
use kconv::registry::{Resolved, SchemaType, WireId};
use kconv::{
    Blocking, Data, Error, Header, Message, MessageBuffer, Params, Pipeline, Plugin, Plugins,
    Result, Schema, SchemaBuilder, Setting, Settings, Side, Value,
};

struct Tsv;

impl SchemaFormat for Tsv {
    const SCHEMA_TYPE: SchemaType = SchemaType::Other("TSV");
    const CLASS: &'static str = "com.example.TsvConverter";
    const SETTINGS: &'static [Setting] = &[];

    /// The line of names.
    type Parsed = String;
    /// Columns are written in the struct's order, so writing needs no plan.
    type WritePlan = ();
    /// The struct that rows are read into, and its number of fields.
    type ReadPlan = (Schema, usize);

    fn new(_: Side, _: &Settings) -> Result<Self> {
        Ok(Self)
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        let schema = schema.ok_or_else(|| Error::data("TSV needs a schema"))?;
        let names: Vec<_> = schema.fields().map(|field| field.name()).collect();
        if names.is_empty() || names.iter().any(|name| name.contains('\t')) {
            return Err(Error::data("TSV needs a struct whose names hold no tab"));
        }
        Ok(Derived::new(names.join("\t")))
    }

    fn parse(&self, schema: &Resolved) -> Result<String> {
        Ok(schema.schema.text.clone())
    }

    fn write_plan(&self, schema: Option<&Schema>, target: Target<'_, String>) -> Result<()> {
        match target {
            Target::Registered { schema: names, .. } | Target::Written { schema: names, .. }
                if *names != self.derive(schema)?.text =>
            {
                Err(Error::data("the registered schema has other columns"))
            }
            _ => Ok(()),
        }
    }

    fn read_plan(&self, reading: Reading<'_, String>) -> Result<(Schema, usize)> {
        let names = reading.writer.schema;
        if reading.reader.is_some_and(|reader| reader.schema != names) {
            return Err(Error::data("the latest schema has other columns"));
        }
        let add = |row: SchemaBuilder, name| row.field(name, SchemaBuilder::string());
        let row = names.split('\t').fold(SchemaBuilder::structure(), add);
        Ok((row.build()?, names.split('\t').count()))
    }

    fn connect_schema(&self, (schema, _): &(Schema, usize)) -> Option<Schema> {
        Some(schema.clone())
    }

    fn write(&self, (): &(), value: &Value, out: &mut Vec<u8>) -> Result<()> {
        let Value::Struct(cells) = value else {
            return Err(Error::data("expected a struct"));
        };
        for (index, cell) in cells.iter().enumerate() {
            match cell {
                Value::String(text) if !text.contains('\t') => {
                    out.extend((index > 0).then_some(b'\t'));
                    out.extend_from_slice(text.as_bytes());
                }
                _ => return Err(Error::data("expected a string without tabs")),
            }
        }
        Ok(())
    }

    fn read(&self, (schema, width): &(Schema, usize), body: &[u8]) -> Result<Data> {
        let line = str::from_utf8(body).map_err(|_| Error::data("expected UTF-8"))?;
        let cells: Vec<_> = line.split('\t').map(Value::from).collect();
        if cells.len() != *width {
            return Err(Error::data(format!("expected {width} columns")));
        }
        Data::new(schema, Value::Struct(cells))
    }
}

#[derive(Debug)]
struct IdInHeader;

fn header_name(side: Side) -> &'static str {
    match side {
        Side::Key => "key-schema",
        Side::Value => "value-schema",
    }
}

impl WireFormat for IdInHeader {
    fn split<'a>(
        &'a self,
        cx: &WireContext<'_>,
        headers: &'a [Header],
        bytes: &'a [u8],
    ) -> Result<(&'a [u8], Cow<'a, [u8]>)> {
        let name = header_name(cx.side);
        let header = headers.iter().rfind(|header| header.name == name);
        match header.and_then(|header| header.value.as_deref()) {
            Some(tag) => Ok((tag, bytes.into())),
            None => Err(Error::data(format!("it has no header `{name}`"))),
        }
    }

    fn parse_tag(&self, _: &WireContext<'_>, tag: &[u8]) -> Result<Tag> {
        let id = String::from_utf8_lossy(tag).parse();
        let id = id.map_err(|_| Error::data("its schema's id is not a number"))?;
        Ok(Tag::new(WireId::Id(id)))
    }

    fn frame(&self, cx: &WireContext<'_>, tag: &Tag) -> Result<Frame> {
        match tag.id {
            WireId::Id(id) => Ok(Frame::new().with_header(header_name(cx.side), id.to_string())),
            other => Err(Error::config(format!("cannot write the {other}"))),
        }
    }

    fn owns_header(&self, side: Side, name: &str) -> bool {
        name == header_name(side)
    }
}

fn main() -> Result<()> {
    // The same closure can give a wire format to `AvroConverter::new`.
    let build = |side, params: &Params| {
        RegistryConverter::<Tsv>::new(side, params)?.with_wire_format(IdInHeader)
    };
    let settings = RegistryConverter::<Tsv>::settings();
    let plugins = Plugins::new().with(Plugin::converter(Tsv::CLASS, &settings, build));

    let convert = |from: &Params, to: &Params, message: &Message<'_>| {
        let mut pipeline = Blocking::new(Pipeline::with_plugins(from, to, &plugins)?);
        let mut out = MessageBuffer::new();
        pipeline.convert(message, &mut out)?;
        let converted = out.drain().next().map(Message::into_owned);
        converted.ok_or_else(|| Error::data("the record was dropped"))
    };
    let json = Params::new().with("value.converter", "JsonConverter");
    let tsv = Params::new()
        .with("value.converter", Tsv::CLASS)
        .with("value.converter.schema.registry.url", "mock://tsv");

    let text = concat!(
        r#"{"schema":{"type":"struct","fields":["#,
        r#"{"type":"string","optional":false,"field":"city"},"#,
        r#"{"type":"string","optional":false,"field":"code"}],"optional":false},"#,
        r#""payload":{"city":"Oslo","code":"OSL"}}"#,
    );
    let original = Message::new("airports").with_value(text.as_bytes());
    let row = convert(&json, &tsv, &original)?;
    assert_eq!(row.value.as_deref(), Some(&b"Oslo\tOSL"[..]));
    assert_eq!(
        row.headers,
        [Header::new("value-schema", Some(b"1".to_vec()))]
    );

    let back = convert(&tsv, &json, &row)?;
    assert_eq!(back.value, original.value);
    assert_eq!(back.headers, []);
    Ok(())
}
