//! Reads `#[connect(…)]`, `#[serde(…)]` and doc comments.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{Attribute, Expr, ExprLit, Lit, LitInt, LitStr, Meta, Path, Token, Type, token};

use crate::case::Case;
use crate::mistake::{Mistake, Result};

/// `protoc` keeps these numbers for itself.
const RESERVED_NUMBERS: RangeInclusive<u32> = 19_000..=19_999;
const HIGHEST_NUMBER: u32 = (1 << 29) - 1;

/// The attributes of one type, variant or field.
pub(crate) struct Attributes {
    pub(crate) connect: Entries,
    pub(crate) serde: Entries,
    doc: String,
}

pub(crate) struct Entries(Vec<Entry>);

/// `key`, `key = value` or `key(…)`.
pub(crate) struct Entry {
    pub(crate) key: Path,
    value: Option<TokenStream>,
    nested: Entries,
}

impl Attributes {
    /// `allowed` are the keys that `#[connect(…)]` takes on this kind of `item`.
    pub(crate) fn read(attributes: &[Attribute], item: &str, allowed: &[&str]) -> Result<Self> {
        let connect = Entries::read(attributes, "connect")?;
        for (index, entry) in connect.0.iter().enumerate() {
            let key = entry.key.to_token_stream().to_string();
            if !allowed.contains(&&*key) {
                let allowed = allowed.join("`, `");
                return Err(entry.mistake(format!(
                    "`{key}` does not apply to {item}, which takes `{allowed}`"
                )));
            }
            if connect.0[..index].iter().any(|it| it.key.is_ident(&key)) {
                return Err(entry.mistake(format!("`{key}` is given twice")));
            }
        }
        Ok(Self {
            connect,
            serde: Entries::read(attributes, "serde")?,
            doc: doc_of(attributes),
        })
    }

    /// The doc comment, as an `Option<&str>`.
    pub(crate) fn doc(&self) -> TokenStream {
        optional(Some(&self.doc).filter(|doc| !doc.is_empty()))
    }

    /// serde's `alias`es, as a `&[&str]`.
    pub(crate) fn aliases(&self) -> TokenStream {
        let aliases = self.serde.0.iter().filter(|it| it.key.is_ident("alias"));
        let aliases = aliases.map(|alias| &alias.value);
        quote!(&[#(#aliases),*])
    }

    /// The text of serde's `rename` or the like, which must be the same in both directions.
    pub(crate) fn renaming(&self, key: &str) -> Result<Option<String>> {
        let Some(entry) = self.serde.get(key) else {
            return Ok(None);
        };
        if entry.value.is_some() {
            return entry.text().map(Some);
        }
        let of = |direction| entry.nested.get(direction).map(Entry::text).transpose();
        match (of("serialize")?, of("deserialize")?) {
            (written, read) if written == read => Ok(written),
            _ => Err(entry.mistake(format!(
                "a schema has one name for writing and reading: write `{key} = \"…\"`"
            ))),
        }
    }

    pub(crate) fn case(&self, key: &str) -> Result<Case> {
        self.renaming(key).map(Case)
    }

    /// `#[connect(name = …)]`.
    pub(crate) fn type_name(&self) -> Result<Option<String>> {
        let Some(entry) = self.connect.get("name") else {
            return Ok(None);
        };
        let name = entry.text()?;
        check_type_name(&name, &entry.value)?;
        Ok(Some(name))
    }

    /// `#[connect(number = …)]`, which is added to the numbers that are `taken`.
    pub(crate) fn number(&self, lowest: u32, taken: &mut Vec<u32>) -> Result<Option<u32>> {
        let Some(entry) = self.connect.get("number") else {
            return Ok(None);
        };
        let number = entry.integer(lowest..=HIGHEST_NUMBER)?;
        let problem = match number {
            _ if RESERVED_NUMBERS.contains(&number) => "is reserved by Protobuf",
            _ if taken.contains(&number) => "is taken already",
            _ => {
                taken.push(number);
                return Ok(Some(number));
            }
        };
        Err(Mistake::new(
            &entry.value,
            format!("the number {number} {problem}"),
        ))
    }
}

impl Entries {
    fn read(attributes: &[Attribute], name: &str) -> Result<Self> {
        let mut entries = Self(Vec::new());
        for attribute in attributes.iter().filter(|it| it.path().is_ident(name)) {
            let read = attribute.parse_nested_meta(|meta| entries.add(&meta));
            read.map_err(|error| Mistake::new(attribute, error.to_string()))?;
        }
        Ok(entries)
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>) -> syn::Result<()> {
        let mut nested = Self(Vec::new());
        let value = match meta.input.peek(Token![=]) {
            // A type is no expression, since it may have commas between angle brackets.
            true if meta.path.is_ident("as") => {
                Some(meta.value()?.parse::<Type>()?.to_token_stream())
            }
            true => Some(meta.value()?.parse::<Expr>()?.to_token_stream()),
            false => None,
        };
        if meta.input.peek(token::Paren) {
            meta.parse_nested_meta(|inner| nested.add(&inner))?;
        }
        let key = meta.path.clone();
        self.0.push(Entry { key, value, nested });
        Ok(())
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.key.is_ident(key))
    }

    /// The first entry that has one of these keys.
    pub(crate) fn any(&self, keys: &[&str]) -> Option<&Entry> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Whether there is a key that takes no value. `key = false` must not count as the key.
    pub(crate) fn flag(&self, key: &str) -> Result<bool> {
        match self.get(key) {
            Some(entry) if entry.has_value() => {
                Err(entry.mistake(format!("`{key}` takes no value")))
            }
            entry => Ok(entry.is_some()),
        }
    }
}

impl Entry {
    pub(crate) fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::new(&self.key, message)
    }

