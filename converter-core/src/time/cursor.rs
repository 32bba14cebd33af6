//! The digits and signs that dates, times and durations are made of.

/// The text that is left to read.
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

impl Cursor<'_> {
    #[inline]
    pub(super) fn take(&mut self, expected: u8) -> bool {
        self.0.first() == Some(&expected) && self.0.split_off_first().is_some()
    }

    #[inline]
    pub(super) fn expect(&mut self, expected: u8) -> Option<()> {
        self.take(expected).then_some(())
    }

    /// 1 or -1.
    #[inline]
    pub(super) fn sign(&mut self) -> i64 {
        if !self.take(b'+') && self.take(b'-') {
            -1
        } else {
            1
        }
    }

    /// From one to `most` digits, which must be fewer than 19, and their count.
    #[inline]
    pub(super) fn digits(&mut self, most: u32) -> Option<(i64, u32)> {
        // A digit past `most` stays unread, and fails the check for whatever must follow.
        let (mut number, mut count) = (0, 0);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0
            && count < most
        {
            (number, count, self.0) = (number * 10 + i64::from(digit - b'0'), count + 1, rest);
        }
        (count > 0).then_some((number, count))
    }

    /// A number below `limit`.
    #[inline]
    pub(super) fn two_digits(&mut self, limit: i64) -> Option<i64> {
        let (&[tens @ b'0'..=b'9', ones @ b'0'..=b'9'], rest) = self.0.split_first_chunk()? else {
            return None;
        };
        self.0 = rest;
        Some(i64::from((tens - b'0') * 10 + ones - b'0')).filter(|&number| number < limit)
    }

    /// A point and its digits, in nanoseconds; 0 if there is no point.
    #[inline]
    pub(super) fn fraction(&mut self) -> Option<i64> {
        if !self.take(b'.') {
            return Some(0);
        }
        self.digits(9)
            .map(|(number, count)| number * 10_i64.pow(9 - count))
    }
}
