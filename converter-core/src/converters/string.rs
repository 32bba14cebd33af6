use super::OptionalSchema;
use super::encoding::Encoding;
use crate::buffer::append_or_undo;
use crate::java_text::{self, Notation};
use crate::text::Quoted;
use crate::{Data, Encoded, Limits, Loss, Params, Result, Setting, Settings, SyncConverter, Type};

const ENCODING: Setting = Setting::text(
    "converter.encoding",
    "The text's encoding: UTF-8, UTF-16, UTF-16BE, UTF-16LE, ISO-8859-1 or US-ASCII.",
)
.with_default("UTF-8");

pub(super) fn settings() -> Vec<Setting> {
    [&[ENCODING], Limits::SETTINGS].concat()
}

/// Reads text as an optional string, and writes any value as Java prints it.
///
/// ```
/// use converter_core::{Data, Params, SchemaBuilder, StringConverter, SyncConverter};
///
/// let schema = SchemaBuilder::structure().field("id", SchemaBuilder::int32()).build()?;
/// let key = Data::builder(&schema).set("id", 17)?.build()?;
///
/// let mut out = Vec::new();
/// let _ = StringConverter::new(&Params::new())?.encode_sync(&key, &mut out)?;
/// assert_eq!(out, b"Struct{id=17}");
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug)]
pub struct StringConverter {
    schema: OptionalSchema,
    encoding: Encoding,
    limits: Limits,
}

impl StringConverter {
    /// The Java class name.
    pub const CLASS: &str = "org.apache.kafka.connect.storage.StringConverter";

    /// A converter with these settings, or a configuration error.
    pub fn new(params: &Params) -> Result<Self> {
        let settings = Settings::read(params, &settings())?;
        let encoding = Encoding::named(settings.text(&ENCODING)).ok_or_else(|| {
            let problem = format!(
                "{} is no known encoding",
                Quoted(&settings.shown(&ENCODING))
            );
            settings
                .invalid(&ENCODING, problem)
                .with_help("use UTF-8, UTF-16, UTF-16BE, UTF-16LE, ISO-8859-1 or US-ASCII")
        })?;
        let schema = OptionalSchema::new(Type::String)?;
        Ok(Self {
            schema,
            encoding,
            limits: Limits::from_settings(&settings),
        })
    }
}

impl SyncConverter for StringConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        if data.is_null() {
            return Ok(Encoded::Null);
        }
        let start = out.len();
        append_or_undo(out, |out| {
            java_text::append(
                out,
                data.as_ref(),
                Notation::ToString,
                &self.limits,
                Loss::NONE,
            )?;
            // The size is checked after this step, since UTF-16 can double it.
            self.encoding.reencode(out, start)?;
            self.limits.check_message_bytes(out.len() - start)?;
            Ok(Encoded::Bytes)
        })
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        self.limits
            .check_message_bytes(bytes.map_or(0, <[u8]>::len))?;
        let text = bytes
            .map(|bytes| self.encoding.decode(bytes))
            .transpose()
            .map_err(|error| {
                error.with_help(
                    "set `converter.encoding`, or read binary data with ByteArrayConverter",
                )
            })?;
        Ok(self.schema.holding(text))
    }
}
