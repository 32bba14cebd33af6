//! serde's errors, with the record's contents kept out of their text.

use std::fmt::{self, Display};

use serde::de::{Expected, Unexpected};

use crate::Error;
use crate::text::Quoted;

const REFUSED: &str = "the Rust type refused the value";

pub(crate) type Outcome<T> = Result<T, Failure>;

/// Keeps serde's traits off the public [`Error`].
#[derive(Debug)]
pub(crate) struct Failure(pub(crate) Error);

impl Failure {
    pub(crate) fn in_field(self, name: &str) -> Self {
        Self(self.0.in_field(name))
    }

    pub(crate) fn at_index(self, index: usize) -> Self {
        Self(self.0.at_index(index))
    }

    /// Says which type it was that refused a value.
    pub(super) fn by<T>(self) -> Self {
        match (self.0.message(), self.0.content()) {
            (REFUSED, Some(reason)) => refusal(
                format!("`{}` refused the value", std::any::type_name::<T>()),
                reason,
            ),
            _ => self,
        }
    }
}

/// An error whose reason is kept out of its text, since a type's own reason often quotes the value.
fn refusal(message: impl Into<String>, reason: impl Display) -> Failure {
    let error = Error::data(message).with_content(reason.to_string());
    Failure(error.with_help("its reason is in `Error::content`, as it may quote the record"))
}

fn without_content(found: Unexpected<'_>) -> &str {
    match found {
        Unexpected::Bool(_) => "a boolean",
        Unexpected::Unsigned(_) | Unexpected::Signed(_) => "an integer",
        Unexpected::Float(_) => "a float",
        Unexpected::Char(_) | Unexpected::Str(_) => "a string",
        Unexpected::Bytes(_) => "bytes",
        Unexpected::Unit => "null",
        Unexpected::Seq => "an array",
        Unexpected::Map => "a struct or a map",
        Unexpected::UnitVariant => "a bare symbol",
        _ => "a value",
    }
}

impl serde::de::Error for Failure {
    fn custom<T: Display>(reason: T) -> Self {
        match reason.to_string() {
            // This is serde's own text for an untagged enum, which quotes no value.
            text if text.starts_with("data did not match any variant") => Self(Error::data(text)),
            text => refusal(REFUSED, text),
        }
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let error = Error::data(format!(
            "expected {expected}, found {}",
            without_content(found)
        ));
        Self(match found {
            Unexpected::Unit => error.with_help("make the field an `Option`"),
            _ => error.with_content(found.to_string()),
        })
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let kind = without_content(found);
        let error = Error::data(format!(
            "expected {expected}, found {kind} that does not fit"
        ));
        Self(error.with_content(found.to_string()))
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Self {
        Self(Error::data(format!(
            "expected {expected}, found {length} items"
        )))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self(super::unions::none_of(expected.iter().copied()).with_content(variant))
    }

    fn unknown_field(name: &str, _: &'static [&'static str]) -> Self {
        Self(Error::data(format!(
            "the Rust type has no field {}",
            Quoted(name)
        )))
    }

    fn missing_field(name: &'static str) -> Self {
        let help = "make it an `Option`, or give it `#[serde(default)]`";
        Self(
            Error::data("the data has no such field")
                .in_field(name)
                .with_help(help),
        )
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self(Error::data("the data has it twice").in_field(name))
    }
}

impl serde::ser::Error for Failure {
    fn custom<T: Display>(reason: T) -> Self {
        refusal("the Rust value could not serialize itself", reason)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Failure {}
