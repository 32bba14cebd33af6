//! Reading `{"schema":…,"payload":…}`.
//!
//! The schema is most of a message and hardly ever new, so its bytes are recognised, not parsed.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::hash::BuildHasher;

use converter_core::borrowed::Store;
use converter_core::cache::{Cache, Cached};
use converter_core::text::Quoted;
use converter_core::{Error, Loss, Result};
use foldhash::quality::RandomState;
use memchr::memmem::Finder;
use thread_local::ThreadLocal;

use crate::decode::repeated_member;
use crate::flink::FlinkPlan;
use crate::plan::JsonPlan;
use crate::reader::{Reader, Token};
use crate::rules::Rules;
use crate::schema;
use crate::shared_text::{SharedText, TextPool};

pub(crate) const BEFORE_SCHEMA: &[u8] = br#"{"schema":"#;
pub(crate) const BEFORE_PAYLOAD: &[u8] = br#","payload":"#;
/// How many names an error lists of an object that is no envelope.
const NAMES_SHOWN: usize = 8;

pub(crate) struct EnvelopeReader {
    rules: Rules,
    /// The full name of `schemas.enable`, for advice.
    setting: String,
    /// By the hash of their text, which is compared all the same.
    known: Cache<u64, Known>,
    hasher: RandomState,
    texts: TextPool,
    last: ThreadLocal<Last>,
    payload_finder: Finder<'static>,
}

/// A schema's text, which is an object or `null`, and its plan.
struct Known {
    text: SharedText,
    plan: JsonPlan,
    flink: Option<Box<FlinkPlan>>,
}

/// The schema that a thread read last. It has a cache line of its own, so that threads do not slow
/// each other down.
#[derive(Default)]
#[repr(align(64))]
struct Last(Cell<Option<Cached<Known>>>);

/// An object's members, as far as they have been read.
#[derive(Default)]
struct Members<'a> {
    schema: Option<&'a [u8]>,
    payload: Option<Reader<'a>>,
    others: Vec<Cow<'a, str>>,
}

impl EnvelopeReader {
    pub(crate) fn new(rules: &Rules, capacity: usize, setting: String) -> Self {
        Self {
            rules: rules.clone(),
            setting,
            known: Cache::with_sizes(capacity, |_, known| known.text.len()),
            hasher: RandomState::default(),
            texts: TextPool::new(capacity),
            last: ThreadLocal::new(),
            payload_finder: Finder::new(BEFORE_PAYLOAD),
        }
    }

    #[inline]
    pub(crate) fn decode<'a, S: Store<'a>>(&self, store: S, bytes: &'a [u8]) -> Result<S::Data> {
        let place = &self.last.get_or_default().0;
        let mut last = place.take();
        // The quick way reports no errors. Whatever it cannot read is read again in full.
        let data = match self.decode_usual(store, bytes, &mut last) {
            Some(data) => Ok(data),
            None => self.decode_any(store, bytes, &mut last),
        };
        place.set(last);
        data
    }

    /// Reads a valid envelope as a converter writes it, if its schema is known.
    #[inline]
    fn decode_usual<'a, S: Store<'a>>(
        &self,
        store: S,
        bytes: &'a [u8],
        last: &mut Option<Cached<Known>>,
    ) -> Option<S::Data> {
        let rest = bytes.strip_prefix(BEFORE_SCHEMA)?;
        let known = self.recognise(rest, last)?;
        let payload = rest[known.text.len()..]
            .strip_prefix(BEFORE_PAYLOAD)?
            .strip_suffix(b"}")?;
        // Only a whole message may start with a byte order mark.
        payload.first().filter(|first| first.is_ascii())?;
        let mut reader = Reader::new(payload, self.rules.dialect).ok()?;
        known
            .read(store, &mut reader)
            .ok()
            .filter(|_| reader.is_at_end())
    }

