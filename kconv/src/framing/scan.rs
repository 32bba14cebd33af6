//! Finding where the values in a text end: lines, JSON over several lines, and an array's items.
//!
//! Nothing is validated here. What is no JSON is cut so that it takes no good value with it, and is
//! left for the converter to refuse.

use std::num::NonZeroU64;
use std::ops::Range;

/// What counts as one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Line,
    /// A line, or a JSON object or array that starts on it.
    Document,
    /// A document, but of an array each item.
    Record,
}

/// A piece from the start of the text.
pub(super) struct Piece {
    pub(super) length: usize,
    /// `None` for the bracket that opens an array, and for the rest of an empty one.
    pub(super) value: Option<Range<usize>>,
    /// The value's position in its array.
    pub(super) item: Option<NonZeroU64>,
}

/// Keeps its place while it waits for more text, so that it reads a long value only once.
pub(super) struct Scanner {
    unit: Unit,
    /// How many items the open array has given.
    items: Option<u64>,
    progress: Progress,
}

/// How far the piece at hand has been read.
#[derive(Default)]
struct Progress {
    /// The blanks that it starts with.
    indent: usize,
    /// Where the line at hand starts.
    line: usize,
    /// The piece does not end before this.
    searched: usize,
    brackets: Brackets,
    /// How many further lines have started as the first does.
    like_first: usize,
    /// The start of the last of those and the depth there, if it may be the next document.
    restart: Option<(usize, usize)>,
}

#[derive(Default)]
struct Brackets {
    depth: usize,
    /// A bit for each open bracket, the innermost lowest, which is set for an object.
    objects: u128,
    in_string: bool,
    is_escaped: bool,
    /// The last byte that is neither blank nor inside a string.
    last: u8,
}

impl Scanner {
    pub(super) fn new(unit: Unit) -> Self {
        Self {
            unit,
            items: None,
            progress: Progress::default(),
        }
    }

    pub(super) fn is_in_array(&self) -> bool {
        self.items.is_some()
    }

    /// The first piece of `text`. After `None`, the next text must start with this one.
    pub(super) fn next(&mut self, text: &[u8], has_ended: bool) -> Option<Piece> {
        let piece = match self.items {
            Some(given) => self.item(text, given),
            None => self.line_or_document(text, has_ended),
        }?;
        self.progress = Progress::default();
        Some(piece)
    }

    fn line_or_document(&mut self, text: &[u8], has_ended: bool) -> Option<Piece> {
        let progress = &mut self.progress;
        progress.indent += indent(&text[progress.indent..]);
        let length = match (self.unit, text.get(progress.indent)) {
            (Unit::Record, Some(b'[')) => {
                self.items = Some(0);
                return Some(Piece {
                    length: progress.indent + 1,
                    value: None,
                    item: None,
                });
            }
            (Unit::Record | Unit::Document, Some(b'{' | b'[')) => {
                progress.document_end(text, has_ended)
            }
            // `Unit::Line` ends here too: to it, a bracket is text like any other.
            _ => progress.line_end(text, has_ended),
        }?;
        let value = &text[..length];
        let value = value.strip_suffix(b"\n").unwrap_or(value);
        let value = value.strip_suffix(b"\r").unwrap_or(value);
        Some(Piece {
            length,
            value: Some(0..value.len()),
            item: None,
        })
    }

    /// An item, with the comma or the bracket after it.
    fn item(&mut self, text: &[u8], given: u64) -> Option<Piece> {
        let Progress {
            searched, brackets, ..
        } = &mut self.progress;
        let end = loop {
            let byte = *text.get(*searched)?;
            if matches!(byte, b',' | b']') && brackets.depth == 0 && !brackets.in_string {
                break *searched;
            }
            brackets.read(byte);
            *searched += 1;
        };
        let is_last = text[end] == b']';
        self.items = (!is_last).then_some(given + 1);
        let start = end - text[..end].trim_ascii_start().len();
        let value = match text[start..end].trim_ascii_end().len() {
            0 if is_last && given == 0 => None,
            // What stands in the place of a missing item is no JSON, so it is refused.
            0 => Some(end..end + 1),
            length => Some(start..start + length),
        };
        Some(Piece {
            length: end + 1,
            value,
            item: NonZeroU64::new(given + 1),
        })
    }
}

impl Progress {
    fn line_end(&mut self, text: &[u8], has_ended: bool) -> Option<usize> {
        let found = memchr::memchr(b'\n', &text[self.searched..]);
        self.searched = found.map_or(text.len(), |length| self.searched + length + 1);
        (found.is_some() || has_ended && text.len() > self.line).then_some(self.searched)
    }

