//! Classes of characters, and the escapes that stand for characters or classes.

use converter_core::Result;

use super::translate::Translator;

/// Java's names for classes, with their members in ASCII and under the flag `U`.
const POSIX_CLASSES: &[(&str, &str, &str)] = &[
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("ASCII", r"\x00-\x7f", r"\x00-\x7f"),
    ("Alpha", "A-Za-z", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\d"),
    ("Alnum", "0-9A-Za-z", r"\p{Alphabetic}\d"),
    ("Punct", r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e", r"\p{P}"),
    ("Graph", r"\x21-\x7e", r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", r"\x20-\x7e", r"[^\s\p{Cc}\p{Cn}]\p{Zs}"),
    ("Blank", r"\x20\t", r"\p{Zs}\t"),
    ("Cntrl", r"\x00-\x1f\x7f", r"\p{Cc}"),
    ("XDigit", "0-9A-Fa-f", r"\d\p{Hex_Digit}"),
    ("Space", r"\x20\t-\r", r"\s"),
];

/// The classes that are named after the methods of `Character`.
const CHARACTER_CLASSES: &[(&str, &str)] = &[
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaLetter", r"\p{L}"),
    ("javaDigit", r"\d"),
    ("javaLetterOrDigit", r"\p{L}\d"),
    ("javaSpaceChar", r"\p{Z}"),
    (
        "javaWhitespace",
        r"\t-\r\x1c-\x1f[\p{Z}&&[^\x{a0}\x{2007}\x{202f}]]",
    ),
];

pub(super) enum Escape {
    Character(char),
    /// A whole class, in its brackets.
    Set(String),
}

impl Translator<'_> {
    /// What follows a `[`.
    pub(super) fn class(&mut self) -> Result<()> {
        self.out.push('[');
        self.copy_one_of(&["^"]);
        // A `]` that comes first is a member.
        let mut is_first = true;
        loop {
            self.skip_layout();
            if self.rest.is_empty() {
                return Err(self.invalid("a class is not closed"));
            } else if !is_first && self.copy_one_of(&["]"]) {
                return Ok(());
            } else if self.eat("[") {
                self.nested(Self::class)?;
            } else if !self.copy_one_of(&["&&"]) {
                self.member_or_range()?;
            }
            is_first = false;
        }
    }

    fn member_or_range(&mut self) -> Result<()> {
        let low = match self.member()? {
            Escape::Character(low) => low,
            Escape::Set(set) => {
                self.out += &set;
                return Ok(());
            }
        };
        self.skip_layout();
        let mut high = low;
        // As in Java, a `-` before `]` or `[` is a member, and starts no range.
        if !self.rest.starts_with("-]") && !self.rest.starts_with("-[") && self.eat("-") {
            self.skip_layout();
            high = match self.member()? {
                Escape::Character(high) if low <= high => high,
                _ => return Err(self.invalid("a range must end in a later character")),
            };
        }
        self.push_range(low, high);
        Ok(())
    }

    fn member(&mut self) -> Result<Escape> {
        if self.eat(r"\") {
            self.character_or_set()
        } else {
            self.next().map(Escape::Character)
        }
    }

    fn push_range(&mut self, low: char, high: char) {
        // Even one character is written as a range of escapes, so that nothing in it is taken for
        // the engine's own operators, such as `--` and `~~`.
        push_character(&mut self.out, low);
        self.out.push('-');
        push_character(&mut self.out, high);
        // Java's `(?i)` folds only ASCII, which the engine cannot do, so both cases are listed.
        if self.flags.ignores_case {
            let letters = (low..=high.min('z')).filter(char::is_ascii_alphabetic);
            self.out
                .extend(letters.flat_map(|it| [it.to_ascii_lowercase(), it.to_ascii_uppercase()]));
        }
    }

    /// What follows a backslash, of the escapes that a class may hold.
    pub(super) fn character_or_set(&mut self) -> Result<Escape> {
        let letter = self.next()?;
        let by_mode = |ascii, unicode| {
            if self.flags.unicode_classes {
                unicode
            } else {
                ascii
            }
        };
        let members = match letter.to_ascii_lowercase() {
            'd' => by_mode("0-9", r"\d").to_owned(),
            's' => by_mode(r"\x20\t-\r", r"\s").to_owned(),
            'w' => by_mode("0-9A-Z_a-z", r"\w").to_owned(),
            'h' => r"\t\p{Zs}\x{180e}".to_owned(),
            'v' => r"\n-\r\x{85}\x{2028}\x{2029}".to_owned(),
            'p' => self.property()?,
            _ => return self.escaped_character(letter).map(Escape::Character),
        };
        // `\D`, `\S`, `\W`, `\H`, `\V` and `\P` are the complements of the lower-case escapes.
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        Ok(Escape::Set(format!("[{negation}{members}]")))
    }

    fn property(&mut self) -> Result<String> {
        let name = if self.eat("{") {
            self.until('}')?
        } else {
            self.next()?.to_string()
        };
        let name = match name.as_str() {
            // Under `(?i)`, Java widens a class of one case to all the letters that have a case.
            "Lower" | "Upper" if self.flags.ignores_case => "Alpha",
            "Ll" | "Lu" | "javaLowerCase" | "javaUpperCase" if self.flags.ignores_case => "LC",
            name => name,
        };
        if let Some((_, ascii, unicode)) = POSIX_CLASSES.iter().find(|class| class.0 == name) {
            return Ok((if self.flags.unicode_classes {
                *unicode
            } else {
                *ascii
            })
            .to_owned());
        }
        if let Some((_, members)) = CHARACTER_CLASSES.iter().find(|class| class.0 == name) {
            return Ok((*members).to_owned());
        }
        // The name is copied into the translated pattern, so it must hold no syntax.
        let is_plain = name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "_=".contains(it));
        let is_block = ["In", "blk=", "block="]
            .iter()
            .any(|prefix| name.starts_with(prefix));
        if !is_plain || is_block {
            return Err(self
                .invalid("expected a category, a script or a property; blocks are not supported"));
        }
        Ok(format!(
            r"\p{{{}}}",
            name.strip_prefix("Is").unwrap_or(name)
        ))
    }

    fn escaped_character(&mut self, letter: char) -> Result<char> {
        let code = match letter {
            't' => Some(0x09),
            'n' => Some(0x0a),
            'f' => Some(0x0c),
            'r' => Some(0x0d),
            'a' => Some(0x07),
            'e' => Some(0x1b),
            // `\cX` is the control character of X, which differs from it in this one bit.
            'c' => Some(u32::from(self.next()?) ^ 0x40),
            '0' => {
                // An octal escape ends at 0377, so only one that starts with 0 to 3 has three
                // digits.
                let most = if self.rest.starts_with(['0', '1', '2', '3']) {
                    3
                } else {
                    2
                };
                let length = self
                    .rest
                    .chars()
                    .take(most)
                    .take_while(|it| it.is_digit(8))
                    .count();
                self.digits(length, 8)
            }
            'x' if self.eat("{") => u32::from_str_radix(&self.until('}')?, 16).ok(),
            'x' => self.digits(2, 16),
            'u' => self.utf16_escape(),
            // As in Java, any other letter is reserved, and any other sign stands for itself.
            other => (!other.is_ascii_alphanumeric()).then_some(other.into()),
        };
        let invalid = || self.invalid(format!(r"`\{letter}` is no escape that is supported here"));
        code.and_then(char::from_u32).ok_or_else(invalid)
    }

    fn utf16_escape(&mut self) -> Option<u32> {
        let first = self.digits(4, 16)?;
        // Java spells a character beyond U+FFFF as two escapes, which the engine takes as one.
        if !(0xd800..0xdc00).contains(&first) || !self.eat(r"\u") {
            return Some(first);
        }
        let pair = [first as u16, self.digits(4, 16)? as u16];
        char::decode_utf16(pair).next()?.ok().map(u32::from)
    }

    fn digits(&mut self, length: usize, radix: u32) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok()
    }
}

pub(super) fn push_character(out: &mut String, character: char) {
    if character.is_ascii_alphanumeric() {
        out.push(character);
    } else {
        *out += &format!(r"\x{{{:x}}}", u32::from(character));
    }
}
