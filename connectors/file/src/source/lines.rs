//! Cutting bytes into lines as they arrive.

use kconv::text::BYTE_ORDER_MARK;

/// Bytes that were read, of which whole lines can be taken. A line ends at LF, CRLF or a lone CR.
pub(super) struct Lines {
    bytes: Vec<u8>,
    /// Where the next line starts in `bytes`.
    start: usize,
    /// How far beyond `start` there is known to be no line end, so that a long line is searched once.
    searched: usize,
    /// Where the next line starts in the file.
    position: u64,
    /// The unfinished line will get no other end.
    is_ended: bool,
}

impl Lines {
    pub(super) fn starting_at(position: u64) -> Self {
        Self {
            bytes: Vec::new(),
            start: 0,
            searched: 0,
            position,
            is_ended: false,
        }
    }

    /// The next whole line, and the position just after its end.
    pub(super) fn next(&mut self) -> Option<(&[u8], u64)> {
        let rest = &self.bytes[self.start..];
        let found = memchr::memchr2(b'\n', b'\r', &rest[self.searched..]);
        self.searched = found.map_or(rest.len(), |index| self.searched + index);
        let (line, after) = rest.split_at(self.searched);
        let ending = match after {
            [] | [b'\r'] if self.is_ended && !rest.is_empty() => after.len(),
            // An LF may yet follow.
            [] | [b'\r'] => return None,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        let is_first = self.position == 0;
        self.start += line.len() + ending;
        self.position += (line.len() + ending) as u64;
        self.searched = 0;
        Some((
            line.strip_prefix(BYTE_ORDER_MARK)
                .filter(|_| is_first)
                .unwrap_or(line),
            self.position,
        ))
    }

    /// The bytes of the line that has not ended yet.
    pub(super) fn unfinished(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    /// The position of the first byte that was not read.
    pub(super) fn end(&self) -> u64 {
        self.position + self.unfinished().len() as u64
    }

    /// Where the next line starts.
    pub(super) fn position(&self) -> u64 {
        self.position
    }

    /// Makes a whole line of the unfinished one, and says whether there is one.
    pub(super) fn end_last_line(&mut self) -> bool {
        self.is_ended = !self.unfinished().is_empty();
        self.is_ended
    }

    /// Passes over the zero bytes at the start of the next line.
    pub(super) fn skip_zeros(&mut self) {
        let count = self
            .unfinished()
            .iter()
            .take_while(|&&byte| byte == 0)
            .count();
        self.start += count;
        self.position += count as u64;
        self.searched = 0;
    }

    /// Where further bytes are to be appended.
    pub(super) fn buffer(&mut self) -> &mut Vec<u8> {
        self.is_ended = false;
        self.bytes.drain(..std::mem::take(&mut self.start));
        &mut self.bytes
    }
}
