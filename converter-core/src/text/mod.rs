//! Reading bytes as text, and showing users' text safely in messages.
//!
//! ```
//! use converter_core::text::{Quoted, closest};
//!
//! let meant = closest("emial", ["id", "email"]).unwrap();
//! assert_eq!(format!("did you mean {}?", Quoted(meant)), "did you mean `email`?");
//! assert_eq!(Quoted("a\nb").to_string(), r"`a\nb`");
//! ```

pub mod base64;
mod name_adjustment;

use std::fmt;
use std::path::Path;

pub use self::name_adjustment::NameAdjustment;
pub use crate::printable::Printable;
use crate::{Error, Result};

/// Stands in the place of a secret.
pub(crate) const HIDDEN: &str = "***SENSITIVE***";

/// The bytes that some editors put at the start of a UTF-8 file. They are no part of its text.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The whole text of a file or a message, without the [`BYTE_ORDER_MARK`] that it may start with.
#[inline]
pub fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Checks that a record's bytes are UTF-8.
#[inline(always)]
pub fn utf8(bytes: &[u8]) -> Result<&str> {
    /// From this length on, the full check is vectorised.
    const SHORT: usize = 64;
    if bytes.len() < SHORT && crate::buffer::is_ascii(bytes) {
        #[expect(
            unsafe_code,
            reason = "the full check of short strings is a tenth of decoding"
        )]
        // SAFETY: all ASCII is UTF-8.
        return Ok(unsafe { str::from_utf8_unchecked(bytes) });
    }
    any_utf8(bytes)
}

fn any_utf8(bytes: &[u8]) -> Result<&str> {
    #[cold]
    fn not_utf8(bytes: &[u8]) -> Error {
        // The fast check does not tell where the fault is, so std's runs again to find it.
        let offset = str::from_utf8(bytes)
            .err()
            .map_or(0, |error| error.valid_up_to());
        Error::data(format!("the text is not UTF-8 at its byte {offset}"))
    }
    simdutf8::basic::from_utf8(bytes).map_err(|_| not_utf8(bytes))
}

/// The text of a file that someone saved, without a byte order mark. `name` is for the error.
pub fn file_text(bytes: &[u8], name: impl fmt::Display) -> Result<&str> {
    match str::from_utf8(bytes) {
        // ASCII in UTF-16 is valid UTF-8 too, with a NUL beside each letter.
        Ok(text) if !text.contains('\0') => Ok(without_byte_order_mark(text)),
        _ => Err(Error::config(format!(
            "{name} is not UTF-8 text; it must be saved as UTF-8"
        ))),
    }
}

/// Reads a file of settings or a schema, with [`file_text`]. Any failure is a configuration error.
pub fn read_file(path: &Path) -> Result<String> {
    let name = path.display();
    let bytes = std::fs::read(path).map_err(|error| {
        Error::config(format!("cannot read {name}: {error}")).with_source(error)
    })?;
    file_text(&bytes, name).map(str::to_owned)
}

/// Prints a name between backticks, [`Printable`] and cut short if it is very long.
#[derive(Debug)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 200;
        let (shown, rest) = self.0.split_at(self.0.floor_char_boundary(LONGEST));
        write!(
            f,
            "`{}{}`",
            Printable(shown),
            if rest.is_empty() { "" } else { "…" }
        )
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let name = name.to_lowercase();
    // One edit is allowed for every four characters, from one to three in all.
    let allowed = (name.len() / 4).clamp(1, 3);
    candidates
        .into_iter()
        // The distance takes quadratic time, so lengths are compared first.
        .filter(|candidate| {
            name.len() <= LONGEST && candidate.len().abs_diff(name.len()) <= allowed
        })
        .map(|candidate| {
            (
                strsim::osa_distance(&name, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// Hides the user part and the query of each URL in `text`.
///
/// A password may hold any character, so everything from `://` to the last `@` before the next URL
/// is hidden. So may a query, which ends only at the comma or space before a next URL.
pub fn hide_url_passwords(text: &str) -> String {
    let mut parts = text.split("://").peekable();
    let (mut shown, mut is_in_query) = (parts.next().unwrap_or_default().to_owned(), false);
    while let Some(part) = parts.next() {
        // Each part ends with the next URL's scheme. That URL is one of a list only if a comma or a
        // space stands before it; otherwise it may be inside this one's query.
        let is_scheme = |it: char| it.is_ascii_alphanumeric() || "+-.:".contains(it);
        let before_scheme = part.trim_end_matches(is_scheme);
        let before_next = before_scheme.trim_end_matches([',', ' ']);
        let has_next = parts.peek().is_some() && before_next.len() < before_scheme.len();
        let (url, next) = part.split_at(if has_next {
            before_next.len()
        } else {
            part.len()
        });
        if !is_in_query {
            let (place, has_query) = without_secrets(url);
            shown.extend(["://", &place]);
            is_in_query = has_query;
        }
        shown.push_str(next);
        is_in_query &= !has_next;
    }
    shown
}

/// What follows a URL's scheme as it may be shown, and whether it may end in a query.
fn without_secrets(url: &str) -> (String, bool) {
    let (user, place) = url
        .rsplit_once('@')
        .map_or((None, url), |(user, it)| (Some(user), it));
    // Behind a host and its port, an `@` is rather a part of a query than the end of a password.
    if let Some((start, _)) = user.and_then(|user| user.split_once(['?', '#'])) {
        let host = start.split('/').next().unwrap_or_default();
        let port = host.rsplit_once(':').map(|(_, port)| port);
        if port.is_none_or(|port| port.contains(['@', ']']) || port.parse::<u16>().is_ok()) {
            return (HIDDEN.to_owned(), true);
        }
    }
    let user = user.map(|_| format!("{HIDDEN}@")).unwrap_or_default();
    match place.find(['?', '#']) {
        Some(mark) => (format!("{user}{}{HIDDEN}", &place[..=mark]), true),
        None => (format!("{user}{place}"), false),
    }
}

/// Appends formatted text to bytes.
pub fn append(out: &mut Vec<u8>, text: impl fmt::Display) {
    use std::io::Write as _;
    // Writing to a `Vec` cannot fail.
    let _ = write!(out, "{text}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_query_or_a_password_is_shown() {
        for (text, shown) in [
            ("https://a/x?apikey=S", "https://a/x?*"),
            ("https://a#token=S", "https://a#*"),
            (
                "https://ann:S@a?k=S,S, http://b:1/y",
                "https://*@a?*, http://b:1/y",
            ),
            (
                "https://a?next=http://b/&k=S,http://c?S",
                "https://a?*,http://c?*",
            ),
            ("https://a:1/x?user=ann@b&k=S", "https://*"),
            ("https://ann:S@a?k=S@S", "https://*"),
            ("https://ann:S?S#S@a/x", "https://*@a/x"),
            ("why? no URL", "why? no URL"),
        ] {
            assert_eq!(
                hide_url_passwords(text),
                shown.replace('*', HIDDEN),
                "{text}"
            );
        }
    }
}
