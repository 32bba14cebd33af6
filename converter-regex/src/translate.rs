//! From Java's syntax to fancy-regex's.
//!
//! The two share much spelling but not its meaning, so nothing passes unread. Flags are carried
//! out here, and every character that is no ASCII letter or digit comes out as an escape.

use std::collections::HashMap;

use converter_core::Result;

use super::class::{Escape, push_character};
use super::replacement::group_number;

const DEEPEST_NESTING: usize = 30;
/// Repeating what is empty takes no text and no backtracking, so only this bounds it.
const MOST_REPETITIONS: usize = 10_000;

/// The translated pattern, and the number of each named group.
pub(super) fn translate(pattern: &str) -> Result<(String, HashMap<String, usize>)> {
    let mut translator = Translator {
        pattern,
        rest: pattern,
        out: String::new(),
        flags: Flags::default(),
        is_quoting: false,
        depth: 0,
        groups: 0,
        group_numbers: HashMap::new(),
    };
    translator.alternatives()?;
    if !translator.rest.is_empty() {
        return Err(translator.invalid("`)` closes no group"));
    }
    Ok((translator.out, translator.group_numbers))
}

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub(super) ignores_case: bool,
    pub(super) unicode_case: bool,
    pub(super) unicode_classes: bool,
    pub(super) comments: bool,
    dot_matches_all: bool,
    multiline: bool,
    unix_lines: bool,
}

pub(super) struct Translator<'a> {
    pub(super) pattern: &'a str,
    pub(super) rest: &'a str,
    pub(super) out: String,
    pub(super) flags: Flags,
    /// Between `\Q` and `\E`.
    pub(super) is_quoting: bool,
    depth: usize,
    /// Those opened so far.
    groups: usize,
    group_numbers: HashMap<String, usize>,
}

