//! Wire formats other than the default, byte for byte.

use std::borrow::Cow;
use std::sync::Arc;

use converter_core::ErrorKind::{Config, Data};
use converter_core::{Header, Result, Side, async_trait};
use converter_registry::wire::{
    Apicurio, ApicurioJson, Confluent, Frame, IdKind, Tag, WireContext, WireFormat,
};
use converter_registry::{
    CustomId, IdRequest, Registered, Registry, SchemaRequest, VersionRequest, WireId, in_memory,
};

use crate::support::*;

const READ: &str = "A Some(1) []: x";

/// A converter whose registry has the schema `A` under the id 1.
fn with(wire: impl WireFormat + 'static) -> Plain {
    let registry = in_memory();
    register(&registry, "t-value", &schema("A"));
    converter_on(&registry, &[]).with_wire_format(wire).unwrap()
}

fn header(name: &str, value: &[u8]) -> Header {
    Header::new(name, Some(value.to_vec()))
}

#[test]
fn apicurios_prefix_has_an_id_of_eight_bytes() {
    let converter = with(Apicurio::prefix());
    let bytes = write(&converter, &data("A")).unwrap();
    assert_eq!(bytes, b"\0\0\0\0\0\0\0\0\x01x");
    assert_eq!(read(&converter, &bytes).unwrap(), READ);
    for bad in [&b""[..], &bytes[..8], b"\x01\0\0\0\0\0\0\0\x01x"] {
        assert_fails(read(&converter, bad), Data, &["an id of 8 bytes"]);
    }
}

#[test]
fn a_long_id_is_not_cut_to_another_schemas() {
    let result = read(&with(Apicurio::prefix()), b"\0\0\0\0\x01\0\0\0\x01x");
    assert_fails(result, Data, &["no schema with the id 0x0000000100000001"]);
}

#[test]
fn apicurios_headers_are_replaced_on_writing_and_removed_on_reading() {
    let (global, content) = ("apicurio.value.globalId", "apicurio.value.contentId");
    for (wire, name, other) in [
        (Apicurio::global_id_header(), global, content),
        (Apicurio::content_id_header(), content, global),
    ] {
        let (converter, id) = (with(wire), 1_i64.to_be_bytes());
        let kept = header("apicurio.key.globalId", &id);
        let mut headers = vec![header(name, b"stale"), kept.clone()];
        let bytes = write_with(&converter, &mut headers, &data("A")).unwrap();
        assert_eq!(bytes, b"x");
        let encoding = header("apicurio.value.encoding", b"BINARY");
        assert_eq!(headers, [kept.clone(), header(name, &id), encoding]);

        assert_eq!(read_with(&converter, &mut headers, b"x").unwrap(), READ);
        assert_eq!(headers, [kept]);
        assert_eq!(read(&converter, b"\0\0\0\0\0\0\0\0\x01x").unwrap(), READ);

        for bad in [header(other, &id), header(name, &id[4..])] {
            assert_fails(read_with(&converter, &mut vec![bad], b"x"), Data, &[name]);
        }
        let json = header("apicurio.value.encoding", b"JSON");
        let result = read_with(&converter, &mut vec![header(name, &id), json], b"x");
        assert_fails(result, Data, &["`JSON`"]);
    }
}

#[test]
fn apicurios_prefix_may_have_an_id_of_four_bytes() {
    let converter = with(Apicurio::prefix().with_four_byte_prefix());
    assert_eq!(write(&converter, &data("A")).unwrap(), framed(1));
    assert_eq!(read(&converter, &framed(1)).unwrap(), READ);
    let mut headers = vec![header("apicurio.value.contentId", &1_i64.to_be_bytes())];
    let bare = read_with(&converter, &mut headers, b"x");
    assert_fails(bare, Data, &["headers.enabled=true", "use-id=contentId"]);
}

