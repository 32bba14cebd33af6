use super::{OptionalSchema, WRITES_ONE_TYPE, read_limits};
use crate::{Data, Encoded, Error, Kind, Limits, Params, Result, SyncConverter, Type, Value};

/// Passes bytes through untouched.
///
/// ```
/// use converter_core::{ByteArrayConverter, Params, SyncConverter};
///
/// let data = ByteArrayConverter::new(&Params::new())?.decode_sync(Some(&[0, 255]))?;
/// assert_eq!(data.as_ref().as_bytes()?, [0, 255]);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug)]
pub struct ByteArrayConverter {
    schema: OptionalSchema,
    limits: Limits,
}

impl ByteArrayConverter {
    /// The Java class name.
    pub const CLASS: &str = "org.apache.kafka.connect.converters.ByteArrayConverter";

    /// A converter with these settings, or a configuration error.
    pub fn new(params: &Params) -> Result<Self> {
        Ok(Self {
            schema: OptionalSchema::new(Type::Bytes)?,
            limits: read_limits(params)?,
        })
    }
}

impl SyncConverter for ByteArrayConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        // The schema is checked apart from the value, so that a null of another type is refused
        // too.
        self.schema.check_type_of(data)?;
        match data.value() {
            Value::Null => Ok(Encoded::Null),
            Value::Bytes(bytes) => {
                self.limits.check_message_bytes(bytes.len())?;
                out.extend_from_slice(bytes);
                Ok(Encoded::Bytes)
            }
            other => Err(Error::mismatch(Kind::Bytes, other).with_help(WRITES_ONE_TYPE)),
        }
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        self.limits
            .check_message_bytes(bytes.map_or(0, <[u8]>::len))?;
        Ok(self.schema.holding(bytes))
    }
}
