use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use converter_core::{
    Data, Encoded, Limits, LogicalType, Params, Result, Schema, SchemaBuilder, Settings,
    SyncConverter, Value,
};
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        ..Config::default()
    }
}

pub(crate) fn params(pairs: &[(&str, &str)]) -> Params {
    pairs.iter().copied().collect()
}

pub(crate) fn limits(name: &str, value: usize) -> Limits {
    let params = Params::new().with(name, value.to_string());
    Limits::from_settings(&Settings::read(&params, Limits::SETTINGS).unwrap())
}

pub(crate) fn data(schema: SchemaBuilder, value: impl Into<Value>) -> Data {
    Data::new(&schema.build().unwrap(), value).unwrap()
}

pub(crate) fn logical(logical: LogicalType, value: impl Into<Value>) -> Data {
    data(SchemaBuilder::logical(logical), value)
}

/// A struct of these fields.
pub(crate) fn row<const N: usize>(fields: [(&str, Data); N]) -> Data {
    let schema = fields
        .iter()
        .fold(SchemaBuilder::structure(), |schema, (name, field)| {
            schema.field(*name, field.schema().unwrap())
        });
    data(
        schema,
        Value::Struct(fields.into_iter().map(|(_, field)| field.into()).collect()),
    )
}

pub(crate) fn array<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Value::Array(items.into_iter().map(Into::into).collect())
}

pub(crate) fn map<K: Into<Value>, V: Into<Value>>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> Value {
    Value::Map(entries.into_iter().collect())
}

/// An int8 inside this many arrays.
pub(crate) fn nested(levels: usize) -> (Schema, Value) {
    (0..levels).fold(
        (SchemaBuilder::int8().build().unwrap(), 1_i8.into()),
        |(schema, value), _| {
            (
                SchemaBuilder::array(schema).build().unwrap(),
                array([value]),
            )
        },
    )
}

/// Also checks that the converter only appends, and that an error appends nothing.
pub(crate) fn encode(converter: &dyn SyncConverter, data: &Data) -> Result<Option<Vec<u8>>> {
    let mut out = b"before".to_vec();
    let encoded = converter.encode_sync(data, &mut out);
    let appended = out.strip_prefix(b"before").unwrap();
    assert!(matches!(encoded, Ok(Encoded::Bytes)) || appended.is_empty());
    encoded.map(|encoded| (encoded == Encoded::Bytes).then(|| appended.to_vec()))
}

pub(crate) fn encode_text(converter: &dyn SyncConverter, data: &Data) -> String {
    String::from_utf8(encode(converter, data).unwrap().unwrap()).unwrap()
}

/// The error's text without its advice.
#[track_caller]
pub(crate) fn complaint<T: Debug>(result: Result<T>) -> String {
    result
        .unwrap_err()
        .to_string()
        .lines()
        .next()
        .unwrap()
        .to_owned()
}

pub(crate) fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

pub(crate) fn warnings_of(run: impl FnOnce()) -> Vec<String> {
    struct Log(Arc<Mutex<Vec<u8>>>);

    impl std::io::Write for Log {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    // With a single subscriber, tracing asks only the thread that first reaches a warning whether
    // it is wanted, and that may be another test's.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::default());
    let text = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&text);
    let subscriber = tracing_subscriber::fmt()
        .without_time()
        .with_level(false)
        .with_target(false);
    let subscriber = subscriber
        .with_writer(move || Log(Arc::clone(&log)))
        .finish();
    tracing::subscriber::with_default(subscriber, run);
    String::from_utf8_lossy(&text.lock().unwrap())
        .lines()
        .map(|line| line.trim().into())
        .collect()
}
