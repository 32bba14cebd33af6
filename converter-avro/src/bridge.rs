//! The bridge to `apache-avro`, for any of its versions.

use std::fmt;

use converter_core::cache::SchemaCache;
use converter_core::{Data, Error, Params, Result, Schema};

use crate::mapping::from_connect;
use crate::schema::AvroSchema;
use crate::settings::Options;
use crate::{AvroDecoder, AvroEncoder};

/// How many Connect schemas a bridge keeps its encoders for.
const SCHEMAS_CACHED: usize = 1000;

/// Connect data as the bytes of one Avro schema, which is how values pass to `apache-avro`.
pub(crate) struct Datums {
    pub(crate) text: String,
    pub(crate) decoder: AvroDecoder,
    avro: AvroSchema,
    options: Options,
    /// For the Connect schema that the bridge was made from.
    own: Option<(Option<Schema>, AvroEncoder)>,
    others: SchemaCache<AvroEncoder>,
}

impl Datums {
    pub(crate) fn from_connect(schema: Option<&Schema>, params: &Params) -> Result<Self> {
        let encoder = AvroEncoder::new(schema, params)?;
        let datums = Self::from_avro(encoder.schema_text().to_owned(), params)?;
        Ok(Self {
            own: Some((schema.cloned(), encoder)),
            ..datums
        })
    }

    pub(crate) fn from_avro(text: String, params: &Params) -> Result<Self> {
        let options = Options::without_registry(params)?;
        let avro = AvroSchema::parse(&text, &options.limits)?;
        Ok(Self {
            text,
            decoder: AvroDecoder::compile(&avro, &avro, None, &options)?,
            avro,
            // An enum must find its way back, and a null must stay one.
            options: Options {
                enhanced: true,
                replace_null_with_default: false,
                ..options
            },
            own: None,
            others: SchemaCache::new(SCHEMAS_CACHED),
        })
    }

    /// What a converter reads under this very Avro schema has another Connect schema than the
    /// decoder gives, since it has a version, and the properties that `apache-avro` drops.
    pub(crate) fn encode(&self, data: &Data) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        // `Data::NULL` has no schema, and is a null of any.
        let is_null = *data == Data::NULL;
        let schema = if is_null {
            self.decoder.schema()
        } else {
            data.schema()
        };
        match (&self.own, schema) {
            (Some((own, encoder)), _) if is_null || own.as_ref() == schema => {
                encoder.encode(data, &mut bytes)
            }
            (_, Some(schema)) => {
                let make = || self.encoder_for(Some(schema));
                self.others
                    .get_or_make(schema, "", make)?
                    .encode(data, &mut bytes)
            }
            (_, None) => self.encoder_for(None)?.encode(data, &mut bytes),
        }?;
        Ok(bytes)
    }

    fn encoder_for(&self, schema: Option<&Schema>) -> Result<AvroEncoder> {
        let (own, target) = (
            from_connect(schema, &self.options)?,
            (&self.avro, String::new()),
        );
        AvroEncoder::compile(schema, &own, Some(target), &self.options)
    }
}

impl fmt::Debug for Datums {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.decoder.fmt(f)
    }
}

pub(crate) fn refused_schema(error: impl std::error::Error) -> Error {
    Error::data(format!("apache-avro refuses the schema: {error}"))
}

/// The errors of `apache-avro` may quote the value, so their text is attached as content.
pub(crate) fn refused_value(error: impl std::error::Error) -> Error {
    Error::data("apache-avro refuses the value under this schema").with_content(error.to_string())
}

