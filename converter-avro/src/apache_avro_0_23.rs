//! Conversions to and from the `Value` and `Schema` of `apache-avro` 0.23.

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value;
use apache_avro::writer::datum::GenericDatumWriter;
use converter_core::{Data, Error, Params, Result, Schema};

use crate::mapping::from_connect;
use crate::schema::AvroSchema;
use crate::settings::Options;
use crate::{AvroDecoder, AvroEncoder};

/// Converts the values of one schema between Connect data and `apache-avro`.
///
/// **`apache-avro`'s `Schema` keeps no properties on primitives and logical types.** One that has
/// been through it has lost their `connect.*`: an int16 is an int32, and `io.debezium.time.Date`
/// is a number without a name. So start from the Connect schema if you have it, and register
/// [`AvroEncoder::schema_text`], never the text of [`avro_schema`](Self::avro_schema).
///
/// Each value goes by way of its bytes. This is for fitting into code that has those types;
/// [`AvroEncoder`] and [`AvroDecoder`] are much faster.
///
/// ```
/// use apache_avro::types::Value;
/// use converter_avro::apache_avro_0_23::Bridge;
/// use converter_core::{Data, Params, SchemaBuilder};
///
/// let schema = SchemaBuilder::int16().build()?;
/// let bridge = Bridge::from_connect(Some(&schema), &Params::new())?;
/// assert_eq!(*bridge.avro_schema(), apache_avro::Schema::Int);
///
/// let data = Data::new(&schema, 21_i16)?;
/// assert_eq!(bridge.to_avro(&data)?, Value::Int(21));
/// assert_eq!(bridge.to_connect(&Value::Int(21))?, data);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Bridge {
    avro_schema: apache_avro::Schema,
    decoder: AvroDecoder,
    /// Some Avro schemas can be read but not written, so the error waits until `to_avro` is called.
    encoder: Result<AvroEncoder>,
}

impl Bridge {
    /// A bridge for data of `schema`, or for data that has none.
    ///
    /// `params` are those of [`AvroConverter`](crate::AvroConverter), and need name no registry.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting, and a data error if Avro cannot express the schema
    /// or `apache-avro` refuses it, as it does a namespace such as `my-shop`.
    pub fn from_connect(schema: Option<&Schema>, params: &Params) -> Result<Self> {
        let encoder = AvroEncoder::new(schema, params)?;
        let avro_schema =
            apache_avro::Schema::parse_str(encoder.schema_text()).map_err(refused_schema)?;
        let decoder = AvroDecoder::new(encoder.schema_text(), params)?;
        Ok(Self {
            avro_schema,
            decoder,
            encoder: Ok(encoder),
        })
    }

    /// A bridge for values of `schema`, which must define all the types that it names.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting, and a data error if Connect cannot express the schema.
    pub fn from_avro(schema: &apache_avro::Schema, params: &Params) -> Result<Self> {
        let options = Options::without_registry(params)?;
        let text = serde_json::to_string(schema).map_err(refused_schema)?;
        let avro = AvroSchema::parse(&text, &options.limits)?;
        let decoder = AvroDecoder::compile(&avro, &avro, None, &options)?;
        // An enum must find its way back, and a null must stay one.
        let options = Options {
            enhanced: true,
            replace_null_with_default: false,
            ..options
        };
        let encoder = from_connect(decoder.schema(), &options).and_then(|own| {
            AvroEncoder::compile(decoder.schema(), &own, Some((&avro, text)), &options)
        });
        Ok(Self {
            avro_schema: schema.clone(),
            decoder,
            encoder,
        })
    }

    /// The schema of the Avro values.
    pub fn avro_schema(&self) -> &apache_avro::Schema {
        &self.avro_schema
    }

    /// The schema of the data that [`to_connect`](Self::to_connect) gives.
    pub fn connect_schema(&self) -> Option<&Schema> {
        self.decoder.schema()
    }

    /// The Avro value of `data`.
    ///
    /// # Errors
    ///
    /// A data error if `data` has another schema or does not fit its own, or if it is beyond the
    /// limits that `apache-avro` has for the whole process.
    pub fn to_avro(&self, data: &Data) -> Result<Value> {
        let mut bytes = Vec::new();
        self.encoder
            .as_ref()
            .map_err(Error::clone)?
            .encode(data, &mut bytes)?;
        let reader = GenericDatumReader::builder(&self.avro_schema).build();
        reader
            .map_err(refused_schema)?
            .read_value(&mut bytes.as_slice())
            .map_err(refused_value)
    }

    /// The Connect data of `value`.
    ///
    /// # Errors
    ///
    /// A data error if `value` is not of the schema, or Connect cannot hold it.
    pub fn to_connect(&self, value: &Value) -> Result<Data> {
        let mut bytes = Vec::new();
        let writer = GenericDatumWriter::builder(&self.avro_schema).build();
        writer
            .map_err(refused_schema)?
            .write_value_ref(&mut bytes, value)
            .map_err(refused_value)?;
        self.decoder.decode(&bytes)
    }
}

fn refused_schema(error: impl std::error::Error) -> Error {
    Error::data(format!("apache-avro refuses the schema: {error}"))
}

/// The errors of `apache-avro` may quote the value, so their text is attached as content.
fn refused_value(error: impl std::error::Error) -> Error {
    Error::data("apache-avro refuses the value under this schema").with_content(error.to_string())
}
