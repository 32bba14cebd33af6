//! The choices that a codec is built with.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use converter_core::cache::SchemaCache;
use converter_core::derived::{Dialect, Mapping};
use converter_core::{ConnectSchema, Error, Limits, Params, Result, Side};
use converter_registry::format::SchemaTool;
use converter_registry::{NameStrategy, Registry, SchemaType, WrittenSchema};

use super::schemas::{Names, PLANS_KEPT, Variants, WriterSchemas};
use super::{Codec, Shared};

type MakeConverter = fn(Side, &Params, Arc<dyn Registry>) -> Result<Box<dyn SchemaTool>>;

/// The choices for a [`Codec`]. By default it is for values, and registers the schema of its type
/// under the subject `TOPIC-value`.
#[must_use]
pub struct CodecBuilder<T> {
    make: MakeConverter,
    registry: Arc<dyn Registry>,
    side: Side,
    params: Params,
    written: Option<WrittenSchema>,
    of: PhantomData<fn() -> T>,
}

impl<T> Codec<T> {
    /// Starts a codec for Avro.
    #[cfg(feature = "avro-base")]
    pub fn avro(registry: &Arc<dyn Registry>) -> CodecBuilder<T> {
        CodecBuilder::new(registry, |side, params, registry| {
            let converter = crate::avro::AvroConverter::with_registry(side, params, registry);
            Ok(converter?.into_schema_tool())
        })
    }

    /// Starts a codec for JSON Schema.
    #[cfg(feature = "json-schema-base")]
    pub fn json_schema(registry: &Arc<dyn Registry>) -> CodecBuilder<T> {
        CodecBuilder::new(registry, |side, params, registry| {
            let converter =
                crate::json_schema::JsonSchemaConverter::with_registry(side, params, registry);
            Ok(converter?.into_schema_tool())
        })
    }

    /// Starts a codec for Protobuf.
    #[cfg(feature = "protobuf-base")]
    pub fn protobuf(registry: &Arc<dyn Registry>) -> CodecBuilder<T> {
        CodecBuilder::new(registry, |side, params, registry| {
            // A field of a given `.proto` file that the type lacks is then left out.
            let params = params.over(&Params::new().with("zero.as.default", "true"));
            let converter =
                crate::protobuf::ProtobufConverter::with_registry(side, &params, registry);
            Ok(converter?.into_schema_tool())
        })
    }

    /// A codec on a converter that you have built for `side`, such as one with another wire format
    /// or your own subject strategy. Its `into_schema_tool` gives the argument.
    ///
    /// # Errors
    ///
    /// Those of [`CodecBuilder::build`], and a converter of another format than the three.
    pub fn from_converter(side: Side, converter: Box<dyn SchemaTool>) -> Result<Self>
    where
        T: ConnectSchema,
    {
        let mapping = mapping_of::<T>(&*converter, Limits::default())?;
        let schemas = WriterSchemas::derived(&mapping, Variants::InUnion, &*converter);
        Ok(Self::of_parts(
            converter,
            side,
            Some(mapping),
            schemas.map_err(in_type::<T>)?,
        ))
    }

    fn of_parts(
        converter: Box<dyn SchemaTool>,
        side: Side,
        mapping: Option<Mapping>,
        schemas: WriterSchemas,
    ) -> Self {
        let shared = Shared {
            converter,
            side,
            mapping,
            schemas,
            first_binding: OnceLock::new(),
            bindings: SchemaCache::new(PLANS_KEPT),
        };
        Self {
            shared: Arc::new(shared),
            of: PhantomData,
        }
    }
}

impl<T> CodecBuilder<T> {
    fn new(registry: &Arc<dyn Registry>, make: MakeConverter) -> Self {
        Self {
            make,
            registry: Arc::clone(registry),
            side: Side::Value,
            params: Params::new(),
            written: None,
            of: PhantomData,
        }
    }

    /// Makes it a codec of keys, whose subject is `TOPIC-key`.
    pub fn for_keys(mut self) -> Self {
        self.side = Side::Key;
        self
    }

    /// Whether writing registers the schema, which is the default. If not, the subject must have it.
    pub fn auto_register(mut self, on: bool) -> Self {
        self.params.insert("auto.register.schemas", on.to_string());
        self
    }

    /// How subjects are named.
    ///
    /// Under the two strategies that go by the record's name, an enum with data is written as one
    /// record type for each variant. Under the others it is one schema: a union of its variants.
    pub fn subject_name_strategy(mut self, strategy: NameStrategy) -> Self {
        for side in [Side::Key, Side::Value] {
            self.params
                .insert(strategy_setting(side), strategy.to_string());
        }
        self
    }

    /// Writes under the text of an `.avsc` file, a `.proto` file or a JSON Schema, in place of the
    /// type's own schema. Exactly that text is registered or looked up. Fields go by name.
    ///
    /// A [`WrittenSchema`] can also have imports, and name the message of a `.proto` file.
    pub fn schema(mut self, schema: impl Into<WrittenSchema>) -> Self {
        self.written = Some(schema.into());
        self
    }

