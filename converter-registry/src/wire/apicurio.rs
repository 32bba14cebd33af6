//! The wire format of Apicurio Registry's own serializers.

use std::borrow::Cow;

use converter_core::text::Quoted;
use converter_core::{Error, Header, Result, Side};

use super::{Frame, Tag, WireContext, WireFormat, last_header};
use crate::{CustomId, WireId};

const MAGIC: u8 = 0;
const LONG_ID_BYTES: usize = 8;
const SHORT_ID_BYTES: usize = 4;
const BINARY: &[u8] = b"BINARY";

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

/// Apicurio's id, after the byte 0 or in a header, beside a body in Avro's binary encoding.
///
/// **Apicurio has two kinds of id, global ids and content ids, and a number
/// does not show its kind.** The converter's registry must count in the kind
/// that the messages carry (`apicurio.registry.use-id`), or it gives another
/// schema.
#[derive(Clone, Copy, Debug)]
pub struct Apicurio {
    place: Place,
    /// The length of an id before the body. One in a header always has eight bytes.
    id_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Prefix,
    GlobalIdHeader,
    ContentIdHeader,
}

impl Apicurio {
    /// The id is before the body, in eight bytes.
    pub const fn prefix() -> Self {
        Self::at(Place::Prefix)
    }

    /// The id is in the header `apicurio.key.globalId` or `apicurio.value.globalId`. A message
    /// without an id header is read by its prefix.
    pub const fn global_id_header() -> Self {
        Self::at(Place::GlobalIdHeader)
    }

    /// The id is in the header `apicurio.key.contentId` or `apicurio.value.contentId`. A message
    /// without an id header is read by its prefix.
    pub const fn content_id_header() -> Self {
        Self::at(Place::ContentIdHeader)
    }

    /// An id before the body has four bytes, as under Apicurio 3 or
    /// `apicurio.registry.as-confluent`.
    #[must_use]
    pub const fn with_four_byte_prefix(mut self) -> Self {
        self.id_bytes = SHORT_ID_BYTES;
        self
    }

    const fn at(place: Place) -> Self {
        Self {
            place,
            id_bytes: LONG_ID_BYTES,
        }
    }

    fn id_header(self, side: Side) -> Option<&'static str> {
        match self.place {
            Place::Prefix => None,
            Place::GlobalIdHeader => Some(header_names(side).global_id),
            Place::ContentIdHeader => Some(header_names(side).content_id),
        }
    }

    fn id_in_headers(self, side: Side, headers: &[Header]) -> Result<Option<&[u8]>> {
        let Some(name) = self.id_header(side) else {
            return Ok(None);
        };
        match (last_header(headers, name), any_id_header(side, headers)) {
            (Some(id), _) if id.len() == LONG_ID_BYTES => Ok(Some(id)),
            (Some(_), _) => Err(Error::data(format!(
                "its header `{name}` is not of 8 bytes"
            ))),
            // The body is bare, and might pass for a prefix.
            (None, Some(other)) => Err(id_is_elsewhere(other, &format!("in `{name}`"))),
            (None, None) => Ok(None),
        }
    }

    #[cold]
    fn no_prefix(self, side: Side, headers: &[Header]) -> Error {
        if let Some(name) = any_id_header(side, headers) {
            return id_is_elsewhere(name, "before the body");
        }
        let header = (self.id_header(side)).map(|name| format!("has no header `{name}`, and "));
        Error::data(format!(
            "it {}does not start with the byte 0x00 and an id of {} bytes",
            header.unwrap_or_default(),
            self.id_bytes
        ))
        .with_help("an id of 4 bytes needs `apicurio.registry.as-confluent=true`")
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
        if let Some(other) = encoding.filter(|it| !it.eq_ignore_ascii_case(BINARY)) {
            return Err(Error::data(format!(
                "its Avro encoding is {}, and only `BINARY` can be read",
                Quoted(&String::from_utf8_lossy(other))
            )));
        }
        if let Some(id) = self.id_in_headers(cx.side, headers)? {
            return Ok((id, bytes.into()));
        }
        let (tag, body) = (bytes.strip_prefix(&[MAGIC]))
            .and_then(|rest| rest.split_at_checked(self.id_bytes))
            .ok_or_else(|| self.no_prefix(cx.side, headers))?;
        Ok((tag, body.into()))
    }

    fn parse_tag(&self, _: &WireContext<'_>, tag: &[u8]) -> Result<Tag> {
        let id = match (tag.try_into(), tag.try_into()) {
            (Ok(short), _) => i32::from_be_bytes(short).into(),
            (_, Ok(long)) => i64::from_be_bytes(long),
            _ => return Err(Error::data("its id is not of 4 or 8 bytes")),
        };
        tag_of(id)
    }

    fn frame(&self, cx: &WireContext<'_>, tag: &Tag) -> Result<Frame> {
        let id = number_of(tag)?.to_be_bytes();
        Ok(match self.id_header(cx.side) {
            Some(name) => Frame::new()
                .with_header(name, id)
                .with_header(header_names(cx.side).encoding, BINARY),
            None => {
                let id = &id[LONG_ID_BYTES - self.id_bytes..];
                Frame::new().with_prefix([&[MAGIC], id].concat())
            }
        })
    }

    fn owns_header(&self, side: Side, name: &str) -> bool {
        let names = header_names(side);
        [names.global_id, names.content_id, names.encoding].contains(&name)
    }
}

pub(super) fn tag_of(id: i64) -> Result<Tag> {
    Ok(Tag::new(match i32::try_from(id) {
        Ok(id) => WireId::Id(id),
        // Cutting it to 32 bits would name another schema.
        Err(_) => WireId::Custom(CustomId::new(&id.to_be_bytes())?),
    }))
}

pub(super) fn number_of(tag: &Tag) -> Result<i64> {
    match tag.id {
        WireId::Id(id) => Ok(id.into()),
        other => Err(Error::config(format!(
            "Apicurio's wire format cannot hold the {other}"
        ))),
    }
}

fn header_names(side: Side) -> &'static HeaderNames {
    match side {
        Side::Key => &KEY_HEADERS,
        Side::Value => &VALUE_HEADERS,
    }
}

/// The name of a header that holds an id of either kind.
fn any_id_header(side: Side, headers: &[Header]) -> Option<&'static str> {
    let names = header_names(side);
    [names.content_id, names.global_id]
        .into_iter()
        .find(|name| last_header(headers, name).is_some())
}

#[cold]
fn id_is_elsewhere(header: &str, expected: &str) -> Error {
    let kind = header.rsplit('.').next().unwrap_or(header);
    Error::data(format!(
        "its id is in the header `{header}`, not {expected}"
    ))
    .with_help(format!(
        "set `apicurio.registry.headers.enabled=true` and `apicurio.registry.use-id={kind}`"
    ))
}
