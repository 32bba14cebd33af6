//! The changes to data that Java makes by default, and that need `allow.loss` here.

use std::fmt;
use std::ops::BitOr;

use crate::Error;

const NAMES: [(&str, Loss); 8] = [
    ("null", Loss::NULL),
    ("undeclared", Loss::UNDECLARED),
    ("precision", Loss::PRECISION),
    ("range", Loss::RANGE),
    ("schema", Loss::SCHEMA),
    ("guess", Loss::GUESS),
    ("all", Loss::ALL),
    ("none", Loss::NONE),
];

/// Kinds of loss: the ways in which Java's defaults change data.
///
/// By default a value arrives as it was, or its record is an error. The setting `allow.loss` lists
/// the kinds that are done Java's way instead.
///
/// ```
/// use converter_core::{Loss, Params};
///
/// let allowed = Loss::allowed(&Params::new().with("allow.loss", "null, range"))?;
/// assert!(allowed.contains(Loss::RANGE));
/// assert!(!allowed.contains(Loss::PRECISION));
///
/// let error = Loss::PRECISION.refusal("the number has too many digits", None);
/// assert_eq!(error.help(), Some("`allow.loss=precision` accepts the loss, as Java does"));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Loss(u8);

impl Loss {
    /// No kind, which is the default.
    pub const NONE: Self = Self(0);
    /// A null becomes a default, a zero or an empty collection.
    pub const NULL: Self = Self(1);
    /// What the schema does not declare is dropped.
    pub const UNDECLARED: Self = Self(1 << 1);
    /// A number or a time loses its last digits.
    pub const PRECISION: Self = Self(1 << 2);
    /// A value that its type cannot hold becomes another.
    pub const RANGE: Self = Self(1 << 3);
    /// A schema loses what gives its values their meaning, such as a unit or a field's number.
    pub const SCHEMA: Self = Self(1 << 4);
    /// A value that can be read in several ways is read in the wrong one.
    pub const GUESS: Self = Self(1 << 5);
    /// Every kind.
    pub const ALL: Self = Self((1 << 6) - 1);

    /// Whether all of `kinds` are among these.
    #[inline]
    pub const fn contains(self, kinds: Self) -> bool {
        self.0 & kinds.0 == kinds.0
    }

    /// The data error for a value that would suffer this kind of loss.
    ///
    /// `remedy` says how to keep the value, if there is a way.
    #[cold]
    pub fn refusal(self, message: impl Into<String>, remedy: Option<&str>) -> Error {
        let remedy = remedy
            .map(|remedy| format!("{remedy}; or else "))
            .unwrap_or_default();
        Error::data(message).with_help(format!(
            "{remedy}`allow.loss={self}` accepts the loss, as Java does"
        ))
    }

    pub(crate) fn named(name: &str) -> Self {
        let kind = NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        kind.map_or(Self::NONE, |&(_, kind)| kind)
    }
}

impl BitOr for Loss {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// As `allow.loss` takes it: `null,range`.
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // `all`, `none` and each single kind have a name of their own.
        if let Some((name, _)) = NAMES.iter().find(|(_, kinds)| kinds == self) {
            return f.write_str(name);
        }
        let listed = NAMES
            .iter()
            .filter(|(_, kind)| *kind != Self::NONE && self.contains(*kind));
        f.write_str(&listed.map(|(name, _)| *name).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Loss({self})")
    }
}
