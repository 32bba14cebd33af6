//! Which of JSON's types a schema allows.

use std::ops::{BitAnd, BitOr, Not};

use converter_core::json_text::Json;

use super::node::LONGEST_CHAIN;
use super::{Draft, KEYWORDS_BY_TYPE, Node};

/// A set of JSON's types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Types(u8);

impl Types {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOLEAN: Self = Self(1 << 1);
    pub(crate) const INTEGER: Self = Self(1 << 2);
    /// The numbers that are no integers.
    pub(crate) const FRACTION: Self = Self(1 << 3);
    pub(crate) const NUMBER: Self = Self(Self::INTEGER.0 | Self::FRACTION.0);
    pub(crate) const STRING: Self = Self(1 << 4);
    pub(crate) const ARRAY: Self = Self(1 << 5);
    pub(crate) const OBJECT: Self = Self(1 << 6);
    pub(crate) const ALL: Self = Self((1 << 7) - 1);

    /// An unknown name rules nothing out.
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "null" => Self::NULL,
            "boolean" => Self::BOOLEAN,
            "integer" => Self::INTEGER,
            "number" => Self::NUMBER,
            "string" => Self::STRING,
            "array" => Self::ARRAY,
            "object" => Self::OBJECT,
            _ => Self::ALL,
        }
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    pub(super) fn of_value(json: &Json) -> Self {
        match json {
            Json::Null => Self::NULL,
            Json::Boolean(_) => Self::BOOLEAN,
            Json::Number(_) if json.as_number::<i64>().is_some() => Self::INTEGER,
            // `1.0` or a very large number may be an integer too, so neither type is ruled out.
            Json::Number(_) => Self::NUMBER,
            Json::String(_) => Self::STRING,
            Json::Array(_) => Self::ARRAY,
            Json::Object(_) => Self::OBJECT,
        }
    }
}

impl Node<'_> {
    /// The types that a valid value may have. What cannot be worked out rules none out.
    pub(crate) fn types(self) -> Types {
        self.types_after(0)
    }

    /// The type that keywords such as `properties` or `minimum` are meant for.
    pub(crate) fn implied_type(self) -> Option<&'static str> {
        let is_implied = |keywords: &[&str]| keywords.iter().any(|keyword| self.has(keyword));
        KEYWORDS_BY_TYPE
            .iter()
            .find(|(_, keywords)| is_implied(keywords))
            .map(|&(name, _)| name)
    }

    fn types_after(self, steps: usize) -> Types {
        let known = self.known_types();
        if let Some(&types) = known.borrow().get(&self.address()) {
            return types;
        }
        if steps == LONGEST_CHAIN {
            return Types::ALL;
        }
        // A schema that refers back to itself finds this entry, which ends the recursion.
        known.borrow_mut().insert(self.address(), Types::ALL);
        let types = self.own_types(steps + 1);
        known.borrow_mut().insert(self.address(), types);
        types
    }

    fn own_types(self, steps: usize) -> Types {
        if self.allows_nothing() {
            return Types::NONE;
        }
        let of = |schema: Self| schema.types_after(steps);
        let mut types = self.target().ok().flatten().map_or(Types::ALL, of);
        // Up to draft 7, keywords beside `$ref` have no effect.
        if self.has("$ref") && self.draft() <= Draft::V7 {
            return types;
        }
        if let Some(names) = self.get("type") {
            let names = names
                .items()
                .chain([names])
                .filter_map(|name| name.json.as_str());
            types = types & names.map(Types::named).collect();
        }
        if let Ok(Some(symbols)) = self.symbols() {
            types = types
                & symbols
                    .iter()
                    .map(|symbol| Types::of_value(symbol.json))
                    .collect();
        }
        for part in self.each("allOf") {
            types = types & of(part);
        }
        for branches in ["oneOf", "anyOf"]
            .into_iter()
            .filter_map(|keyword| self.get(keyword))
        {
            types = types & branches.items().map(of).collect();
        }
        match (self.has("if"), self.get("then"), self.get("else")) {
            (true, Some(then), Some(otherwise)) => types & (of(then) | of(otherwise)),
            _ => types,
        }
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Types {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0) & Self::ALL
    }
}

/// Their union.
impl FromIterator<Types> for Types {
    fn from_iter<I: IntoIterator<Item = Types>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}