    fn document_end(&mut self, text: &[u8], has_ended: bool) -> Option<usize> {
        while let Some(end) = self.line_end(text, has_ended) {
            let line = &text[self.line..end];
            if self.line == 0 {
                // No JSON has these side by side, so most lines need not be read at all.
                if matches!(line.trim_ascii_end().last(), Some(b'}' | b']'))
                    && matches!(text.get(end), Some(b'{' | b'['))
                {
                    return Some(end);
                }
            } else if let blanks = indent(line)
                && let Some(&first @ (b'{' | b'[')) = line.get(blanks)
                && blanks <= self.indent
            {
                // A bracket that is indented no further than the first one may start the next
                // document, if this one was cut short. It surely does where no value may follow.
                if !self.brackets.expects_value() {
                    return Some(self.end_of_cut_document());
                }
                if first == text[self.indent] {
                    // In an array that is not indented, later items start this way too, after a
                    // comma.
                    let is_later_item = self.brackets.last == b',' && self.like_first > 0;
                    self.restart = (!is_later_item).then_some((self.line, self.brackets.depth));
                    self.like_first += 1;
                }
            }
            line.iter().for_each(|&byte| self.brackets.read(byte));
            if self.brackets.depth == 0 {
                return Some(end);
            }
            self.line = end;
        }
        has_ended.then(|| self.end_of_cut_document())
    }

    /// Where a document ends that was cut short. If a value was due at the cut, the next document
    /// was read as that value, and is given back.
    fn end_of_cut_document(&self) -> usize {
        let Brackets { depth, last, .. } = self.brackets;
        match self.restart {
            Some((start, before)) if before == depth && matches!(last, b'}' | b']') => start,
            _ => self.line,
        }
    }
}

impl Brackets {
    #[inline]
    fn read(&mut self, byte: u8) {
        if self.in_string {
            // No string spans lines, so a lost quote does no harm beyond its own.
            self.in_string = byte != b'\n' && (self.is_escaped || byte != b'"');
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return;
        }
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => return,
            b'"' => self.in_string = true,
            b'{' | b'[' => {
                self.depth += 1;
                // Beyond 128 levels the outer bits are lost, and those brackets then count as
                // arrays.
                self.objects = self.objects << 1 | u128::from(byte == b'{');
            }
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                self.objects >>= 1;
            }
            _ => {}
        }
        self.last = byte;
    }

    fn expects_value(&self) -> bool {
        // After a comma, an array expects a value and an object expects a name.
        matches!(self.last, b'[' | b':') || self.last == b',' && self.objects & 1 == 0
    }
}

fn indent(text: &[u8]) -> usize {
    text.iter()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values that are not blank, when the text arrives `step` bytes at a time.
    fn values(unit: Unit, text: &str, step: usize) -> Vec<&str> {
        let (mut scanner, mut values, mut taken) = (Scanner::new(unit), Vec::new(), 0);
        let ends = (0..text.len()).step_by(step).map(|end| (end, false));
        for (end, has_ended) in ends.chain([(text.len(), true)]) {
            while let Some(piece) = scanner.next(&text.as_bytes()[taken..end], has_ended) {
                values.extend(piece.value.map(|range| &text[taken..][range]));
                taken += piece.length;
            }
        }
        values.retain(|value| !value.trim().is_empty());
        values
    }

    #[track_caller]
    fn assert_cut(unit: Unit, text: &str, expected: &[&str]) {
        for step in 1..=text.len() {
            assert_eq!(values(unit, text, step), expected, "{step} bytes at a time");
        }
    }

    #[test]
    fn a_document_may_break_its_lines_between_any_two_tokens() {
        let tokens: Vec<_> = r#"{ "a" : [ { "}\"" : "\\" } , { } , [ ] ] , "b" : { } }"#
            .split(' ')
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let gaps = ["", "", "\n", "\r\n", "\n\n", "\n  "];
            let mut spaced = |token| format!("{token}{}", gaps[random.usize(..gaps.len())]);
            let object: String = tokens.iter().map(&mut spaced).collect();
            let (object, array) = (object.trim_end(), format!("[\n{object},\n{object}]"));
            let text = format!("{object}\n{array}\n1");
            assert_cut(Unit::Document, &text, &[object, &array, "1"]);
            assert_cut(Unit::Record, &text, &[object, object, object, "1"]);
        }
    }

    #[test]
    fn a_line_that_is_cut_short_anywhere_takes_no_other_with_it() {
        for whole in [
            r#"{"a":[1,{"b":"c\"d"}],"e":{}}"#,
            "[[1],[2]]",
            r#"  {"a":[1,2]}"#,
        ] {
            for length in indent(whole.as_bytes()) + 1..whole.len() {
                let lines = [whole, &whole[..length], whole, whole];
                assert_cut(Unit::Document, &lines.join("\n"), &lines);
                assert_cut(Unit::Document, &lines[..3].join("\n"), &lines[..3]);
            }
        }
    }

    #[test]
    fn no_part_of_a_document_that_is_cut_short_passes_for_a_whole() {
        for text in [
            "[\n{\"a\":1},\n{\"a\":2}",
            "{\"all\":[\n{\"a\":1},\n{\"a\":2}",
        ] {
            assert_cut(Unit::Document, text, &[text]);
        }
    }

    #[test]
    fn an_empty_array_has_no_item_and_a_missing_item_is_no_json() {
        assert_cut(
            Unit::Record,
            "[]\n[ \n]\n[[1,2],\"],\"]",
            &["[1,2]", "\"],\""],
        );
        assert_cut(Unit::Record, "[1,,2,]", &["1", ",", "2", "]"]);
    }
}
