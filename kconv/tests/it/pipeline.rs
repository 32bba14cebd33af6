use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use kconv::{
    Blocking, Data, Decoder, Encoded, Encoder, Error, ErrorKind, ErrorPolicy, Format, Header,
    Message, MessageBuffer, Params, Pipeline, Plugin, Plugins, Record, Result, SchemaBuilder, Side,
    Stage, SyncConverter, Value,
};

fn params(text: &str) -> Params {
    Params::parse(&text.replace(' ', "\n"), "test").unwrap()
}

fn values(messages: &mut MessageBuffer) -> Vec<Vec<u8>> {
    messages
        .drain()
        .map(|message| message.value.unwrap().into_owned())
        .collect()
}

/// Fails with `error` until it has been called `failures` times.
#[derive(Clone, Debug)]
struct Flaky {
    error: Error,
    failures: usize,
    calls: Arc<AtomicUsize>,
}

impl Flaky {
    fn decode_with(error: Error, failures: usize, settings: &str) -> (Result<()>, usize) {
        let flaky = Self {
            error,
            failures,
            calls: Arc::default(),
        };
        let calls = Arc::clone(&flaky.calls);
        let plugins = Plugins::new().with(Plugin::sync_converter("Flaky", &[], move |_| {
            Ok(flaky.clone())
        }));
        let settings = params(&format!(
            "value.converter=Flaky errors.retry.delay.max.ms=1 {settings}"
        ));
        let decoder = Blocking::new(Decoder::with_plugins(&settings, &plugins).unwrap());
        (
            decoder.decode(&Message::new("t"), &mut Vec::new()),
            calls.load(Ordering::Relaxed),
        )
    }
}

impl SyncConverter for Flaky {
    fn encode_sync(&self, _: &Data, _: &mut Vec<u8>) -> Result<Encoded> {
        Ok(Encoded::Null)
    }

    fn decode_sync(&self, _: Option<&[u8]>) -> Result<Data> {
        let is_over = self.calls.fetch_add(1, Ordering::Relaxed) >= self.failures;
        if is_over {
            Ok(Data::NULL)
        } else {
            Err(self.error.clone())
        }
    }
}

#[test]
fn only_outages_are_tried_again_and_only_when_asked() {
    let (outcome, calls) =
        Flaky::decode_with(Error::unavailable("down"), 3, "errors.retry.timeout=-1");
    assert_eq!((outcome.is_ok(), calls), (true, 4));

    let (outcome, calls) = Flaky::decode_with(Error::unavailable("down"), 3, "");
    assert_eq!(
        (outcome.unwrap_err().kind(), calls),
        (ErrorKind::Unavailable, 1)
    );

    let (outcome, _) = Flaky::decode_with(
        Error::unavailable("down"),
        usize::MAX,
        "errors.retry.timeout=20",
    );
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unavailable);

    for error in [Error::data("bad"), Error::denied("no")] {
        assert_eq!(Flaky::decode_with(error, 3, "errors.retry.timeout=-1").1, 1);
    }
}

#[test]
fn records_that_belong_together_are_written_together_or_not_at_all() {
    let mut encoder =
        Encoder::new(&params("key.converter=String value.converter=Integer")).unwrap();
    let number = |value: i32| Data::new(&SchemaBuilder::int32().build().unwrap(), value).unwrap();
    let record = |data| Record::new("t").with_value(data);
    let mut out = MessageBuffer::new();
    pollster::block_on(encoder.encode(record(number(1)), &mut out)).unwrap();

    let pair = [record(number(2)), record(Data::schemaless("three"))];
    let error = pollster::block_on(encoder.encode_all(pair, &mut out)).unwrap_err();
    assert_eq!(error.stage().unwrap().0, Stage::ValueConverter);
    assert_eq!(values(&mut out), [[0, 0, 0, 1]]);
}

#[test]
fn a_filter_drops_only_what_its_predicate_matches() {
    let plain = "key.converter=String value.converter=String";
    let filter = "transforms=drop transforms.drop.type=Filter transforms.drop.predicate=on \
                  predicates=on predicates.on.type=TopicNameMatches predicates.on.pattern=a.*";
    for (negate, kept) in [(false, b"b"), (true, b"a")] {
        let to = params(&format!("{plain} {filter} transforms.drop.negate={negate}"));
        let mut pipeline = Blocking::new(Pipeline::new(&params(plain), &to).unwrap());
        let mut out = MessageBuffer::new();
        for topic in ["a", "b"] {
            pipeline
                .convert(&Message::new(topic).with_value(topic.as_bytes()), &mut out)
                .unwrap();
        }
        assert_eq!(values(&mut out), [kept]);
    }
}

