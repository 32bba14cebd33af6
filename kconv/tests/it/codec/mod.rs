//! The derive and the typed codec, in all three formats.

mod borrowed;
mod documents;
mod evolution;
mod generate;
mod messages;
mod properties;
mod refusals;
mod texts;
mod written;

use std::fmt::Debug;
use std::sync::Arc;

use kconv::registry::{Registry, Version, VersionRequest, in_memory};
use kconv::{Blocking, Codec, CodecBuilder, ConnectSchema, Format};
use serde::Serialize;
use serde::de::DeserializeOwned;

const FORMATS: [Format; 3] = [Format::Avro, Format::Protobuf, Format::JsonSchema];
const TOPIC: &str = "t";

trait Typed: ConnectSchema + Serialize + DeserializeOwned + PartialEq + Debug {}
impl<T: ConnectSchema + Serialize + DeserializeOwned + PartialEq + Debug> Typed for T {}

/// A format, and a registry of its own.
struct Bench {
    format: Format,
    registry: Arc<dyn Registry>,
}

impl Bench {
    fn new(format: Format) -> Self {
        let registry = in_memory();
        Self { format, registry }
    }

    fn builder<T>(&self) -> CodecBuilder<T> {
        match self.format {
            Format::Avro => Codec::avro(&self.registry),
            Format::Protobuf => Codec::protobuf(&self.registry),
            _ => Codec::json_schema(&self.registry),
        }
    }

    #[track_caller]
    fn codec<T: ConnectSchema>(&self) -> Blocking<Codec<T>> {
        built(self.builder())
    }

    #[track_caller]
    fn write<T: ConnectSchema + Serialize>(&self, value: &T) -> Vec<u8> {
        // A codec's first value goes through a tree, and the second does not.
        let codec = self.codec();
        let [first, second] = [(); 2].map(|()| codec.encode(TOPIC, value).unwrap());
        assert_eq!(first, second, "{}", self.format);
        first
    }

    fn read<T: ConnectSchema + DeserializeOwned + Debug>(&self, bytes: &[u8]) -> kconv::Result<T> {
        let codec = self.codec();
        let [first, second] = [(); 2].map(|()| codec.decode(TOPIC, bytes));
        assert_eq!(
            borrowed::shown(&first),
            borrowed::shown(&second),
            "{}",
            self.format
        );
        second
    }

    #[track_caller]
    fn assert_reads_back<T: Typed>(&self, value: &T) {
        assert_eq!(
            &self.read::<T>(&self.write(value)).unwrap(),
            value,
            "{}",
            self.format
        );
    }

    fn latest_text(&self) -> String {
        let request = VersionRequest::new("t-value", &Version::Latest);
        let latest = pollster::block_on(self.registry.by_version(&request));
        latest.unwrap().unwrap().schema.text
    }

    fn subjects(&self) -> Vec<String> {
        pollster::block_on(self.registry.subjects()).unwrap()
    }
}

#[track_caller]
fn built<T: ConnectSchema>(builder: CodecBuilder<T>) -> Blocking<Codec<T>> {
    Blocking::new(builder.build().unwrap())
}

fn benches() -> [Bench; 3] {
    FORMATS.map(Bench::new)
}

#[track_caller]
fn assert_says(error: &kconv::Error, parts: &[&str]) {
    let text = error.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

/// Gives each type the traits that a test needs.
macro_rules! typed {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, kconv::ConnectSchema)]
        $item
    )*};
}
use typed;
