//! Schemas as people and registries spell them.

use crate::{LAX, Topic, assert_refused, json, message, proto3, read};

#[test]
fn what_registries_accept_is_read() {
    for text in [
        "package my-db.2024; message M { .my-db.2024.N n = 1; } message N { int32 a = 1; }",
        "message M { N n = 1; message N { int32 a = 1; } } service S { rpc R(M) returns (M); }",
        "import \"gone.proto\"; option (gone).x = { a: 1.5e-3 }; message M { N n = 1; }
         option (list) = [1, [-2], { a: ['b'] }]; option (none) = [];
         /* message X { */ message N { int32 a = 1; reserved 2 to max; } // }",
    ] {
        assert_eq!(
            json(read(&[], &proto3(text), "0a 02 08 01")),
            r#"{"n":{"a":1}}"#,
            "{text}"
        );
    }
    let cases = proto3("message M { int32 id = 1; int32 ID = 2; }");
    assert_eq!(json(read(&[], &cases, "10 01")), r#"{"id":0,"ID":1}"#);
}

#[test]
fn a_text_may_have_a_byte_order_mark_and_windows_line_ends() {
    let text =
        "\u{feff}syntax = \"proto3\";\r\n// A row.\r\nmessage M {\r\n  int32 a = 1;\r\n}\r\n";
    assert_eq!(json(read(&[], text, "08 01")), r#"{"a":1}"#);
}

#[test]
fn a_bad_schema_says_what_is_wrong() {
    for (text, expected) in [
        (
            "edition = \"2031\"; message M {}".to_owned(),
            "the Protobuf edition `2031` is unknown",
        ),
        (
            proto3("/*\n*/ message M {\n int32 a; }"),
            "not valid Protobuf: line 4",
        ),
        (
            proto3("message M { N n = 1; }"),
            "the type `N` of `M.n` is not defined",
        ),
        (
            proto3("message M {} message M {}"),
            "the type `M` is defined twice",
        ),
        (
            proto3("message M { bool a = 1; bool b = 1; }"),
            "the number 1, like an earlier one",
        ),
    ] {
        let message = message(read(&[], &text, ""));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn messages_deeper_than_protoc_allows_keep_their_syntax_and_their_lines() {
    let text = |last: &str| {
        let open = "message M\n{ M m = 1;\n".repeat(60);
        proto3(&format!(
            "{open}{}{last}{}",
            "}\n".repeat(30),
            "}".repeat(30)
        ))
    };
    assert_eq!(json(read(&[], &text(""), "0a 00")), r#"{"m":{"m":null}}"#);
    assert!(message(read(&[], &text("?"), "")).contains("line 152"));
    assert!(read(&[], &text("message N {"), "").is_err());
}

const EDITION: &str = r#"edition = "2024";
package shop;
import option "google/protobuf/cpp_features.proto";
option features.field_presence = IMPLICIT;
option features.enum_type = CLOSED;
export message M {
  int32 plain = 1;
  int32 explicit = 2 [features.field_presence = EXPLICIT, default = 5];
  int32 must = 3 [features = { field_presence: LEGACY_REQUIRED }];
  repeated int32 packed = 4;
  repeated int32 loose = 5 [features.repeated_field_encoding = EXPANDED];
  N n = 6 [features.message_encoding = DELIMITED];
  map<string, N> kids = 7;
  Open open = 8;
  oneof pick { Shut shut = 9; }
  reserved gone, lost;
  reserved 20 to 22;
  local message N { int32 a = 1; }
  enum Open { option features.enum_type = OPEN; ZERO = 0; reserved 3 to 4; }
  enum Shut { ONE = 1; }
}"#;

/// What protoc 35.1 makes of [`EDITION`].
const EDITION_DESCRIPTOR: &str = "\
    CgdlLnByb3RvEgRzaG9wIsADCgFNEhQKBXBsYWluGAEgASgFUgVwbGFpbhIkCghleHBsaWNpdBgCIAEoBToBNUIFqgEC\
    CAFSCGV4cGxpY2l0EhkKBG11c3QYAyABKAVCBaoBAggDUgRtdXN0EhYKBnBhY2tlZBgEIAMoBVIGcGFja2VkEhsKBWxv\
    b3NlGAUgAygFQgWqAQIYAlIFbG9vc2USHgoBbhgGIAEoCzIJLnNob3AuTS5OQgWqAQIoAlIBbhIlCgRraWRzGAcgAygL\
    MhEuc2hvcC5NLktpZHNFbnRyeVIEa2lkcxIgCgRvcGVuGAggASgOMgwuc2hvcC5NLk9wZW5SBG9wZW4SIgoEc2h1dBgJ\
    IAEoDjIMLnNob3AuTS5TaHV0SABSBHNodXQaQgoJS2lkc0VudHJ5EhAKA2tleRgBIAEoCVIDa2V5Eh8KBXZhbHVlGAIg\
    ASgLMgkuc2hvcC5NLk5SBXZhbHVlOgI4ARoTCgFOEgwKAWEYASABKAVSAWFYASIcCgRPcGVuEggKBFpFUk8QABoEOgIQ\
    ASIECAMQBCIPCgRTaHV0EgcKA09ORRABQgYKBHBpY2tKBAgUEBdSBGdvbmVSBGxvc3RYAkIHkgMECAIQAmIIZWRpdGlv\
    bnNw6Qd6Imdvb2dsZS9wcm90b2J1Zi9jcHBfZmVhdHVyZXMucHJvdG8=";

/// Reads a body, and asserts that the data is written under the same schema as the same bytes.
fn read_and_write_again(text: &str, body: &str) -> String {
    let (topic, data) = (Topic::new(LAX), read(&[], text, body).unwrap());
    topic.register(text, &[]);
    assert_eq!(topic.written(&data).unwrap(), format!("00 {body}"));
    json(Ok(data))
}

#[test]
fn an_editions_features_decide_presence_and_encoding() {
    // From Python's protobuf, with `plain` and `explicit` both set to 0.
    let body =
        "10 00 18 01 22 02 01 02 28 03 28 04 33 08 05 34 3a 07 0a 01 6b 12 02 08 06 40 07 48 01";
    for text in [EDITION, EDITION_DESCRIPTOR] {
        assert_eq!(
            read_and_write_again(text, body),
            r#"{"pick_0":{"shut":"ONE"},"plain":0,"explicit":0,"must":1,"packed":[1,2],"loose":[3,4],"n":{"a":5},"kids":{"k":{"a":6}},"open":"UNKNOWN_ENUM_VALUE_Open_7"}"#
        );
        assert!(
            read(&[], text, "18 01")
                .unwrap()
                .field("explicit")
                .unwrap()
                .is_null()
        );
        assert_eq!(
            read(&[], text, "").unwrap_err().path().as_deref(),
            Some("must")
        );
        assert_refused(read(&[], text, "18 01 48 02"), "undeclared");
    }
    let delimited = "edition = '2023'; option features.message_encoding = DELIMITED;
        message M { int32 a = 1; M next = 2; map<int32, M> kids = 3; }";
    let inner = r#"{"a":null,"next":null,"kids":[]}"#;
    assert_eq!(
        read_and_write_again(delimited, "13 14 1a 04 08 01 12 00"),
        format!(r#"{{"a":null,"next":{inner},"kids":[[1,{inner}]]}}"#)
    );
}

#[test]
fn a_group_is_a_struct() {
    let text = "message M {
        repeated group Leg = 1 { optional int32 a = 1; optional group Stop = 2 { optional bool b = 1; } }
        oneof pick { group Gift = 2 { optional string to = 1; } }
    }";
    assert_eq!(
        read_and_write_again(text, "0b 08 07 13 08 01 14 0c 0b 0c 13 0a 01 61 14"),
        r#"{"pick_0":{"gift":{"to":"a"}},"leg":[{"a":7,"stop":{"b":true}},{"a":null,"stop":null}]}"#
    );
    assert!(message(read(&[], text, "0b 08 07")).contains("a group does not end"));
    assert_refused(read(&[], text, "0a 00"), "undeclared");
}
