//! Fields that hold any JSON.

use kconv::{Blocking, Format};
use serde_json::{Value, json};

use super::{Bench, TOPIC, assert_says, benches, built, typed};

typed! { struct Note { extra: Value } }

fn documents() -> [Value; 6] {
    [
        Value::Null,
        json!("7"),
        json!("{}"),
        json!([
            u64::MAX,
            i64::MIN,
            1.0,
            0.1,
            1e16,
            1.234_567_890_123_456_8e18,
            1.5e25,
            1e300,
            5e-324,
            1.797_693_134_862_315_7e308
        ]),
        json!({"b": {"b": [null, true, false], "": {}}, "a": "é".repeat(200)}),
        json!([]),
    ]
}

#[test]
fn any_document_reads_back_wherever_it_stands() {
    fn seven() -> Value {
        json!(7)
    }
    typed! {
        struct Places {
            #[serde(default = "seven")]
            with_default: Value,
            list: Vec<Value>,
            member: Member,
            #[serde(flatten)]
            note: Note,
        }
        enum Member { Raw(Value), Other(Value), Nothing }
    }
    for bench in benches() {
        for extra in documents() {
            bench.assert_reads_back(&Places {
                with_default: extra.clone(),
                list: vec![extra.clone()],
                member: Member::Other(extra.clone()),
                note: Note { extra },
            });
        }
    }
}

#[test]
fn only_json_cannot_tell_a_null_document_from_none() {
    typed! { struct Maybe { extra: Option<Value> } }
    for bench in benches() {
        for extra in [None, Some(json!("null"))] {
            bench.assert_reads_back(&Maybe { extra });
        }
        let extra = Some(Value::Null);
        if bench.format == Format::JsonSchema {
            let error = bench.codec().encode(TOPIC, &Maybe { extra }).unwrap_err();
            assert_says(&error, &["`extra`", "cannot tell"]);
        } else {
            bench.assert_reads_back(&Maybe { extra });
        }
    }
}

#[test]
fn any_serde_type_can_be_a_document() {
    #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Foreign {
        Pair(i32, String),
    }
    typed! {
        struct Holder {
            #[connect(as = Value)]
            foreign: Foreign,
            #[connect(as = Value)]
            text: Option<String>,
        }
    }
    for bench in benches() {
        for text in [None, Some("7".to_owned())] {
            let foreign = Foreign::Pair(1, "x".into());
            bench.assert_reads_back(&Holder { foreign, text });
        }
    }
}

#[test]
fn in_json_a_document_is_not_quoted() {
    let (bench, extra) = (Bench::new(Format::JsonSchema), json!({"a": [1]}));
    let note = Note { extra };
    let bytes = bench.write(&note);
    assert_eq!(bytes[5..], *br#"{"extra":{"a":[1]}}"#);
    assert!(bench.latest_text().contains(r#""extra":{}"#));

    let text = r#"{"type": "object", "properties": {"extra": {"type": "object"}}}"#;
    let builder = || bench.builder().schema(text);
    let plain = Blocking::new(builder().build_without_derive().unwrap());
    for codec in [built(builder()), plain] {
        let written = codec.encode(TOPIC, &note).unwrap();
        assert_eq!(written[5..], bytes[5..]);
        assert_eq!(codec.decode(TOPIC, &written).unwrap(), note);
    }
}
