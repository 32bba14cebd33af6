//! The names of topics, schemas and fields.

/// How a name is made fit for Avro.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Adjustment {
    None,
    Avro,
    AvroUnicode,
}

impl Adjustment {
    pub(crate) const WORDS: &[&str] = &["none", "avro", "avro_unicode"];

    pub(crate) fn of(word: &str) -> Self {
        match word {
            "avro" => Self::Avro,
            "avro_unicode" => Self::AvroUnicode,
            _ => Self::None,
        }
    }

    pub(crate) fn schema_name(self, name: &str) -> String {
        self.adjust(name, true)
    }

    pub(crate) fn field_name(self, name: &str) -> String {
        self.adjust(name, false)
    }

    fn adjust(self, name: &str, keeps_dots: bool) -> String {
        if self == Self::None {
            return name.to_owned();
        }
        let mut adjusted = String::new();
        // Java goes by UTF-16 units, and treats the name as a whole: a digit after a dot stays,
        // though Avro forbids it.
        for (index, unit) in name.encode_utf16().enumerate() {
            match (self, ascii(unit)) {
                (Self::Avro, Some(digit @ '0'..='9')) if index == 0 => {
                    adjusted.extend(['_', digit])
                }
                (_, Some(letter @ ('A'..='Z' | 'a'..='z'))) => adjusted.push(letter),
                (_, Some(digit @ '0'..='9')) if index > 0 => adjusted.push(digit),
                (_, Some('.')) if keeps_dots && index > 0 => adjusted.push('.'),
                (Self::Avro, _) => adjusted.push('_'),
                // Debezium pads only up to U+00FF, and registered names depend on that.
                _ if unit <= 0xff => adjusted += &format!("_u{unit:04x}"),
                _ => adjusted += &format!("_u{unit:x}"),
            }
        }
        adjusted
    }
}

/// A name with `_` for each UTF-16 unit that Kafka does not allow in a topic's.
pub(crate) fn topic_name(name: &str) -> String {
    let is_allowed = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
    name.encode_utf16()
        .map(|unit| ascii(unit).filter(is_allowed).unwrap_or('_'))
        .collect()
}

fn ascii(unit: u16) -> Option<char> {
    char::from_u32(unit.into()).filter(char::is_ascii)
}
