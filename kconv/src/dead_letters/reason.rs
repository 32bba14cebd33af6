//! Taking out of an error's text what differs from one record to the next.

/// The most bytes of a generalised reason.
const LONGEST: usize = 400;
/// Names that end in a width, as `int32` does.
const SIZED_NAMES: [&str; 8] = [
    "base", "fixed", "float", "int", "sfixed", "sint", "uint", "utf-",
];

/// Java's message is often only "Failed to deserialize data for topic orders to Avro: ".
pub(super) fn with_root_cause(message: &str, trace: &str) -> String {
    let message = message.lines().next().unwrap_or_default();
    let message = message.trim_end_matches([' ', ':']);
    let mut lines = trace.lines().rev();
    let cause = lines.find_map(|line| line.strip_prefix("Caused by: "));
    // The exception's class is kept only if it has no message.
    let cause = cause.map(|cause| cause.split_once(": ").map_or(cause, |(_, text)| text));
    match cause.map(str::trim) {
        Some(cause) if !message.contains(cause) => {
            format!("{}: {cause}", message.trim_end_matches('.'))
        }
        _ => message.to_owned(),
    }
}

/// Puts `#` for each word with a digit, and `…` for all within quotes, braces and brackets.
pub fn generalise(reason: &str) -> String {
    let (mut general, mut rest) = (String::new(), reason);
    while let Some(first) = rest.chars().next() {
        if general.len() >= LONGEST {
            return general + "…";
        }
        // After a letter, a quote is an apostrophe.
        let is_quote = matches!(first, '"' | '\'') && !general.ends_with(char::is_alphanumeric);
        let taken = match first {
            '`' => name(rest, &mut general),
            '{' => enclosed(rest, '}', &mut general),
            '[' => enclosed(rest, ']', &mut general),
            _ if is_quote => enclosed(rest, first, &mut general),
            _ if first.is_alphanumeric() || first == '-' => word(rest, &mut general),
            _ => {
                general.push(first);
                first.len_utf8()
            }
        };
        rest = &rest[taken..];
    }
    general
}

// Each of the next three appends what stands for the start of `text`, and gives that part's length.

/// A word may be a number, a time, a UUID or a place such as `orders/0@17`.
fn word(text: &str, general: &mut String) -> usize {
    let is_outside = |it: char| !it.is_alphanumeric() && !"-_.:+/@".contains(it);
    let word = &text[..text.find(is_outside).unwrap_or(text.len())];
    let word = word.trim_end_matches(['.', ':']);
    let stem = word.trim_end_matches(|it: char| it.is_ascii_digit());
    let is_name = SIZED_NAMES.iter().any(|it| it.eq_ignore_ascii_case(stem))
        && matches!(&word[stem.len()..], "8" | "16" | "32" | "64");
    let is_value = word.contains(|it: char| it.is_ascii_digit()) && !is_name;
    general.push_str(if is_value { "#" } else { shortened(word) });
    word.len()
}

/// Our errors put the names of fields and settings in backticks. Those are kept, but for their
/// indexes. A single character there is one that was found in the record.
fn name(text: &str, general: &mut String) -> usize {
    let Some((name, _)) = text[1..].split_once('`') else {
        general.push('`');
        return 1;
    };
    let is_content = name.chars().count() == 1 && !general.ends_with("field ");
    general.push('`');
    let shown = if is_content { "…" } else { shortened(name) };
    for (index, part) in shown.split('[').enumerate() {
        general.push_str(if index > 0 { "[" } else { "" });
        general.push_str(match index {
            0 => part,
            _ => part.trim_start_matches(|it: char| it.is_ascii_digit()),
        });
    }
    general.push('`');
    name.len() + 2
}

/// What is never closed reaches to the end, since a message may have been cut short.
fn enclosed(text: &str, close: char, general: &mut String) -> usize {
    let (open, mut depth) = (char::from(text.as_bytes()[0]), 1);
    let end = text[1..].find(|it| {
        if it == close {
            depth -= 1;
        } else if it == open {
            depth += 1;
        }
        depth == 0
    });
    general.push(open);
    general.push_str(if end == Some(0) { "" } else { "…" });
    general.push(close);
    end.map_or(text.len(), |end| end + 2)
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_and_values_go_and_names_stay() {
        for (exact, general) in [
            (
                "cannot read the value at a-b/0@17 as Avro: field `line2[31].n`: expected int32",
                "cannot read the value at # as Avro: field `line2[].n`: expected int32",
            ),
            (
                r#"at {"position":{"a":1}} of {"filename":"x"}: it starts with `é`, not 0x00."#,
                "at {…} of {…}: it starts with `…`, not #.",
            ),
            (
                "Can't read byte[]: token 'abc' at [Source: (byte[])\"x\"; line: 1] isn't UTF-8",
                "Can't read byte[]: token '…' at […] isn't UTF-8",
            ),
            (
                "-1.5E3 of b9c67fee-6d7b-fc85-5e92-34f7454d14bc at 2024-01-01T10:00:00+01:00",
                "# of # at #",
            ),
            (
                "field `x`: a lone ` and \"cut sh",
                "field `x`: a lone ` and \"…\"",
            ),
        ] {
            assert_eq!(generalise(exact), general);
        }
    }

    #[test]
    fn a_long_reason_is_cut() {
        for unit in ["é", "é ", "`éé"] {
            assert!(generalise(&unit.repeat(10_000)).len() < 3 * LONGEST);
        }
    }
}
