//! Schemas as people and registries spell them.

use crate::{json, message, proto3, read};

#[test]
fn what_registries_accept_is_read() {
    for text in [
        "package my-db.2024; message M { .my-db.2024.N n = 1; } message N { int32 a = 1; }",
        "message M { N n = 1; message N { int32 a = 1; } } service S { rpc R(M) returns (M); }",
        "import \"gone.proto\"; option (gone).x = { a: 1.5e-3 }; message M { N n = 1; }
         /* message X { */ message N { int32 a = 1; reserved 2 to max; } // }",
    ] {
        assert_eq!(json(read(&[], &proto3(text), "0a 02 08 01")), r#"{"n":{"a":1}}"#, "{text}");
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
            "edition = \"2023\"; message M {}".to_owned(),
            "Protobuf Editions, which are not supported",
        ),
        (proto3("/*\n*/ message M {\n int32 a; }"), "not valid Protobuf: line 4"),
        (proto3("message M { N n = 1; }"), "the type `N` of `M.n` is not defined"),
        (proto3("message M {} message M {}"), "the type `M` is defined twice"),
        (proto3("message M { bool a = 1; bool b = 1; }"), "the number 1, like an earlier one"),
        ("message M { optional group G = 1 {} }".to_owned(), "groups are not supported"),
    ] {
        let message = message(read(&[], &text, ""));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn messages_deeper_than_protoc_allows_keep_their_syntax_and_their_lines() {
    let text = |last: &str| {
        let open = "message M\n{ M m = 1;\n".repeat(60);
        proto3(&format!("{open}{}{last}{}", "}\n".repeat(30), "}".repeat(30)))
    };
    assert_eq!(json(read(&[], &text(""), "0a 00")), r#"{"m":{"m":null}}"#);
    assert!(message(read(&[], &text("?"), "")).contains("line 152"));
    assert!(read(&[], &text("message N {"), "").is_err());
}
