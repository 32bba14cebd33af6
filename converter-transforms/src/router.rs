//! Matching and rewriting topics, once for each topic.

use converter_core::cache::{Cache, Cached};
use converter_core::{Result, Setting, Settings, Text};
use converter_regex::{JavaRegex, Replacement};

use crate::CACHE_CAPACITY;
use crate::settings::parsed;

/// Remembers what was worked out for each topic, a failure too: that is the costliest outcome.
#[derive(Debug)]
pub(crate) struct ByTopic<V: Send + Sync>(Cache<Text, Result<V>>);

impl<V: Clone + Send + Sync> ByTopic<V> {
    pub(crate) fn new() -> Self {
        Self(Cache::new(CACHE_CAPACITY))
    }

    #[inline]
    pub(crate) fn get(&self, topic: &str, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let outcome: Cached<_> = match self.0.get(topic) {
            Some(known) => known,
            None => {
                // What is too long to be matched must not fill the cache either.
                JavaRegex::check_length(topic)?;
                self.0.get_or_make(topic.into(), || Ok(make()))?
            }
        };
        Result::clone(&outcome)
    }
}

/// A pattern with its replacement.
#[derive(Debug)]
pub(crate) struct Router {
    regex: JavaRegex,
    replacement: Replacement,
    routes: ByTopic<Option<Text>>,
}

impl Router {
    pub(crate) fn new(settings: &Settings, regex: &Setting, replacement: &Setting) -> Result<Self> {
        let regex = parsed(settings, regex, JavaRegex::new)?;
        let replacement = parsed(settings, replacement, |text| Replacement::new(text, &regex))?;
        Ok(Self {
            regex,
            replacement,
            routes: ByTopic::new(),
        })
    }

    /// The new name, if the pattern matches the whole of the old one.
    #[inline]
    pub(crate) fn route(&self, topic: &str) -> Result<Option<Text>> {
        self.routes.get(topic, || match self.regex.matches(topic)? {
            true => Ok(Some(
                self.regex.replace_first(topic, &self.replacement)?.into(),
            )),
            false => Ok(None),
        })
    }
}