impl Translator<'_> {
    /// Reads up to a `)` or the end. Gives the most times that any part must be repeated.
    fn alternatives(&mut self) -> Result<usize> {
        let mut most = 1;
        loop {
            self.skip_layout();
            if self.rest.is_empty() || !self.is_quoting && self.rest.starts_with(')') {
                return Ok(most);
            }
            if self.eat("|") {
                self.out.push('|');
            } else if let Some(inner) = self.atom()? {
                // Nested repetitions multiply, as in `(a{100}){100}`.
                most = most.max(inner.saturating_mul(self.quantifier()?));
            }
            if most > MOST_REPETITIONS {
                return Err(self.invalid(format!("it repeats over {MOST_REPETITIONS} times")));
            }
        }
    }

    /// Gives the repetitions inside it, or `None` if it only set flags.
    fn atom(&mut self) -> Result<Option<usize>> {
        match self.next()? {
            quoted if self.is_quoting => self.literal(quoted),
            '(' => return self.nested(Self::group),
            '[' => self.folding_case(Self::class)?,
            '\\' => self.escape()?,
            '.' if self.flags.dot_matches_all => self.out.push_str("(?s:.)"),
            '.' => self.out += &format!("[^{}]", self.line_ends()),
            '^' if self.flags.multiline => {
                let (ends, not_inside) = (self.line_ends(), self.not_inside_line_end());
                // In Java, `^` matches neither inside `\r\n` nor at the very end of the text.
                self.out += &format!(r"(?:(?<![^{ends}]){not_inside}(?!\z))");
            }
            '^' => self.out.push_str(r"\A"),
            '$' => self.end(self.flags.multiline),
            sign @ ('*' | '+' | '?' | '{') => {
                let advice = format!(r"write `.*` for any text, and `\{sign}` for the sign itself");
                return Err(self
                    .invalid(format!("`{sign}` has nothing to repeat"))
                    .with_help(advice));
            }
            other => self.literal(other),
        }
        Ok(Some(1))
    }

    /// Gives the fewest times that it repeats what precedes it, but at least 1.
    fn quantifier(&mut self) -> Result<usize> {
        self.skip_layout();
        let mut least = 1;
        if self.eat("{") {
            let counts = self.until('}')?;
            let (low, high) = counts.split_once(',').unwrap_or((&counts, ""));
            let count = |text: &str| {
                text.parse::<usize>()
                    .ok()
                    .filter(|_| !text.starts_with('+'))
            };
            least = count(low)
                .filter(|&low| high.is_empty() || count(high).is_some_and(|high| low <= high))
                .ok_or_else(|| self.invalid("expected `{n}`, `{n,}` or `{n,m}`"))?;
            self.out += &format!("{{{counts}}}");
        } else if !self.copy_one_of(&["*", "+", "?"]) {
            return Ok(1);
        }
        // A further `?` or `+` makes the repetition lazy or possessive.
        self.copy_one_of(&["?", "+"]);
        Ok(least.max(1))
    }

    fn group(&mut self) -> Result<Option<usize>> {
        let outer_flags = self.flags;
        let kinds = ["?=", "?!", "?<=", "?<!", "?>"];
        if let Some(kind) = kinds.into_iter().find(|kind| self.eat(kind)) {
            self.out += &format!("({kind}");
        } else if self.eat("?<") {
            self.name_group()?;
            // The engine gets groups by number only, and names are resolved here.
            self.open_capture();
        } else if self.eat("?") {
            if self.read_flags()? == ')' {
                // `(?i)` returns before the flags are restored, so it holds to the end of the
                // enclosing group.
                return Ok(None);
            }
            self.out.push_str("(?:");
        } else {
            self.open_capture();
        }
        let repetitions = self.alternatives()?;
        if !self.copy_one_of(&[")"]) {
            return Err(self.invalid("a group is not closed"));
        }
        self.flags = outer_flags;
        Ok(Some(repetitions))
    }

    fn open_capture(&mut self) {
        self.groups += 1;
        self.out.push('(');
    }

    fn name_group(&mut self) -> Result<()> {
        let name = self.until('>')?;
        if !name.starts_with(|first: char| first.is_ascii_alphabetic())
            || !name
                .chars()
                .all(|character| character.is_ascii_alphanumeric())
        {
            return Err(self.invalid("a group's name is a letter, then letters and digits"));
        }
        match self.group_numbers.insert(name, self.groups + 1) {
            Some(_) => Err(self.invalid("two groups have one name")),
            None => Ok(()),
        }
    }

    /// Gives the `)` or `:` that ends them.
    fn read_flags(&mut self) -> Result<char> {
        let mut is_on = true;
        loop {
            match self.next()? {
                end @ (')' | ':') => return Ok(end),
                '-' if is_on => is_on = false,
                'i' => self.flags.ignores_case = is_on,
                'u' => self.flags.unicode_case = is_on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (is_on, is_on),
                'x' => self.flags.comments = is_on,
                's' => self.flags.dot_matches_all = is_on,
                'm' => self.flags.multiline = is_on,
                'd' => self.flags.unix_lines = is_on,
                _ => return Err(self.invalid("expected a kind of group or a flag after `(?`")),
            }
        }
    }

    /// What follows a backslash outside a class.
    fn escape(&mut self) -> Result<()> {
        if let Some((group @ 1.., rest)) = group_number(self.rest, self.groups)
            // `\0` starts an octal escape, and is no back reference.
            && !self.rest.starts_with('0')
        {
            self.rest = rest;
            self.back_reference(group);
        } else if self.eat("k<") {
            let name = self.until('>')?;
            let group = self.group_numbers.get(&name).copied();
            self.back_reference(group.ok_or_else(|| self.invalid("no group has that name"))?);
        } else if self.eat("A") || self.eat("G") {
            // `\G` is the end of the previous match, and only first matches are searched for here.
            self.out.push_str(r"\A");
        } else if self.eat("z") {
            self.out.push_str(r"\z");
        } else if self.eat("Z") {
            self.end(false);
        } else if self.eat("R") {
            self.out.push_str(r"(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])");
        } else if self.eat("b") {
            self.word_boundary(['!', '=']);
        } else if self.eat("B") {
            self.word_boundary(['=', '!']);
        } else {
            match self.character_or_set()? {
                Escape::Character(character) => self.literal(character),
                Escape::Set(set) => self.out += &set,
            }
        }
        Ok(())
    }

    fn literal(&mut self, character: char) {
        if self.flags.ignores_case && self.flags.unicode_case {
            self.out.push_str("(?i:");
            push_character(&mut self.out, character);
            self.out.push(')');
        } else if self.flags.ignores_case && character.is_ascii_alphabetic() {
            self.out.extend([
                '[',
                character.to_ascii_lowercase(),
                character.to_ascii_uppercase(),
                ']',
            ]);
        } else {
            push_character(&mut self.out, character);
        }
    }

    /// Leaves Unicode's cases to the engine. ASCII's are spelled out, since it knows no such mode.
    fn folding_case(&mut self, read: fn(&mut Self) -> Result<()>) -> Result<()> {
        let folds = self.flags.ignores_case && self.flags.unicode_case;
        self.out.push_str(if folds { "(?i:" } else { "" });
        read(self)?;
        self.out.push_str(if folds { ")" } else { "" });
        Ok(())
    }

    fn back_reference(&mut self, group: usize) {
        let flag = if self.flags.ignores_case { "i" } else { "" };
        // The group keeps a digit that follows from being read as a part of the number.
        self.out += &format!(r"(?{flag}:\{group})");
    }

    /// Writes `\b` or `\B` as look-arounds, since the engine's own are always Unicode's. The signs
    /// are those of the look-ahead after a word character, and after anything else.
    fn word_boundary(&mut self, [after_word, after_other]: [char; 2]) {
        let word = if self.flags.unicode_classes {
            r"\w"
        } else {
            "[0-9A-Z_a-z]"
        };
        self.out +=
            &format!("(?:(?<={word})(?{after_word}{word})|(?<!{word})(?{after_other}{word}))");
    }

    /// The end of any line, or of the last one.
    fn end(&mut self, of_any_line: bool) {
        let (ends, not_inside) = (self.line_ends(), self.not_inside_line_end());
        let pair = if self.flags.unix_lines { "" } else { r"\r\n|" };
        self.out += &match of_any_line {
            true => format!("(?:(?![^{ends}]){not_inside})"),
            // Java's `$` also matches before a line end that ends the text.
            false => format!(r"(?:(?=(?:{pair}[{ends}])?\z){not_inside})"),
        };
    }

    fn line_ends(&self) -> &'static str {
        if self.flags.unix_lines {
            r"\n"
        } else {
            r"\n\r\x{85}\x{2028}\x{2029}"
        }
    }

    fn not_inside_line_end(&self) -> &'static str {
        if self.flags.unix_lines {
            ""
        } else {
            r"(?!(?<=\r)\n)"
        }
    }

    pub(super) fn nested<T>(&mut self, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST_NESTING {
            return Err(self.invalid(format!("it is nested over {DEEPEST_NESTING} levels deep")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}