    /// The known schema that `bytes` start with.
    #[inline]
    fn recognise<'k>(
        &self,
        bytes: &[u8],
        last: &'k mut Option<Cached<Known>>,
    ) -> Option<&'k Known> {
        if !last.as_ref().is_some_and(|known| known.text.starts(bytes)) {
            // The schema is taken to end at the first `,"payload":`, or else before the last byte.
            // If that guess is wrong, the text is not in the cache, and the caller parses it.
            let end = self
                .payload_finder
                .find(bytes)
                .unwrap_or(bytes.len().saturating_sub(1));
            *last = Some(
                self.known
                    .get(&self.hasher.hash_one(&bytes[..end]))
                    .filter(|it| it.text.starts(bytes))?,
            );
        }
        last.as_deref()
    }

    fn decode_any<'a, S: Store<'a>>(
        &self,
        store: S,
        bytes: &'a [u8],
        last: &mut Option<Cached<Known>>,
    ) -> Result<S::Data> {
        let mut reader = Reader::new(bytes, self.rules.dialect)?;
        if reader.token()? != Token::Object {
            return Err(self.with_advice(reader.unexpected("an object of `schema` and `payload`")));
        }
        let mut members = Members::default();
        let syntax = self.read_members(&mut reader, &mut members, last);
        // Lenient reading takes a missing `schema` for `null`, so the payload is schemaless.
        let schema = members
            .schema
            .or(self.rules.is_lenient().then_some(b"null"));
        match (schema, members.payload.clone()) {
            // A payload that breaks off is read too, since its own error names the field.
            (Some(schema), Some(mut payload)) if members.others.is_empty() => {
                let data = last
                    .insert(self.known_or_compiled(schema)?)
                    .read(store, &mut payload)?;
                syntax.map(|()| data)
            }
            _ => syntax.and_then(|()| Err(self.with_advice(members.no_envelope()))),
        }
    }

    fn read_members<'a>(
        &self,
        reader: &mut Reader<'a>,
        members: &mut Members<'a>,
        last: &mut Option<Cached<Known>>,
    ) -> Result<()> {
        let limits = &self.rules.limits;
        let check_repeat = |earlier: Option<&[u8]>, text, name| match earlier {
            Some(earlier) if earlier != text && !self.rules.allows(Loss::GUESS) => {
                Err(repeated_member(name))
            }
            _ => Ok(()),
        };
        let (mut more, mut payload_text) = (reader.open_object()?, None);
        while more {
            let name = reader.name()?;
            reader.peek();
            if name == "schema" {
                let rest = reader.rest();
                // Searching once for each of many repeated members would take quadratic time.
                let known = members
                    .schema
                    .is_none()
                    .then(|| self.recognise(rest, last))
                    .flatten();
                let length = match known {
                    Some(known) => known.text.len(),
                    None => reader.clone().skip(limits)?.len(),
                };
                reader.advance(length);
                check_repeat(
                    members.schema.replace(&rest[..length]),
                    &rest[..length],
                    "schema",
                )?;
            } else if name == "payload" {
                members.payload = Some(reader.clone());
                let text = reader.skip(limits)?.as_bytes();
                check_repeat(payload_text.replace(text), text, "payload")?;
            } else {
                // One name more than is shown tells the error to add an ellipsis.
                if members.others.len() <= NAMES_SHOWN {
                    members.others.push(name);
                }
                reader.skip(limits)?;
            }
            more = reader.next_member()?;
        }
        reader.finish()
    }

    fn known_or_compiled(&self, text: &[u8]) -> Result<Cached<Known>> {
        let hash = self.hasher.hash_one(text);
        let compile = || {
            let plan = match &*String::from_utf8_lossy(text) {
                "null" => JsonPlan::schemaless(&self.rules),
                text => JsonPlan::new(&schema::parse(text, &self.rules)?, &self.rules),
            };
            let flink = plan
                .schema()
                .and_then(|schema| FlinkPlan::new(schema, &self.rules));
            Ok(Known {
                text: self.texts.share(text)?,
                plan,
                flink: flink.map(Box::new),
            })
        };
        let known = self
            .known
            .get(&hash)
            .map_or_else(|| self.known.get_or_make(hash, compile), Ok)?;
        // Two texts may have one hash, and then the newer takes the entry.
        match known.text.len() == text.len() && known.text.starts(text) {
            true => Ok(known),
            false => Ok(self.known.insert(hash, compile()?)),
        }
    }

    fn with_advice(&self, error: Error) -> Error {
        error.with_help(format!(
            "to read JSON without an envelope, set {}=false",
            self.setting
        ))
    }
}

impl Known {
    #[inline]
    fn read<'a, S: Store<'a>>(&self, store: S, reader: &mut Reader<'a>) -> Result<S::Data> {
        match self.flink.as_ref().and_then(|flink| flink.read(reader)) {
            Some(data) => Ok(store.keep(data)),
            None => self.plan.read(store, reader),
        }
    }
}

impl Members<'_> {
    fn no_envelope(&self) -> Error {
        let own = [
            self.schema.map(|_| "schema"),
            self.payload.as_ref().map(|_| "payload"),
        ];
        let others = self.others.iter().map(|name| &**name);
        let mut names: Vec<_> = own
            .into_iter()
            .flatten()
            .chain(others)
            .map(|name| Quoted(name).to_string())
            .collect();
        if names.len() > NAMES_SHOWN {
            names.splice(NAMES_SHOWN.., ["…".to_owned()]);
        }
        let found = if names.is_empty() {
            "no members".to_owned()
        } else {
            names.join(", ")
        };
        Error::data(format!(
            "expected just the members `schema` and `payload`, found {found}"
        ))
    }
}

impl fmt::Debug for EnvelopeReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EnvelopeReader").finish_non_exhaustive()
    }
}
