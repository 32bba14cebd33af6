//! The wire format of Apicurio Registry's own serializers.

use std::borrow::Cow;

use converter_core::text::Quoted;
use converter_core::{Error, Header, Result, Side};

use super::{Frame, Tag, WireContext, WireFormat, last_header};
use crate::{CustomId, WireId};

const MAGIC: u8 = 0;
const ID_BYTES: usize = 8;

/// The headers of one side.
struct HeaderNames {
    global_id: &'static str,
    content_id: &'static str,
    encoding: &'static str,
}

const KEY_HEADERS: HeaderNames = HeaderNames {
    global_id: "apicurio.key.globalId",
    content_id: "apicurio.key.contentId",
    encoding: "apicurio.key.encoding",
};
const VALUE_HEADERS: HeaderNames = HeaderNames {
    global_id: "apicurio.value.globalId",
    content_id: "apicurio.value.contentId",
    encoding: "apicurio.value.encoding",
};

/// Apicurio's id of eight bytes, after the byte 0 or in a header.
///
/// It serves Avro's binary encoding and JSON Schema. Apicurio 3's default
/// prefix has an id of four bytes, and is the same as
/// [`Confluent`](super::Confluent)'s.
///
/// **Apicurio has two kinds of id, global ids and content ids, and a number
/// does not show its kind.** The converter's registry must count in the kind
/// that the messages carry (`apicurio.registry.use-id`), or it gives another
/// schema.
#[derive(Clone, Copy, Debug)]
pub struct Apicurio(Place);

#[derive(Clone, Copy, Debug)]
enum Place {
    Prefix,
    GlobalIdHeader,
    ContentIdHeader,
}

impl Apicurio {
    /// The id is before the body.
    pub const fn prefix() -> Self {
        Self(Place::Prefix)
    }

    /// The id is in the header `apicurio.key.globalId` or
    /// `apicurio.value.globalId`.
    pub const fn global_id_header() -> Self {
        Self(Place::GlobalIdHeader)
    }

    /// The id is in the header `apicurio.key.contentId` or
    /// `apicurio.value.contentId`.
    pub const fn content_id_header() -> Self {
        Self(Place::ContentIdHeader)
    }

    fn id_header(self, side: Side) -> Option<&'static str> {
        match self.0 {
            Place::Prefix => None,
            Place::GlobalIdHeader => Some(header_names(side).global_id),
            Place::ContentIdHeader => Some(header_names(side).content_id),
        }
    }
}

impl WireFormat for Apicurio {
    fn split<'a>(
        &'a self,
        cx: &WireContext<'_>,
        headers: &'a [Header],
        bytes: &'a [u8],
    ) -> Result<(&'a [u8], Cow<'a, [u8]>)> {
        // Avro's JSON encoding, read as binary, could give wrong values.
        let encoding = last_header(headers, header_names(cx.side).encoding);
        if let Some(other) = encoding.filter(|it| !it.eq_ignore_ascii_case(b"BINARY")) {
            return Err(Error::data(format!(
                "its Avro encoding is {}, and only `BINARY` can be read",
                Quoted(&String::from_utf8_lossy(other))
            )));
        }
        let (tag, body) = match self.id_header(cx.side) {
            Some(name) => last_header(headers, name)
                .filter(|id| id.len() == ID_BYTES)
                .map(|id| (id, bytes))
                .ok_or_else(|| Error::data(format!("it has no header `{name}` of 8 bytes"))),
            None => bytes
                .strip_prefix(&[MAGIC])
                .and_then(|rest| rest.split_at_checked(ID_BYTES))
                .ok_or_else(|| {
                    Error::data("it does not start with the byte 0x00 and an id of 8 bytes")
                }),
        }?;
        Ok((tag, body.into()))
    }

    fn parse_tag(&self, _: &WireContext<'_>, tag: &[u8]) -> Result<Tag> {
        let bytes = tag.try_into();
        let id = i64::from_be_bytes(bytes.map_err(|_| Error::data("its id is not of 8 bytes"))?);
        Ok(Tag::new(match i32::try_from(id) {
            Ok(id) => WireId::Id(id),
            // Cutting it to 32 bits would name another schema.
            Err(_) => WireId::Custom(CustomId::new(tag)?),
        }))
    }

    fn frame(&self, cx: &WireContext<'_>, tag: &Tag) -> Result<Frame> {
        let WireId::Id(id) = tag.id else {
            let problem = format!("Apicurio's wire format cannot hold the {}", tag.id);
            return Err(Error::config(problem));
        };
        let id = i64::from(id).to_be_bytes();
        Ok(match self.id_header(cx.side) {
            Some(name) => Frame::new().with_header(name, id),
            None => Frame::new().with_prefix([&[MAGIC][..], &id].concat()),
        })
    }

    fn owns_header(&self, side: Side, name: &str) -> bool {
        let names = header_names(side);
        [names.global_id, names.content_id, names.encoding].contains(&name)
    }
}

fn header_names(side: Side) -> &'static HeaderNames {
    match side {
        Side::Key => &KEY_HEADERS,
        Side::Value => &VALUE_HEADERS,
    }
}
