//! With default settings a value is kept or refused, and `allow.loss` gives Java's result.

use converter_core::{Data, Params, ReadableConverter, Result, SyncConverter};

use crate::limits::doubling;
use crate::{Pairs, Topic, data, message, read};

fn readable(settings: Pairs<'_>, schema: &str, payload: &str) -> Result<String> {
    let (data, mut out) = (read(settings, schema, payload)?, Vec::new());
    let _ = ReadableConverter::new(&Params::new())?.encode_sync(&data, &mut out)?;
    Ok(String::from_utf8(out).unwrap())
}

/// Each payload is shown and written again as it came.
fn assert_kept(schema: &str, payloads: &[&str]) {
    for &payload in payloads {
        assert_eq!(readable(&[], schema, payload).unwrap(), payload, "{schema}");
        let written = Topic::new(&[]).body(&read(&[], schema, payload).unwrap());
        assert_eq!(written.unwrap(), payload, "{schema}");
    }
}

/// An object whose only property, `p`, has this schema.
fn holding(property: &str) -> String {
    format!(r#"{{"type":"object","properties":{{"p":{property}}}}}"#)
}

#[test]
fn a_null_is_kept_beside_a_default() {
    let nullable = r#"{"oneOf":[{"type":"null"},{"type":"string","default":"new"}]}"#;
    for (schema, payload) in [
        (holding(nullable), r#"{"p":null}"#),
        (format!(r#"{{"items":{nullable}}}"#), "[null]"),
        (
            format!(r#"{{"additionalProperties":{nullable}}}"#),
            r#"{"k":null}"#,
        ),
    ] {
        assert_kept(&schema, &[payload]);
        let javas = readable(&[("allow.loss", "null")], &schema, payload).unwrap();
        assert_eq!(javas, payload.replace("null", r#""new""#));
    }
}

#[test]
fn a_refusal_names_its_field_and_the_kind_that_gives_javas_result() {
    let schema = holding(&holding(r#"{"type":"number"}"#));
    for (payload, path, kind, javas) in [
        (
            r#"{"p":{"p":1.5,"q":2}}"#,
            "p.q",
            "undeclared",
            r#"{"p":{"p":1.5}}"#,
        ),
        (
            r#"{"p":{"p":9007199254740993}}"#,
            "p.p",
            "precision",
            r#"{"p":{"p":9.007199254740992E15}}"#,
        ),
        (
            r#"{"p":{"p":1.5,"p":2.5}}"#,
            "p.p",
            "guess",
            r#"{"p":{"p":2.5}}"#,
        ),
    ] {
        let error = read(&[], &schema, payload).unwrap_err();
        assert_eq!(error.path().as_deref(), Some(path));
        assert!(
            error
                .help()
                .unwrap()
                .contains(&format!("allow.loss={kind}")),
            "{error}"
        );
        assert_eq!(
            readable(&[("allow.loss", kind)], &schema, payload).unwrap(),
            javas
        );
    }
}

#[test]
fn a_value_that_breaks_its_own_schema_is_not_written() {
    let symbol = read(&[], r#"{"items":{"enum":["A","B"]}}"#, r#"["A","ZZZ"]"#).unwrap();
    let not_finite = data(r#"{"type":"double"}"#, r#""NaN""#);
    let write = |settings, data: &Data| Topic::new(settings).body(data);
    for (data, javas) in [(symbol, r#"["A","ZZZ"]"#), (not_finite, r#""NaN""#)] {
        assert!(
            write(&[], &data)
                .unwrap_err()
                .help()
                .unwrap()
                .contains("allow.loss=range")
        );
        assert_eq!(write(&[("allow.loss", "range")], &data).unwrap(), javas);
    }
}

#[test]
fn a_member_that_only_a_later_branch_declares_is_kept() {
    let [a, b] = ["a", "b"].map(|name| {
        holding(&format!(
            r#"{{"properties":{{"{name}":{{"type":"integer"}}}}}}"#
        ))
    });
    for schema in [
        format!(r#"{{"allOf":[{a},{b}]}}"#),
        format!(r#"{{"anyOf":[{a},{b}]}}"#),
        format!(r#"{{"type":"object","if":{{"required":["x"]}},"then":{a},"else":{b}}}"#),
    ] {
        let shown = readable(&[], &schema, r#"{"p":{"a":1,"b":2}}"#).unwrap();
        assert!(
            shown.contains(r#""a":1"#) && shown.contains(r#""b":2"#),
            "{shown}"
        );
    }
}

#[test]
fn a_tag_chooses_the_branch() {
    for tag in [r#"{"const":"TAG"}"#, r#"{"enum":["TAG"]}"#] {
        let [cat, dog] = [("cat", 9), ("dog", 1)].map(|(name, lives)| {
            let tag = tag.replace("TAG", name);
            format!(r#"{{"properties":{{"kind":{tag},"lives":{{"type":"integer","default":{lives}}}}}}}"#)
        });
        let schema = format!(r#"{{"items":{{"oneOf":[{cat},{dog}]}}}}"#);
        let shown = |settings| readable(settings, &schema, r#"[{"kind":"dog"}]"#).unwrap();
        assert!(shown(&[]).contains(r#""lives":1"#));
        assert!(shown(&[("allow.loss", "guess")]).contains(r#""lives":9"#));
    }
}

#[test]
fn schemas_that_java_refuses_or_empties_are_read() {
    for (property, value) in [
        (r#"{"type":"integer","default":"none"}"#, "1"),
        (
            r#"{"items":[{"type":"string"},{"type":"integer"}]}"#,
            r#"["a",1,true]"#,
        ),
        (r#"{"enum":["x",null]}"#, "null"),
        (r#"{"enum":["x",1,[2]]}"#, "[2]"),
        (r#"{"type":"null"}"#, "null"),
        (
            r#"{"properties":{"a":{"type":"integer"},"b":false}}"#,
            r#"{"a":1}"#,
        ),
        (
            r#"{"$ref":"n","$defs":{"n":{"$id":"n","type":"integer"}}}"#,
            "1",
        ),
        (
            r#"{"$ref":"http://json-schema.org/draft-07/schema#"}"#,
            r#"{"type":"string"}"#,
        ),
        (
            r#"{"properties":{"a":true},"patternProperties":{"^x":{"type":"integer"}}}"#,
            r#"{"a":0,"x1":1}"#,
        ),
        ("{}", r#"{"a":[1.50,null],"b":"c"}"#),
    ] {
        assert_kept(&holding(property), &[&format!(r#"{{"p":{value}}}"#)]);
    }
}

#[test]
fn the_values_of_a_message_are_counted() {
    let members: Vec<_> = (0..101).map(|n| format!(r#""{n}":0"#)).collect();
    let payload = format!("{{{}}}", members.join(","));
    for schema in [
        "{}",
        r#"{"type":"object"}"#,
        r#"{"properties":{"a":true},"additionalProperties":true}"#,
    ] {
        assert!(read(&[], schema, &payload).is_ok());
        let problem = message(read(&[("limits.values", "100")], schema, &payload));
        assert_eq!(problem, "more than 100 values in one message");
    }
}

#[test]
fn looking_for_a_members_declaration_ends_in_any_schema() {
    let limit = &[("limits.schema.bytes", "200000")];
    let last = r#"{"type":"object","properties":{"n":{"type":"integer"}}}"#;
    for schema in [
        doubling(
            r#"{"anyOf":[{"properties":{"a":NEXT}},{"properties":{"a":NEXT,"b":NEXT}}]}"#,
            last,
        ),
        doubling(
            r##"{"allOf":[{"properties":{"a":NEXT}},{"properties":{"a":{"$ref":"#"}}}]}"##,
            last,
        ),
        r##"{"properties":{"a":{"$ref":"#"}},"if":{"$ref":"#"},"else":{"$ref":"#"}}"##.to_owned(),
    ] {
        assert!(
            read(limit, &schema, r#"{"undeclared":1}"#).is_err(),
            "{schema}"
        );
    }
}

#[cfg(feature = "validation")]
mod under_a_registered_schema {
    use converter_core::Result;

    use crate::strict::write_under;
    use crate::{Pairs, data};

    fn write(settings: Pairs<'_>, schema: &str, payload: &str) -> Result<String> {
        let row = r#"{"type":"struct","fields":[{"field":"n","type":"int32"},{"field":"s","type":"string","optional":true}]}"#;
        write_under(schema, settings, &data(row, payload))
    }

    #[test]
    fn a_null_that_has_no_place_is_left_out() {
        for schema in [
            r#"{"properties":{"n":true,"s":{"type":"string"}},"required":["n"]}"#,
            r#"{"properties":{"n":true,"s":{"type":"string","default":0}}}"#,
            r#"{"properties":{"n":true,"s":{"enum":["a"],"default":"none"}}}"#,
            r#"{"properties":{"n":true,"s":{"oneOf":[{"minLength":1},{"minimum":1}]}}}"#,
            r#"{"properties":{"n":true,"s":{"not":{"type":"null"}}}}"#,
            r#"{"properties":{"n":true,"s":true},"maxProperties":1}"#,
        ] {
            assert_eq!(
                write(&[], schema, r#"{"n":7}"#).unwrap(),
                r#"{"n":7}"#,
                "{schema}"
            );
        }
    }

    #[test]
    fn a_null_that_would_be_read_as_a_default_is_refused() {
        let schema = r#"{"properties":{"n":true,"s":{"type":"string","default":"new"}}}"#;
        let error = write(&[], schema, r#"{"n":7}"#).unwrap_err();
        assert!(error.message().contains("`#/s`"), "{error}");
        assert!(error.help().unwrap().contains("allow.loss=null"));
        assert_eq!(
            write(&[("allow.loss", "null")], schema, r#"{"n":7}"#).unwrap(),
            r#"{"n":7}"#
        );
    }

    #[test]
    fn only_a_value_that_breaks_it_is_refused() {
        let schema =
            r#"{"properties":{"n":{"maximum":9},"s":{"enum":["A","B"]}},"required":["s"]}"#;
        let sound = r#"{"n":7,"s":"A"}"#;
        assert_eq!(write(&[], schema, sound).unwrap(), sound);
        for payload in [r#"{"n":10,"s":"A"}"#, r#"{"n":7,"s":"ZZZ"}"#, r#"{"n":7}"#] {
            assert!(write(&[], schema, payload).is_err(), "{payload}");
        }
    }
}
