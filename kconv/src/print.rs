//! Writing keys and values for a person or a script to read.

use converter_core::text::base64;
use converter_core::{Data, Encoded, Params, ReadableConverter, Result, SyncConverter, Value};

/// Writes what [`ReadableConverter`] does, but for a key or a value that is itself a string or
/// bytes. There, bytes cannot be mistaken for text. It does not read.
///
/// ```
/// use kconv::internal::PrintConverter;
/// use kconv::{Data, Params, SyncConverter};
///
/// let (bytes, mut out) = (Data::schemaless(&b"hi"[..]), Vec::new());
/// let _ = PrintConverter::json(&Params::new())?.encode_sync(&bytes, &mut out)?;
/// let _ = PrintConverter::text(&Params::new())?.encode_sync(&bytes, &mut out)?;
/// assert_eq!(out, br#"{"base64":"aGk="}hi"#);
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Debug)]
pub struct PrintConverter {
    readable: ReadableConverter,
    style: Style,
}

#[derive(Clone, Copy, Debug)]
enum Style {
    Json,
    Text,
}

impl PrintConverter {
    /// Always writes JSON, and bytes as `{"base64":"…"}`. `params` are `ReadableConverter`'s.
    pub fn json(params: &Params) -> Result<Self> {
        Self::new(params, Style::Json)
    }

    /// Writes a string or bytes as they are, with no quotes. `params` are `ReadableConverter`'s.
    pub fn text(params: &Params) -> Result<Self> {
        Self::new(params, Style::Text)
    }

    fn new(params: &Params, style: Style) -> Result<Self> {
        ReadableConverter::new(params).map(|readable| Self { readable, style })
    }
}

impl SyncConverter for PrintConverter {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        match (self.style, data.value()) {
            (Style::Text, Value::String(text)) => out.extend_from_slice(text.as_bytes()),
            (Style::Text, Value::Bytes(bytes)) => out.extend_from_slice(bytes),
            (Style::Json, Value::Bytes(bytes)) => append_base64_object(out, bytes),
            _ => return self.readable.encode_sync(data, out),
        }
        Ok(Encoded::Bytes)
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        self.readable.decode_sync(bytes)
    }
}

pub(crate) fn append_base64_object(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(br#"{"base64":""#);
    base64::append(out, bytes);
    out.extend_from_slice(br#""}"#);
}
