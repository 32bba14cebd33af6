//! The envelope of Apicurio's `ExtJsonConverter`.

use std::borrow::Cow;

use converter_core::{Error, Header, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::apicurio::{number_of, tag_of};
use super::{Frame, Tag, WireContext, WireFormat};

const BEFORE_ID: &str = r#"{"schemaId":"#;
const BEFORE_BODY: &str = r#","payload":"#;

/// A JSON body beside its id, as Apicurio's `ExtJsonConverter` writes it:
/// `{"schemaId":7,"payload":…}`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ApicurioJson;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Envelope<'a> {
    #[serde(borrow)]
    schema_id: &'a RawValue,
    #[serde(borrow)]
    payload: &'a RawValue,
}

impl ApicurioJson {
    /// The wire format.
    pub const fn new() -> Self {
        Self
    }
}

impl WireFormat for ApicurioJson {
    fn split<'a>(
        &'a self,
        _: &WireContext<'_>,
        _: &'a [Header],
        bytes: &'a [u8],
    ) -> Result<(&'a [u8], Cow<'a, [u8]>)> {
        let (tag, body) = split_compact(bytes)
            .or_else(|| split_any(bytes))
            .ok_or_else(|| {
                Error::data("it is not a JSON object of just `schemaId` and `payload`")
            })?;
        Ok((tag, body.into()))
    }

    fn parse_tag(&self, _: &WireContext<'_>, tag: &[u8]) -> Result<Tag> {
        let id = String::from_utf8_lossy(tag).parse();
        tag_of(id.map_err(|_| Error::data("its `schemaId` is not a whole number"))?)
    }

    fn frame(&self, _: &WireContext<'_>, tag: &Tag) -> Result<Frame> {
        let prefix = format!("{BEFORE_ID}{}{BEFORE_BODY}", number_of(tag)?);
        Ok(Frame::new().with_prefix(prefix).with_finish())
    }

    fn finish(&self, out: &mut Vec<u8>, _: usize) -> Result<()> {
        out.push(b'}');
        Ok(())
    }
}

/// Splits Java's own spelling without parsing the body twice. A further member would end up in
/// the body, which then is not one JSON value and is refused.
fn split_compact(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = bytes.strip_prefix(BEFORE_ID.as_bytes())?;
    let (id, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
    let body = rest.strip_prefix(BEFORE_BODY.as_bytes())?;
    Some((id, body.strip_suffix(b"}")?))
}

fn split_any(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    // serde would also take an array of two items for the envelope.
    let object = Some(bytes).filter(|it| it.trim_ascii_start().starts_with(b"{"))?;
    let Envelope { schema_id, payload } = serde_json::from_slice(object).ok()?;
    Some((schema_id.get().as_bytes(), payload.get().as_bytes()))
}