/// Declares the public `Bridge` of `$module`, over the crate that is named `$apache` here.
macro_rules! declare {
    ($module:ident, $apache:ident) => {
        use ::$apache::reader::datum::GenericDatumReader;
        use ::$apache::types::Value;
        use ::$apache::writer::datum::GenericDatumWriter;
        use converter_core::{Data, Params, Result, Schema};

        use crate::bridge::{Datums, refused_schema, refused_value};

        /// Converts the values of one Avro schema between Connect data and `apache-avro`.
        ///
        /// **`apache-avro`'s `Schema` keeps no properties on primitives and logical types.** One
        /// that has been through it has lost their `connect.*`: an int16 is an int32, and
        /// `io.debezium.time.Date` is a number without a name. So start from the Connect schema if
        /// you have it, and register [`AvroEncoder::schema_text`](crate::AvroEncoder::schema_text),
        /// never the text of [`avro_schema`](Self::avro_schema).
        ///
        /// Each value goes by way of its bytes. This is for fitting into code that has those types;
        /// [`AvroEncoder`](crate::AvroEncoder) and [`AvroDecoder`](crate::AvroDecoder) are much
        /// faster.
        ///
        /// ```
        #[doc = concat!("# use ", stringify!($apache), " as apache;")]
        #[doc = concat!("use converter_avro::", stringify!($module), "::Bridge;")]
        /// use converter_core::{Data, Params, SchemaBuilder};
        /// # use apache::types::Value;
        ///
        /// let schema = SchemaBuilder::int16().build()?;
        /// let bridge = Bridge::from_connect(Some(&schema), &Params::new())?;
        ///
        /// let data = Data::new(&schema, 21_i16)?;
        /// assert_eq!(bridge.to_avro(&data)?, Value::Int(21));
        /// assert_eq!(bridge.to_connect(&Value::Int(21))?, data);
        /// # Ok::<(), converter_core::Error>(())
        /// ```
        #[derive(Debug)]
        pub struct Bridge {
            avro_schema: ::$apache::Schema,
            datums: Datums,
        }

        impl Bridge {
            /// A bridge for data of `schema`, or for data that has none.
            ///
            /// `params` are those of [`AvroConverter`](crate::AvroConverter), and need name no
            /// registry.
            ///
            /// # Errors
            ///
            /// A configuration error for a bad setting, and a data error if Avro cannot express the
            /// schema or `apache-avro` refuses it, as it does a namespace such as `my-shop`.
            pub fn from_connect(schema: Option<&Schema>, params: &Params) -> Result<Self> {
                let datums = Datums::from_connect(schema, params)?;
                let avro_schema = ::$apache::Schema::parse_str(&datums.text);
                Ok(Self {
                    avro_schema: avro_schema.map_err(refused_schema)?,
                    datums,
                })
            }

            /// A bridge for values of `schema`, which must define all the types that it names.
            ///
            /// # Errors
            ///
            /// A configuration error for a bad setting, and a data error if Connect cannot express
            /// the schema.
            pub fn from_avro(schema: &::$apache::Schema, params: &Params) -> Result<Self> {
                let text = serde_json::to_string(schema).map_err(refused_schema)?;
                Ok(Self {
                    avro_schema: schema.clone(),
                    datums: Datums::from_avro(text, params)?,
                })
            }

            /// The schema of the Avro values.
            pub fn avro_schema(&self) -> &::$apache::Schema {
                &self.avro_schema
            }

            /// The schema of the data that [`to_connect`](Self::to_connect) gives.
            pub fn connect_schema(&self) -> Option<&Schema> {
                self.datums.decoder.schema()
            }

            /// The Avro value of `data`, which may have any Connect schema that fits. Fields go by
            /// name.
            ///
            /// # Errors
            ///
            /// A data error if a field or a value has no place in the Avro schema, or if the data is
            /// beyond the limits that `apache-avro` has for the whole process.
            pub fn to_avro(&self, data: &Data) -> Result<Value> {
                let bytes = self.datums.encode(data)?;
                let reader = GenericDatumReader::builder(&self.avro_schema).build();
                let value = reader
                    .map_err(refused_schema)?
                    .read_value(&mut bytes.as_slice());
                value.map_err(refused_value)
            }

            /// The Connect data of `value`.
            ///
            /// # Errors
            ///
            /// A data error if `value` is not of the schema, or Connect cannot hold it.
            pub fn to_connect(&self, value: &Value) -> Result<Data> {
                let mut bytes = Vec::new();
                let writer = GenericDatumWriter::builder(&self.avro_schema).build();
                let written = writer
                    .map_err(refused_schema)?
                    .write_value_ref(&mut bytes, value);
                written.map_err(refused_value)?;
                self.datums.decoder.decode(&bytes)
            }
        }
    };
}

pub(crate) use declare;
