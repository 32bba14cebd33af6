//! `[1,2]` and `{"k":"v"}`.

use super::{is_blank, scalar};
use crate::{Kind, Limits, Map, Value};

/// The kinds of number, from the narrowest to the widest.
const NUMBERS: [Kind; 6] = [
    Kind::Int8,
    Kind::Int16,
    Kind::Int32,
    Kind::Int64,
    Kind::Float32,
    Kind::Float64,
];

pub(super) fn parse(text: &str, limits: &Limits) -> Option<Value> {
    // Java keeps an escape as text, and so doubles its backslash on printing.
    if text.contains('\\') {
        return None;
    }
    let mut parser = Parser { rest: text, limits };
    parser.value(1).filter(|_| parser.rest.is_empty())
}

struct Parser<'a> {
    rest: &'a str,
    limits: &'a Limits,
}

impl Parser<'_> {
    fn value(&mut self, level: usize) -> Option<Value> {
        if self.take('[') {
            self.array(level)
        } else if self.take('{') {
            self.map(level)
        } else if self.take('"') {
            let (text, rest) = self.rest.split_once('"')?;
            self.rest = rest;
            Some(text.into())
        } else {
            self.scalar()
        }
    }

    fn array(&mut self, level: usize) -> Option<Value> {
        self.limits.check_nesting(level).ok()?;
        let mut items = Vec::new();
        while !self.take(']') {
            items.push(self.value(level + 1)?);
            if !self.take(',') && !self.rest.starts_with(']') {
                return None;
            }
        }
        align(&mut items)?;
        Some(Value::Array(items))
    }

    fn map(&mut self, level: usize) -> Option<Value> {
        self.limits.check_nesting(level).ok()?;
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        while !self.take('}') {
            keys.push(
                self.value(level + 1)
                    .filter(|key| !key.is_null() && self.take(':'))?,
            );
            values.push(self.value(level + 1)?);
            self.take(',');
        }
        // The values are widened only if the keys have one kind, since the map has no schema
        // otherwise.
        if align(&mut keys)? {
            align(&mut values)?;
        }
        let written = keys.len();
        let map: Map = keys.into_iter().zip(values).collect();
        // A repeated key would lose a value, so such text stays a string.
        (map.len() == written).then_some(map.into())
    }

    /// A colon ends a value, unless that is a time.
    fn scalar(&mut self) -> Option<Value> {
        let starts_with = |form: &&str| {
            self.rest
                .get(..form.len())
                .is_some_and(|s| scalar::has_form(s, form))
        };
        let end = match [scalar::TIME, scalar::TIMESTAMP]
            .into_iter()
            .find(starts_with)
        {
            Some(form) => form.len(),
            None => self.rest.find([':', ',', '[', ']', '{', '}', '"'])?,
        };
        let (token, rest) = self.rest.split_at(end);
        self.rest = rest;
        scalar::parse(token.trim_end_matches(is_blank), self.limits)
    }

    /// Skips blanks, and then `delimiter` if it is next.
    fn take(&mut self, delimiter: char) -> bool {
        self.rest = self.rest.trim_start_matches(is_blank);
        self.rest
            .strip_prefix(delimiter)
            .map(|rest| self.rest = rest)
            .is_some()
    }
}

/// Widens numbers to their common kind, and says whether the values have one.
///
/// A common kind gives a required schema, so a null among such values gives `None`.
fn align(values: &mut [Value]) -> Option<bool> {
    let mut kinds = values.iter().filter_map(Kind::of_value);
    let Some(kind) = kinds.next().and_then(|first| kinds.try_fold(first, wider)) else {
        return Some(false);
    };
    for value in values {
        if Kind::of_value(value)? != kind {
            *value = scalar::widen(value, kind)?;
        }
    }
    Some(true)
}

fn wider(one: Kind, other: Kind) -> Option<Kind> {
    let rank = |kind| NUMBERS.iter().position(|&number| number == kind);
    if one == other {
        Some(one)
    } else {
        Some(NUMBERS[rank(one)?.max(rank(other)?)])
    }
}
