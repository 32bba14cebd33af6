//! Each mistake gets a message that says what to do, at the tokens that are at fault.
#![allow(clippy::unwrap_used)]

use crate::case::Case;
use crate::expand::expand;

#[track_caller]
fn assert_mistake(item: &str, at: &str, message: &str) {
    let mistake = expand(&syn::parse_str(item).unwrap()).unwrap_err();
    assert_eq!(mistake.at.to_string(), at, "{item}");
    assert!(mistake.message.contains(message), "{}", mistake.message);
}

#[test]
fn a_mistake_on_a_field_points_into_its_attribute() {
    for (attribute, at, message) in [
        (
            "connect(scael = 2)",
            "scael",
            "does not apply to a field, which takes `scale`",
        ),
        ("connect(name = \"b\")", "name", "does not apply to a field"),
        (
            "serde(skip_serializing)",
            "skip_serializing",
            "add `default`",
        ),
        ("connect(scale = 2, scale = 3)", "scale", "is given twice"),
        (
            "connect(scale)",
            "scale",
            "expected a number from 0 to 38 after `scale =`",
        ),
        (
            "connect(scale = \"2\")",
            "\"2\"",
            "expected a number from 0 to 38",
        ),
        (
            "connect(scale = -1)",
            "- 1",
            "expected a number from 0 to 38",
        ),
        ("connect(scale = 9, precision = 4)", "9", "from 0 to 4"),
        ("connect(precision = 4)", "precision", "needs a `scale`"),
        (
            "connect(unit = \"ms\")",
            "\"ms\"",
            "\"millis\", \"micros\" or \"nanos\"",
        ),
        ("connect(truncate = false)", "truncate", "takes no value"),
        ("connect(number = 0)", "0", "from 1 to 536870911"),
        (
            "connect(number = 19000)",
            "19000",
            "is reserved by Protobuf",
        ),
        ("connect(number = 7)", "7", "the number 7 is taken already"),
        (
            "connect(no_default)",
            "no_default",
            "has no `#[serde(default)]`",
        ),
        (
            "serde(flatten)] #[connect(number = 2)",
            "number",
            "number its fields",
        ),
        ("serde(with = \"hex\")", "with", "`#[connect(as = String)]`"),
        (
            "serde(rename(serialize = \"x\"))",
            "rename",
            "one name for writing and reading",
        ),
        ("serde(rename = \"a\")", "b", "two fields are named `a`"),
    ] {
        let item = format!("struct S {{ #[connect(number = 7)] a: u8, #[{attribute}] b: u8 }}");
        assert_mistake(&item, at, message);
    }
}

#[test]
fn a_type_that_could_not_be_read_back_is_a_mistake() {
    for (item, at, message) in [
        (
            "#[serde(untagged)] enum E { A(u8) }",
            "untagged",
            "read back as another",
        ),
        (
            "enum E { A, #[serde(untagged)] B(u8) }",
            "untagged",
            "read back as another",
        ),
        (
            "#[serde(tag = \"t\", content = \"c\")] enum E { A }",
            "content",
            "use `tag` alone",
        ),
        (
            "#[serde(tag = \"t\")] struct S { a: u8 }",
            "tag",
            "give it a field",
        ),
        ("enum E {}", "enum", "without variants"),
        (
            "enum E { A, #[serde(rename = \"A\")] B }",
            "B",
            "two variants are named `A`",
        ),
        ("enum E { #[connect(number = 0)] A(u8) }", "0", "from 1 to"),
        (
            "enum E { #[serde(with = \"m\")] A(u8) }",
            "with",
            "the variant's field",
        ),
        ("union U { a: u8 }", "union", "use an enum"),
        (
            "#[connect(name = \"my-shop.A\")] struct S;",
            "\"my-shop.A\"",
            "cannot name a schema",
        ),
        ("struct Größe;", "Größe", "cannot name a schema"),
        (
            "#[connect(name = \"Id\")] struct Id(u8);",
            "name",
            "has no name",
        ),
        (
            "struct Id(#[connect(number = 1)] u8);",
            "number",
            "no field of the schema",
        ),
        (
            "struct P(#[serde(skip_serializing)] u8, u8);",
            "skip_serializing",
            "change places",
        ),
    ] {
        assert_mistake(item, at, message);
    }
}

#[test]
fn names_are_changed_as_serde_changes_them() {
    for (rule, field, variant) in [
        ("lowercase", "paid_at", "inprogress"),
        ("UPPERCASE", "PAID_AT", "INPROGRESS"),
        ("PascalCase", "PaidAt", "InProgress"),
        ("camelCase", "paidAt", "inProgress"),
        ("snake_case", "paid_at", "in_progress"),
        ("SCREAMING_SNAKE_CASE", "PAID_AT", "IN_PROGRESS"),
        ("kebab-case", "paid-at", "in-progress"),
        ("SCREAMING-KEBAB-CASE", "PAID-AT", "IN-PROGRESS"),
    ] {
        let case = Case(Some(rule.to_owned()));
        assert_eq!(case.of_field("paid_at"), field);
        assert_eq!(case.of_variant("InProgress"), variant);
    }
}