#[test]
fn the_problems_of_both_sides_come_at_once() {
    let error = Pipeline::new(
        &params("key.converter=Nope errors.tolerance=some"),
        &params("value.converter=Avro"),
    )
    .unwrap_err();
    let settings: Vec<_> = error
        .problems()
        .map(|problem| problem.setting().unwrap().to_owned())
        .collect();
    assert_eq!(
        settings,
        [
            "key.converter",
            "errors.tolerance",
            "value.converter.schema.registry.url"
        ]
    );
}

#[test]
fn an_id_header_is_the_converters_own() {
    let settings = params(
        "key.converter=String value.converter=Avro schema.registry.url=mock://id-header \
         value.converter.value.schema.id.serializer=io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer",
    );
    let mut record = Record::new("t")
        .with_value(Data::new(&SchemaBuilder::int64().build().unwrap(), 7_i64).unwrap());
    record
        .headers
        .push(Header::new("trace", Data::schemaless("abc")));
    let (mut out, mut records) = (MessageBuffer::new(), Vec::new());
    Blocking::new(Encoder::new(&settings).unwrap())
        .encode(record, &mut out)
        .unwrap();

    let message = out.drain().next().unwrap();
    assert_eq!(
        (message.value.as_deref(), message.headers.len()),
        (Some(&[14][..]), 2)
    );
    Blocking::new(Decoder::new(&settings).unwrap())
        .decode(&message, &mut records)
        .unwrap();
    assert_eq!(
        (records[0].value.value(), records[0].headers.len()),
        (&Value::Int64(7), 1)
    );
}

#[tokio::test]
async fn blocking_inside_a_runtime_neither_panics_nor_hangs() {
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let settings = Format::Avro
        .params(Side::Value)
        .with("value.converter.max.retries", "0");
    let decoder =
        Decoder::new(&settings.with("schema.registry.url", format!("http://{closed_port}")))
            .unwrap();
    let outcome = Blocking::new(decoder).decode(
        &Message::new("t").with_value(b"\0\0\0\0\x01\x02"),
        &mut Vec::new(),
    );
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Unavailable);
}

#[test]
fn contents_are_shown_only_on_request_and_never_in_dead_letter_headers() {
    let message =
        Message::new("t").with_value(br#"{"schema":{"type":"int32"},"payload":"private"}"#);
    let decoder = Blocking::new(Decoder::new(&Params::new()).unwrap());
    let error = decoder.decode(&message, &mut Vec::new()).unwrap_err();
    assert!(
        !ErrorPolicy::default()
            .describe(&error, &message)
            .contains("private")
    );

    let policy = ErrorPolicy::new(&params("errors.log.include.messages=true")).unwrap();
    assert!(policy.describe(&error, &message).contains("private"));
    let headers = policy
        .dead_letter_headers(&error, &message)
        .into_iter()
        .flat_map(|header| header.value);
    assert!(
        !String::from_utf8(headers.flatten().collect())
            .unwrap()
            .contains("private")
    );
}

#[test]
fn the_futures_can_move_to_another_thread() {
    let params = Params::new()
        .with("key.converter", "String")
        .with("value.converter", "String");
    let (decoder, mut encoder) = (
        Decoder::new(&params).unwrap(),
        Encoder::new(&params).unwrap(),
    );
    let work = async move {
        let (message, mut records) = (Message::new("t").with_value(b"a"), Vec::new());
        let mut out = MessageBuffer::new();
        decoder.decode(&message, &mut records).await?;
        encoder.encode(records[0].clone(), &mut out).await?;
        encoder.encode_all(records.drain(..), &mut out).await?;
        Pipeline::from_halves(decoder, encoder)
            .convert(&message, &mut out)
            .await?;
        Ok::<_, Error>(out.len())
    };
    assert_eq!(
        std::thread::spawn(|| pollster::block_on(work))
            .join()
            .unwrap()
            .unwrap(),
        3
    );
}

#[test]
fn avro_refuses_data_without_a_schema_unless_that_loss_is_allowed() {
    let convert = |allowed: &str| {
        let to = params(&format!(
            "value.converter=Avro schema.registry.url=mock://any {allowed}"
        ));
        let mut pipeline =
            Blocking::new(Pipeline::new(&Format::PlainJson.params(Side::Value), &to)?);
        pipeline.convert(
            &Message::new("t").with_value(b"{}"),
            &mut MessageBuffer::new(),
        )
    };
    for refusing in [
        "",
        "allow.loss=null",
        "allow.loss=all value.converter.allow.loss=none",
    ] {
        let error = convert(refusing).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Data);
        assert!(error.message().contains("`Anything`"), "{error}");
    }
    convert("allow.loss=schema").unwrap();
    convert("value.converter.allow.loss=schema").unwrap();
}