#[test]
fn apicurios_json_has_the_id_beside_the_body() {
    let converter = with(ApicurioJson::new());
    let bytes = write(&converter, &data("A")).unwrap();
    assert_eq!(bytes, br#"{"schemaId":1,"payload":x}"#);
    assert_eq!(read(&converter, &bytes).unwrap(), READ);
    let spaced = read(&converter, br#" { "payload": [7], "schemaId": 1 }"#);
    assert_eq!(spaced.unwrap(), "A Some(1) []: [7]");
    for bad in [
        "",
        "[1,7]",
        r#"{"schemaId":1}"#,
        r#"{"schemaId":"1","payload":7}"#,
        r#"{"payload":7,"schemaId":1,"more":0}"#,
    ] {
        assert_fails(read(&converter, bad.as_bytes()), Data, &["`schemaId`"]);
    }
}

#[test]
fn message_indexes_need_a_wire_format_that_holds_them() {
    let indexed = || Indexed::with_registry(Side::Value, &params("", &[]), in_memory()).unwrap();
    let refused = indexed().with_wire_format(Apicurio::prefix());
    assert_fails(refused, Config, &["Apicurio", "message indexes"]);

    let converter = indexed().with_wire_format(Confluent::header()).unwrap();
    let mut headers = Vec::new();
    let bytes = write_with(&converter, &mut headers, &data("A")).unwrap();
    assert_eq!(
        (&*bytes, &*headers[0].name),
        (&b"x"[..], "__value_schema_id")
    );
    let read = read_with(&converter, &mut headers, &bytes).unwrap();
    assert_eq!(read, "A Some(1) [1, 64]: x");
}

/// A registry of one schema whose only id is `abc`, and a prefix of those three bytes.
#[derive(Debug)]
struct Letters;

impl Letters {
    fn entry() -> Registered {
        let mut entry = Registered::new(schema("A"));
        (entry.custom_id, entry.version) = (CustomId::new(b"abc").ok(), Some(1));
        entry
    }
}

#[async_trait]
impl Registry for Letters {
    async fn register(&self, _: &SchemaRequest<'_>) -> Result<Registered> {
        Ok(Self::entry())
    }

    async fn look_up(&self, _: &SchemaRequest<'_>) -> Result<Option<Registered>> {
        Ok(Some(Self::entry()))
    }

    async fn by_id(&self, request: &IdRequest<'_>) -> Result<Option<Registered>> {
        Ok((request.id == WireId::Custom(CustomId::new(b"abc")?)).then(Self::entry))
    }

    async fn by_version(&self, _: &VersionRequest<'_>) -> Result<Option<Registered>> {
        Ok(None)
    }

    async fn subjects(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

impl WireFormat for Letters {
    fn split<'a>(
        &'a self,
        _: &WireContext<'_>,
        _: &'a [Header],
        bytes: &'a [u8],
    ) -> Result<(&'a [u8], Cow<'a, [u8]>)> {
        Ok((&bytes[..3], bytes[3..].into()))
    }

    fn parse_tag(&self, _: &WireContext<'_>, tag: &[u8]) -> Result<Tag> {
        Ok(Tag::new(WireId::Custom(CustomId::new(tag)?)))
    }

    fn frame(&self, _: &WireContext<'_>, tag: &Tag) -> Result<Frame> {
        let WireId::Custom(id) = tag.id else {
            panic!("the wrong kind of id")
        };
        Ok(Frame::new().with_prefix(id.as_bytes()))
    }

    fn id_kind(&self) -> IdKind {
        IdKind::Custom
    }
}

#[test]
fn a_registry_and_a_wire_format_can_share_ids_of_their_own() {
    let registry: Arc<dyn Registry> = Arc::new(Letters);
    let converter = converter_on(&registry, &[])
        .with_wire_format(Letters)
        .unwrap();
    assert_eq!(write(&converter, &data("A")).unwrap(), b"abcx");
    assert_eq!(read(&converter, b"abcx").unwrap(), READ);
    assert_fails(read(&converter, b"abdx"), Data, &["id 0x616264"]);
    assert_fails(
        write(&with(Letters), &data("A")),
        Config,
        &["no ids of the kind Custom"],
    );
    assert_fails(CustomId::new(&[0; 33]), Data, &["at most 32 bytes"]);
}
