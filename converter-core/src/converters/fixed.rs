//! The converters of booleans and numbers, whose bytes have a fixed length.

use super::{OptionalSchema, WRITES_ONE_TYPE};
use crate::{
    Data, Encoded, Error, Kind, Loss, Params, Result, Setting, Settings, SyncConverter, Type, Value,
};

macro_rules! declare {
    ($(#[$doc:meta])* $name:ident of $variant:ident, settings: $settings:expr) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name(OptionalSchema, Loss);

        impl $name {
            /// The Java class name.
            pub const CLASS: &str =
                concat!("org.apache.kafka.connect.converters.", stringify!($name));

            pub(super) const SETTINGS: &[Setting] = $settings;

            /// A converter with these settings, or a configuration error.
            pub fn new(params: &Params) -> Result<Self> {
                let allowed = Settings::read(params, Self::SETTINGS)?.allowed_loss();
                Ok(Self(OptionalSchema::new(Type::$variant)?, allowed))
            }

            /// Writes a value in another variant: one that is too wide for the type, if
            /// `allow.loss` lets it be narrowed. Any other is an error.
            #[cold]
            fn encode_other(&self, value: &Value, out: &mut Vec<u8>) -> Result<Encoded> {
                if Kind::of_value(value) != Some(Kind::$variant) {
                    return Err(Error::mismatch(Kind::$variant, value).with_help(WRITES_ONE_TYPE));
                }
                self.encode_sync(&Data::schemaless(self.1.narrow(Kind::$variant, value)?), out)
            }
        }
    };
}

macro_rules! number_converter {
    ($(#[$doc:meta])* $name:ident of $variant:ident($number:ty), settings: $settings:expr) => {
        declare!($(#[$doc])* $name of $variant, settings: $settings);

        impl SyncConverter for $name {
            fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
                match data.value() {
                    Value::Null => return Ok(Encoded::Null),
                    Value::$variant(number) => out.extend_from_slice(&number.to_be_bytes()),
                    other => return self.encode_other(other, out),
                }
                Ok(Encoded::Bytes)
            }

            fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
                let bytes = bytes.map(|bytes| exactly(bytes, Kind::$variant)).transpose()?;
                Ok(self.0.holding(bytes.map(<$number>::from_be_bytes)))
            }
        }
    };
}

number_converter! {
    /// An int16 as two bytes, big-endian.
    ShortConverter of Int16(i16), settings: &[]
}

number_converter! {
    /// An int32 as four bytes, big-endian.
    IntegerConverter of Int32(i32), settings: &[]
}

number_converter! {
    /// An int64 as eight bytes, big-endian.
    ///
    /// ```
    /// use converter_core::{LongConverter, Params, SyncConverter};
    ///
    /// let key = LongConverter::new(&Params::new())?.decode_sync(Some(&[0, 0, 0, 0, 0, 0, 1, 2]))?;
    /// assert_eq!(key.as_ref().as_i64()?, 258);
    /// # Ok::<(), converter_core::Error>(())
    /// ```
    LongConverter of Int64(i64), settings: &[Loss::SETTING]
}

number_converter! {
    /// A float32 as four bytes, big-endian.
    FloatConverter of Float32(f32), settings: &[]
}

number_converter! {
    /// A float64 as eight bytes, big-endian.
    DoubleConverter of Float64(f64), settings: &[]
}

declare! {
    /// A boolean as one byte, 0 or 1.
    BooleanConverter of Boolean, settings: &[]
}

impl SyncConverter for BooleanConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        self.0.check_type_of(data)?;
        match data.value() {
            Value::Null => return Ok(Encoded::Null),
            Value::Boolean(value) => out.push(u8::from(*value)),
            other => return self.encode_other(other, out),
        }
        Ok(Encoded::Bytes)
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        match bytes
            .map(|bytes| exactly(bytes, Kind::Boolean))
            .transpose()?
        {
            None => Ok(self.0.holding(Value::Null)),
            Some([byte @ (0 | 1)]) => Ok(self.0.holding(byte == 1)),
            Some(other) => Err(Error::data("expected the byte 0 or 1, found another")
                .with_content(format!("{other:?}"))
                .with_help(READS_NO_TEXT)),
        }
    }
}

const READS_NO_TEXT: &str = "this converter reads binary values; for text, use StringConverter";

#[inline]
fn exactly<const LENGTH: usize>(bytes: &[u8], kind: Kind) -> Result<[u8; LENGTH]> {
    bytes.try_into().map_err(|_| {
        let found = bytes.len();
        Error::data(format!(
            "expected a length of {LENGTH} for {kind}, found {found} bytes"
        ))
        .with_help(READS_NO_TEXT)
    })
}
