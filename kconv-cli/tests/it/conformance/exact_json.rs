//! JSON that is equal by value, with numbers that never become floats.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Json {
    /// `null`, `true`, `false`, or a number in the one spelling that its value has.
    Literal(String),
    String(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl Json {
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        Self::read(serde_json::from_slice(text).ok()?)
    }

    fn read(raw: &RawValue) -> Option<Self> {
        let text = raw.get();
        Some(match text.as_bytes()[0] {
            b'{' => {
                let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
                let read = |(name, member)| Some((name, Self::read(member)?));
                Self::Object(members.into_iter().map(read).collect::<Option<_>>()?)
            }
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                Self::Array(items.into_iter().map(Self::read).collect::<Option<_>>()?)
            }
            b'"' => Self::String(serde_json::from_str(text).ok()?),
            b'n' | b't' | b'f' => Self::Literal(text.to_owned()),
            _ => Self::Literal(normal_number(text)?),
        })
    }

    pub(super) fn member(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => members.get(name),
            _ => None,
        }
    }

    pub(super) fn member_mut(&mut self, name: &str) -> Option<&mut Self> {
        match self {
            Self::Object(members) => members.get_mut(name),
            _ => None,
        }
    }

    pub(super) fn remove(&mut self, names: &[&str]) {
        if let Self::Object(members) = self {
            members.retain(|name, _| !names.contains(&name.as_str()));
        }
    }

    pub(super) fn items(&self) -> &[Self] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }
}

/// The sign, the significant digits and the exponent: `-1.50` is `-15e-1`.
fn normal_number(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (sign, mantissa) = mantissa.split_at(usize::from(text.starts_with('-')));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    let shift = (digits.len() - significant.len()) as i64 - fraction.len() as i64;
    Some(match significant.trim_start_matches('0') {
        "" => format!("{sign}0"),
        significant => format!(
            "{sign}{significant}e{}",
            exponent.parse::<i64>().ok()? + shift
        ),
    })
}
