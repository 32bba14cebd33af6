#[cfg(not(feature = "validation"))]
#[test]
fn the_setting_names_the_missing_feature() {
    use converter_core::{ErrorKind, Params, Side};

    let params = Params::new().with("json.fail.invalid.schema", "true");
    let registry = converter_registry::in_memory();
    let error =
        crate::JsonSchemaConverter::with_registry(Side::Value, &params, registry).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    assert!(error.help().unwrap().contains("`validation`"));
}

#[cfg(feature = "validation")]
mod with_the_feature {
    use converter_core::Data;

    use crate::{Pairs, Topic, data, message, read};

    const VALIDATE: Pairs<'_> = &[("json.fail.invalid.schema", "true")];

    #[test]
    fn a_payload_that_breaks_a_referenced_schema_is_refused_without_its_contents() {
        let topic = Topic::new(VALIDATE);
        let code = r#"{"type":"string","maxLength":3}"#;
        let prefix = topic.register(r#"{"items":{"$ref":"code.json"}}"#, &[("code.json", code)]);
        let read = |payload: &str| topic.decode(&[&prefix, payload.as_bytes()].concat());
        assert!(read(r#"["abc"]"#).is_ok());
        assert_eq!(
            read(r#"["abc","secret"]"#).unwrap_err().to_string(),
            "the payload breaks its schema at `#/1`: the value is longer than 3 characters"
        );
    }

    #[test]
    fn formats_count_only_up_to_draft_7() {
        let schema = |draft| format!(r#"{{"$schema":"{draft}","type":"string","format":"date"}}"#);
        assert!(
            read(
                VALIDATE,
                &schema("http://json-schema.org/draft-07/schema#"),
                r#""x""#
            )
            .is_err()
        );
        assert!(
            read(
                VALIDATE,
                &schema("https://json-schema.org/draft/2020-12/schema"),
                r#""x""#
            )
            .is_ok()
        );
    }

    #[test]
    fn what_is_written_is_validated_too() {
        let write = |payload| Topic::new(VALIDATE).encode(&data(r#"{"type":"double"}"#, payload));
        assert!(write("1.5").is_ok());
        assert!(write(r#""NaN""#).is_err());
    }

    #[test]
    fn a_schema_that_doubles_at_each_level_is_validated() {
        let last = r#"{"properties":{"n":{"type":"integer","maximum":9}}}"#;
        for level in [r#"{"allOf":[NEXT,NEXT]}"#, r#"{"anyOf":[NEXT,NEXT]}"#] {
            let schema = crate::limits::doubling(level, last);
            assert!(read(VALIDATE, &schema, r#"{"n":9}"#).is_ok(), "{level}");
            assert!(read(VALIDATE, &schema, r#"{"n":10}"#).is_err(), "{level}");
        }
    }

    #[test]
    fn a_long_chain_of_conditions_does_not_overflow_the_stack() {
        let chain = |links: usize| {
            let link = |n| format!(r##""{n}":{{"not":{{"$ref":"#/$defs/{}"}}}},"##, n + 1);
            let all: String = (0..links).map(link).collect();
            format!(r##"{{"$ref":"#/$defs/0","$defs":{{{all}"{links}":true}}}}"##)
        };
        assert!(read(VALIDATE, &chain(100), "1").is_ok());
        assert!(read(VALIDATE, &chain(10_000), "1").is_err());

        // Each link is two schemas, and an odd number of them refuses every value.
        let problem = |settings, links| message(read(settings, &chain(links), "1"));
        assert!(!problem(VALIDATE, 127).contains("too many schemas"));
        assert!(problem(VALIDATE, 128).contains("too many schemas"));
        let shallow = &[VALIDATE[0], ("limits.nesting", "4")];
        assert!(read(shallow, &chain(18), "1").is_ok());
        assert!(problem(shallow, 19).contains("more than 4 levels"));
    }

    #[test]
    fn data_is_validated_up_to_the_limit_on_nesting() {
        let nested = |inner| "[".repeat(128) + inner + &"]".repeat(128);
        let schema = r##"{"type":"array","items":{"$ref":"#"},"maxItems":1}"##;
        assert!(read(VALIDATE, schema, &nested("")).is_ok());
        assert!(read(VALIDATE, schema, &nested("],[")).is_err());

        let schema =
            r#"{"items":"#.repeat(128) + r#"{"type":"integer","maximum":1}"# + &"}".repeat(128);
        assert!(read(VALIDATE, &schema, &nested("1")).is_ok());
        assert!(read(VALIDATE, &schema, &nested("2")).is_err());
    }

    #[test]
    fn schemas_that_apply_inside_each_other_count_towards_the_nesting() {
        let choices = |count| {
            let list = r##"{"type":"array","maxItems":1,"items":{"$ref":"#"}}"##;
            r#"{"anyOf":["#.repeat(count) + list + &"]}".repeat(count)
        };
        let nested = |inner| "[".repeat(128) + inner + &"]".repeat(128);
        assert!(read(VALIDATE, &choices(5), &nested("")).is_ok());
        assert!(message(read(VALIDATE, &choices(5), &nested("],["))).contains("breaks its schema"));
        assert_eq!(
            message(read(VALIDATE, &choices(6), &nested(""))),
            "more than 128 levels of nesting"
        );
    }

    #[test]
    fn a_choice_is_checked_in_every_draft() {
        for draft in ["draft-04/schema", "draft-07/schema", "draft/2020-12/schema"] {
            let schema = format!(
                r#"{{"$schema":"http://json-schema.org/{draft}","type":"number","allOf":[{{"maximum":9}}],
                    "oneOf":[{{"minimum":0.1}},{{"multipleOf":2}}]}}"#
            );
            let verdicts =
                ["0.1", "-2", "-1", "4", "11"].map(|it| read(VALIDATE, &schema, it).is_ok());
            assert_eq!(verdicts, [true, true, false, false, false], "{draft}");
        }
        let evaluated = r#"{"$schema":"https://json-schema.org/draft/2020-12/schema",
            "anyOf":[{"properties":{"a":true}}],"unevaluatedProperties":false}"#;
        assert!(read(VALIDATE, evaluated, r#"{"a":1}"#).is_ok());
        assert!(read(VALIDATE, evaluated, r#"{"b":1}"#).is_err());
    }

    #[test]
    fn a_schema_that_leads_back_to_itself_does_not_overflow_the_stack() {
        let unchecked = [
            VALIDATE[0],
            ("auto.register.schemas", "false"),
            ("use.latest.version", "true"),
            ("latest.compatibility.strict", "false"),
        ];
        for schema in [
            r##"{"$ref":"#"}"##,
            r##"{"allOf":[{"$ref":"#"}],"type":"string"}"##,
        ] {
            let topic = Topic::new(&unchecked);
            topic.register(schema, &[]);
            assert!(topic.encode(&Data::schemaless(1)).is_err(), "{schema}");
        }
    }
}
