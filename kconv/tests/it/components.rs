use kconv::avro::AvroConverter;
use kconv::{
    Blocking, Components, Data, Decoder, Encoder, Error, Format, Message, MessageBuffer, Params,
    Pipeline, Plugins, Predicate, Record, Result, Side, Stage, StringConverter, Transform,
};

#[derive(Debug)]
struct Suffix(&'static str);

impl Transform for Suffix {
    fn apply(&self, mut record: Record) -> Result<Option<Record>> {
        if self.0.is_empty() {
            return Err(Error::data("no suffix"));
        }
        record.topic = format!("{}{}", record.topic, self.0).into();
        Ok(Some(record))
    }
}

#[derive(Debug)]
struct IsTombstone;

impl Predicate for IsTombstone {
    fn test(&self, record: &Record) -> Result<bool> {
        Ok(record.value.is_null())
    }
}

#[test]
fn given_transforms_run_after_those_of_the_settings() -> Result<()> {
    let params = Format::String
        .params(Side::Value)
        .with("transforms", "route")
        .with("transforms.route.type", "RegexRouter")
        .with("transforms.route.regex", "t")
        .with("transforms.route.replacement", "routed");
    let from = Components::from_params(&params, &Plugins::new())
        .with_transform("a", Suffix(".a"))
        .with_transform_if("b", Suffix(".b"), IsTombstone);
    let to = Components::new().with_value_converter(StringConverter::new(&Params::new())?);
    let halves = (
        Decoder::from_components(&from)?,
        Encoder::from_components(&to)?,
    );
    let mut pipeline = Blocking::new(Pipeline::from_halves(halves.0, halves.1));

    let mut out = MessageBuffer::new();
    pipeline.convert(&Message::new("t").with_value(b"v"), &mut out)?;
    pipeline.convert(&Message::new("t"), &mut out)?;
    let expected = [
        Message::new("routed.a").with_value(b"v"),
        Message::new("routed.a.b"),
    ];
    assert_eq!(out.drain().collect::<Vec<_>>(), expected);
    Ok(())
}

#[test]
fn an_error_names_a_given_transform() -> Result<()> {
    let components = Components::new().with_transform("mine", Suffix(""));
    let decoder = Blocking::new(Decoder::from_components(&components)?);
    let error = decoder
        .decode(&Message::new("t"), &mut Vec::new())
        .unwrap_err();
    assert!(
        error.to_string().contains("the transform `mine` failed"),
        "{error}"
    );
    assert_eq!(
        error.stage(),
        Some((Stage::Transformation, "it::components::Suffix"))
    );
    Ok(())
}

#[test]
fn a_given_avro_converter_gets_no_data_without_a_schema_unless_that_is_allowed() -> Result<()> {
    let own = Params::new().with("schema.registry.url", "mock://components");
    for (loss, is_written) in [("null", false), ("schema", true)] {
        let components =
            Components::from_params(&Params::new().with("allow.loss", loss), &Plugins::new())
                .with_value_converter(AvroConverter::new(Side::Value, &own)?);
        let mut encoder = Blocking::new(Encoder::from_components(&components)?);
        let record = Record::new("t").with_value(Data::schemaless(7));
        assert_eq!(
            encoder.encode(record, &mut MessageBuffer::new()).is_ok(),
            is_written
        );
    }
    Ok(())
}
