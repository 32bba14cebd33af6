//! What a JSON Schema says about a union's branch, and its Connect type does not: the `const` or
//! `enum` that tells it from the others.

use converter_core::json_text::Json;
use converter_core::{Limits, Result};
use converter_json::internal::{Reader, Token};
use foldhash::{HashMap, HashSet};

use crate::schema::{Group, Node, Types};

/// A tag is a member of the branch, or a member of one of those.
const TAG_LEVELS: usize = 2;

/// The values that a branch is for.
#[derive(Debug)]
pub(crate) struct Guard {
    types: Types,
    symbols: Option<Symbols>,
    tags: HashMap<Box<str>, Guard>,
}

#[derive(Debug)]
struct Symbols {
    strings: HashSet<Box<str>>,
    others: Vec<Json>,
}

/// How well a value suits a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Yes,
    /// It is none of the branch's symbols, which matters only if another branch takes it.
    OtherSymbol,
    No,
}

impl Guard {
    pub(crate) fn of_types(types: Types) -> Self {
        Self {
            types,
            symbols: None,
            tags: HashMap::default(),
        }
    }

    /// With `has_rival`, another branch takes objects too, so that tags matter.
    pub(crate) fn of_branch(branch: Node<'_>, has_rival: bool) -> Result<Self> {
        Self::of(&Group::of(branch), if has_rival { TAG_LEVELS } else { 0 })
    }

    pub(crate) fn takes_all(&self) -> bool {
        self.types == Types::ALL && self.symbols.is_none() && self.tags.is_empty()
    }

    fn of(group: &Group<'_>, levels: usize) -> Result<Self> {
        let group = Group {
            possible: Vec::new(),
            ..group.expanded(Types::ALL)?
        };
        let mut guard = Self::of_types(Types::ALL);
        let lists = group
            .iter()
            .filter_map(|schema| schema.symbols().ok().flatten());
        // A valid value is in every list, so the shortest rules out the most.
        if let Some(fewest) = lists.min_by_key(Vec::len) {
            let strings = fewest.iter().filter_map(|symbol| symbol.json.as_str());
            let is_scalar =
                |it: &&Json| matches!(it, Json::Null | Json::Boolean(_) | Json::Number(_));
            let others = fewest
                .iter()
                .map(|symbol| symbol.json)
                .filter(is_scalar)
                .cloned();
            fewest
                .iter()
                .try_for_each(|it| it.spend(it.json.as_str().map_or(0, str::len)))?;
            let strings = strings.map(Box::from).collect();
            guard.symbols = Some(Symbols {
                strings,
                others: others.collect(),
            });
        }
        let properties = group.iter().filter_map(|schema| schema.get("properties"));
        for (name, _) in properties.filter(|_| levels > 0).flat_map(Node::members) {
            let tag = Self::of(&group.property(name)?, levels - 1)?;
            if !tag.takes_all() {
                guard.tags.insert(name.into(), tag);
            }
        }
        Ok(guard)
    }

    /// How well the next value suits the branch. Invalid JSON suits all, so that reading the branch
    /// reports the error.
    pub(super) fn fit(&self, mut reader: Reader<'_>, limits: &Limits) -> Fit {
        self.try_fit(&mut reader, limits).unwrap_or(Fit::Yes)
    }

    fn try_fit(&self, reader: &mut Reader<'_>, limits: &Limits) -> Result<Fit> {
        let token = reader.token()?;
        let found = match token {
            Token::Null => Types::NULL,
            Token::Boolean => Types::BOOLEAN,
            Token::Number if reader.clone().number()?.is_integer => Types::INTEGER,
            Token::Number => Types::NUMBER,
            Token::String => Types::STRING,
            Token::Array => Types::ARRAY,
            Token::Object => Types::OBJECT,
        };
        if !self.types.meets(found) {
            return Ok(Fit::No);
        }
        let is_symbol = match (token, &self.symbols) {
            (Token::Object, _) => return self.fit_tags(reader, limits),
            (Token::Array, _) | (_, None) => true,
            (Token::String, Some(symbols)) => symbols.strings.contains(&*reader.string()?),
            (_, Some(symbols)) => {
                let text = reader.skip(limits)?;
                symbols.others.iter().any(|symbol| is_spelled(symbol, text))
            }
        };
        Ok(if is_symbol {
            Fit::Yes
        } else {
            Fit::OtherSymbol
        })
    }

    fn fit_tags(&self, reader: &mut Reader<'_>, limits: &Limits) -> Result<Fit> {
        // The scan stops once every tag is seen, so a large object need not be read to its end.
        let mut left = self.tags.len();
        let mut more = left > 0 && reader.open_object()?;
        while more {
            if let Some(tag) = self.tags.get(&*reader.name()?) {
                if tag.try_fit(&mut reader.clone(), limits)? != Fit::Yes {
                    return Ok(Fit::No);
                }
                left -= 1;
            }
            more = left > 0 && reader.skip(limits).and_then(|_| reader.next_member())?;
        }
        Ok(Fit::Yes)
    }
}

fn is_spelled(symbol: &Json, text: &str) -> bool {
    match (symbol, symbol.as_number::<i128>(), text.parse::<i128>()) {
        (Json::Null, ..) => text == "null",
        (Json::Boolean(value), ..) => text.parse() == Ok(*value),
        (_, Some(symbol), Ok(integer)) => symbol == integer,
        _ => text
            .parse::<f64>()
            .is_ok_and(|number| symbol.as_number() == Some(number)),
    }
}