    /// Writes under the latest version of the subject, and registers nothing. Fields go by name.
    pub fn latest_schema(self) -> Self {
        self.schema(WrittenSchema::latest())
    }

    /// Adds any other settings of the format's converter, such as an `AvroConfig`. They have no
    /// `value.converter.` prefix.
    pub fn settings(mut self, params: &Params) -> Self {
        self.params = params.over(&self.params);
        self
    }

    /// Builds the codec. Nothing is sent to the registry yet.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting or schema text, or for a type whose values could not
    /// be read back from this format.
    pub fn build(self) -> Result<Codec<T>>
    where
        T: ConnectSchema,
    {
        let converter = (self.make)(self.side, &self.params, Arc::clone(&self.registry))?;
        let mapping = mapping_of::<T>(&*converter, Limits::new(&self.params)?)?;
        let variants = self.variants();
        let Some(written) = self.written else {
            let schemas = WriterSchemas::derived(&mapping, variants, &*converter);
            let schemas = schemas.map_err(in_type::<T>)?;
            return Ok(Codec::of_parts(
                converter,
                self.side,
                Some(mapping),
                schemas,
            ));
        };
        let records = mapping
            .variant_names()
            .filter(|_| variants == Variants::AsRecords);
        // In Protobuf, a type that is no struct is written as a message of another name.
        let own = mapping
            .schema()
            .and_then(|own| converter.derive(Some(&own)));
        let name = own.ok().and_then(|own| own.record_name).or(mapping.name());
        let names = records.map_or(Names::One(name), Names::Records);
        let (converter, schemas) = (
            converter.with_schema(written)?,
            WriterSchemas::written(names),
        );
        Ok(Codec::of_parts(
            converter,
            self.side,
            Some(mapping),
            schemas,
        ))
    }

    /// Builds the codec for a type that has only serde's traits, and no [`ConnectSchema`].
    ///
    /// It writes under the given [`schema`](Self::schema), or else the subject's latest version.
    /// Values are converted as by [`Data::serialize`](crate::Data::serialize) and
    /// [`Data::deserialize`](crate::Data::deserialize).
    ///
    /// ```
    /// # #[cfg(feature = "avro-base")] pollster::block_on(async {
    /// #[derive(serde::Serialize)]
    /// struct Click { page: String }
    ///
    /// let avsc = r#"{"type":"record","name":"Click","fields":[{"name":"page","type":"string"}]}"#;
    /// let registry = kconv::RegistryConfig::new("mock://clicks").connect()?;
    /// let clicks = kconv::Codec::avro(&registry).schema(avsc).build_without_derive()?;
    ///
    /// let bytes = clicks.encode("clicks", &Click { page: "/".into() }).await?;
    /// assert_eq!(bytes, [0, 0, 0, 0, 1, 2, b'/']);
    /// # Ok::<(), kconv::Error>(()) }).unwrap();
    /// ```
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting or schema text.
    pub fn build_without_derive(self) -> Result<Codec<T>> {
        let converter = (self.make)(self.side, &self.params, self.registry)?;
        let converter =
            converter.with_schema(self.written.unwrap_or_else(WrittenSchema::latest))?;
        let path = type_name::<T>().split('<').next().unwrap_or_default();
        let names = Names::One(path.rsplit("::").next().map(str::to_owned));
        Ok(Codec::of_parts(
            converter,
            self.side,
            None,
            WriterSchemas::written(names),
        ))
    }

    fn variants(&self) -> Variants {
        let setting = |name: &str| self.params.get(name).unwrap_or_default().trim();
        let fallback = setting("subject.name.strategy.fallback.type").to_ascii_uppercase();
        let strategy = setting(&strategy_setting(self.side));
        let falls_back = strategy.is_empty() || strategy.ends_with("AssociatedNameStrategy");
        match strategy.ends_with("RecordNameStrategy") || falls_back && fallback.ends_with("RECORD")
        {
            true => Variants::AsRecords,
            false => Variants::InUnion,
        }
    }
}

fn strategy_setting(side: Side) -> String {
    format!("{side}.subject.name.strategy")
}

fn mapping_of<T: ConnectSchema>(converter: &dyn SchemaTool, limits: Limits) -> Result<Mapping> {
    let dialect = match converter.schema_type() {
        SchemaType::Avro => Dialect::Avro,
        SchemaType::Json => Dialect::JsonSchema,
        SchemaType::Protobuf => Dialect::Protobuf,
        other => {
            return Err(Error::config(format!(
                "there is no typed codec for {other}"
            )));
        }
    };
    let mapping = Mapping::new::<T>(dialect, limits).map_err(in_type::<T>)?;
    if mapping.is_optional() {
        let help = "use the type inside it; `encode_message` and `decode_optional` take tombstones";
        return Err(in_type::<T>(
            Error::config("it is an `Option`").with_help(help),
        ));
    }
    Ok(mapping)
}

fn in_type<T>(error: Error) -> Error {
    error.context(format!("no codec for `{}`", type_name::<T>()))
}

impl<T> fmt::Debug for CodecBuilder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodecBuilder")
            .field("type", &type_name::<T>())
            .field("side", &self.side)
            .finish_non_exhaustive()
    }
}