    pub(crate) fn has_value(&self) -> bool {
        self.value.is_some()
    }

    /// The value as a `T`. `expected` says what that looks like.
    pub(crate) fn value<T: Parse>(&self, expected: &str) -> Result<T> {
        let parsed = self.value.clone().and_then(|it| syn::parse2(it).ok());
        parsed.ok_or_else(|| self.unexpected(expected))
    }

    pub(crate) fn text(&self) -> Result<String> {
        self.value::<LitStr>("a string").map(|it| it.value())
    }

    /// The path or the type that serde has between quotes.
    pub(crate) fn quoted<T: Parse>(&self) -> Result<T> {
        let parsed = self.value::<LitStr>("a string")?.parse();
        parsed.map_err(|error| Mistake::new(&self.value, error.to_string()))
    }

    pub(crate) fn integer<N>(&self, range: RangeInclusive<N>) -> Result<N>
    where
        N: FromStr<Err: Display> + PartialOrd + Display,
    {
        let expected = format!("a number from {} to {}", range.start(), range.end());
        let number = self.value::<LitInt>(&expected)?.base10_parse().ok();
        (number.filter(|number| range.contains(number))).ok_or_else(|| self.unexpected(&expected))
    }

    pub(crate) fn unexpected(&self, expected: &str) -> Mistake {
        let key = self.key.to_token_stream();
        let message = format!("expected {expected} after `{key} =`");
        Mistake::new(self.value.as_ref().unwrap_or(&key), message)
    }
}

/// Avro and Protobuf allow the same names.
pub(crate) fn check_type_name(name: &str, at: impl ToTokens) -> Result<()> {
    let is_legal = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    if name.split('.').all(is_legal) {
        return Ok(());
    }
    Err(Mistake::new(
        at,
        format!(
            "`{name}` cannot name a schema: give one like `#[connect(name = \"shop.Order\")]`, \
             of ASCII letters, digits and `_`"
        ),
    ))
}

/// An expression of an `Option`.
pub(crate) fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

fn doc_of(attributes: &[Attribute]) -> String {
    let mut doc = String::new();
    for attribute in attributes.iter().filter(|it| it.path().is_ident("doc")) {
        if let Meta::NameValue(pair) = &attribute.meta
            && let Expr::Lit(ExprLit {
                lit: Lit::Str(line),
                ..
            }) = &pair.value
        {
            let line = line.value();
            doc += line.strip_prefix(' ').unwrap_or(&line).trim_end();
            doc.push('\n');
        }
    }
    doc.trim().to_owned()
}
