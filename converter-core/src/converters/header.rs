use super::guess::Guesser;
use crate::buffer::append_or_undo;
use crate::java_text::{self, Notation};
use crate::text::utf8;
use crate::{Data, Encoded, Limits, Loss, Params, Result, Setting, Settings, SyncConverter};

pub(super) fn settings() -> Vec<Setting> {
    [&[Loss::SETTING], Limits::SETTINGS].concat()
}

/// Connect's default for headers: it guesses a type from the text, and writes any value as text.
///
/// A header stays a string unless the guess is written as the same text again.
///
/// ```
/// use converter_core::{Params, SimpleHeaderConverter, SyncConverter, Value};
///
/// let converter = SimpleHeaderConverter::new(&Params::new())?;
/// assert_eq!(converter.decode_sync(Some(b"42"))?.value(), &Value::Int8(42));
/// assert_eq!(converter.decode_sync(Some(b"007"))?.value(), &Value::from("007"));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug)]
pub struct SimpleHeaderConverter {
    guesser: Guesser,
    limits: Limits,
    allowed: Loss,
}

impl SimpleHeaderConverter {
    /// The Java class name.
    pub const CLASS: &str = "org.apache.kafka.connect.storage.SimpleHeaderConverter";

    /// A converter with these settings, or a configuration error.
    pub fn new(params: &Params) -> Result<Self> {
        let settings = Settings::read(params, &settings())?;
        let (limits, allowed) = (Limits::from_settings(&settings), settings.allowed_loss());
        Ok(Self {
            guesser: Guesser::new(limits, allowed)?,
            limits,
            allowed,
        })
    }
}

impl SyncConverter for SimpleHeaderConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        if data.is_null() {
            return Ok(Encoded::Null);
        }
        let start = out.len();
        append_or_undo(out, |out| {
            java_text::append(
                out,
                data.as_ref(),
                Notation::Header,
                &self.limits,
                self.allowed,
            )?;
            self.limits.check_message_bytes(out.len() - start)?;
            Ok(Encoded::Bytes)
        })
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        let Some(bytes) = bytes else {
            // Unlike the other converters here, Java's gives a missing header no schema.
            return Ok(Data::NULL);
        };
        self.limits.check_message_bytes(bytes.len())?;
        let text = utf8(bytes).map_err(|error| {
            error.with_help("for binary headers, set `header.converter` to ByteArrayConverter")
        })?;
        Ok(self.guesser.guess(text))
    }
}
