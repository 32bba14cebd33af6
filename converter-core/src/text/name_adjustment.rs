//! Debezium's ways of making a name legal in Avro.

/// What a character that Avro forbids in a name becomes: the values of Debezium's
/// `schema.name.adjustment.mode` and `field.name.adjustment.mode`.
///
/// ```
/// use converter_core::text::NameAdjustment;
///
/// assert_eq!(NameAdjustment::of("avro").schema_name("my-shop.Key"), "my_shop.Key");
/// assert_eq!(NameAdjustment::of("avro_unicode").field_name("a.b"), "a_u002eb");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameAdjustment {
    /// It stays.
    None,
    /// It becomes `_`, and a first digit gets `_` before it.
    Avro,
    /// It becomes an escape like `_u002d`, and so does `_` itself.
    AvroUnicode,
}

impl NameAdjustment {
    /// The values that the settings take.
    pub const WORDS: &[&str] = &["none", "avro", "avro_unicode"];

    /// The adjustment for one of [`WORDS`](Self::WORDS). Any other word is `None`.
    pub fn of(word: &str) -> Self {
        match word {
            "avro" => Self::Avro,
            "avro_unicode" => Self::AvroUnicode,
            _ => Self::None,
        }
    }

    /// Adjusts a schema's name, whose dots stay.
    pub fn schema_name(self, name: &str) -> String {
        self.adjust(name, true)
    }

    /// Adjusts a field's name.
    pub fn field_name(self, name: &str) -> String {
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
            match (self, char::from_u32(unit.into())) {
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
