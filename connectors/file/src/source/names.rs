//! The names that rotation gives to a file.

const COMPRESSED: [&str; 9] = ["gz", "bz2", "xz", "zst", "zip", "lz4", "lzma", "br", "Z"];
const SEPARATORS: [char; 3] = ['.', '-', '_'];

/// What a name says of a file, beside the configured one.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Name {
    pub(super) form: Form,
    /// The number of a rotation that counts, such as 2 in `app.log.2`.
    pub(super) number: Option<u16>,
    /// The name without a compressor's extension.
    pub(super) plain: String,
    pub(super) compression: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// `app.log.1`, `app.log-20240131`, `app-2024-01-31.log`, `app.log.old`.
    Rotated,
    /// `app.1.log`, which may as well be the log of another process.
    Numbered,
    /// `app.log.bak`, and any other name that adds to the file's.
    /// In a subfolder, any name that is derived from the file's.
    Other,
    /// A name that is not derived from the file's.
    Unrelated,
}

impl Name {
    /// For a file that rotation is not known to have left.
    pub(super) fn of_form(form: Form, name: &str) -> Self {
        Self {
            form,
            number: None,
            plain: name.to_owned(),
            compression: None,
        }
    }

    pub(super) fn parse(own: &str, name: &str) -> Option<Self> {
        let (base, last) = name.rsplit_once('.').unwrap_or_default();
        let compression = COMPRESSED.into_iter().find(|known| *known == last);
        let plain = if compression.is_some() { base } else { name };
        let (stem, extension) =
            own.split_at(own.rfind('.').filter(|&at| at > 0).unwrap_or(own.len()));
        let (form, added) = match plain.strip_prefix(own) {
            Some("") => (compression.map(|_| Form::Rotated)?, ""),
            Some(".old") => (Form::Rotated, ""),
            Some(added) if is_stamp(added) => {
                let is_certain = !extension.is_empty() || added.starts_with('.') || is_date(added);
                (
                    if is_certain {
                        Form::Rotated
                    } else {
                        Form::Numbered
                    },
                    added,
                )
            }
            Some(added) if added.starts_with(char::is_alphanumeric) => return None,
            Some(_) => (Form::Other, ""),
            None => {
                let added = plain.strip_prefix(stem)?;
                let added = Some(added.strip_suffix(extension).unwrap_or(added));
                let added = added.filter(|added| is_stamp(added))?;
                (
                    if is_date(added) {
                        Form::Rotated
                    } else {
                        Form::Numbered
                    },
                    added,
                )
            }
        };
        let number = added
            .get(1..)
            .and_then(|number| number.parse().ok())
            .filter(|&it| it < 1000);
        Some(Self {
            form,
            number,
            plain: plain.to_owned(),
            compression,
        })
    }
}

/// A separator, and then a number or a time.
fn is_stamp(text: &str) -> bool {
    let is_part =
        |it: char| it.is_ascii_digit() || SEPARATORS.contains(&it) || "TZ:+ ".contains(it);
    text.strip_prefix(SEPARATORS).is_some_and(|rest| {
        rest.starts_with(|it: char| it.is_ascii_digit()) && rest.chars().all(is_part)
    })
}

/// Whether a stamp starts with a year and a month, or with seconds or milliseconds since 1970.
fn is_date(stamp: &str) -> bool {
    let mut numbers = stamp[1..].split(|it: char| !it.is_ascii_digit());
    let first = numbers.next().unwrap_or_default();
    match first.len() {
        4 => first.starts_with("20") && numbers.next().is_some_and(|month| month.len() == 2),
        10 | 13 => true,
        length => length >= 8 && first.starts_with("20"),
    }
}

#[cfg(test)]
mod tests {
    use super::Form::{Numbered, Other, Rotated};
    use super::*;

    #[test]
    fn rotated_files_are_told_from_other_logs() {
        for (own, name, expected) in [
            ("app.log", "app.log.12", Some((Rotated, Some(12)))),
            ("app.log", "app.log.2.gz", Some((Rotated, Some(2)))),
            ("app.log", "app.log.gz", Some((Rotated, None))),
            ("app.log", "app.log-20240131", Some((Rotated, None))),
            ("app.log", "app.log.2024-01-31_13", Some((Rotated, None))),
            (
                "app.log",
                "app-2024-01-31T18-30-00.000.log",
                Some((Rotated, None)),
            ),
            ("messages", "messages.1", Some((Rotated, Some(1)))),
            ("messages", "messages-20240131", Some((Rotated, None))),
            ("messages", "messages-2", Some((Numbered, Some(2)))),
            ("app.log", "app.1.log", Some((Numbered, Some(1)))),
            ("app.log", "app-8080.log", Some((Numbered, None))),
            ("app.log", "app.log.lock", Some((Other, None))),
            ("app.log", "app.log~", Some((Other, None))),
            ("app.log", "app.log", None),
            ("app.log", "app2.log", None),
            ("app.log", "app-2.log.1", None),
            ("app.log", "app-größe.log", None),
            ("log1", "log10", None),
        ] {
            assert_eq!(
                Name::parse(own, name).map(|it| (it.form, it.number)),
                expected,
                "{name}"
            );
        }
    }
}
