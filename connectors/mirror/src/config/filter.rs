//! Choosing names by lists of patterns.

use kconv::transforms::JavaRegex;
use kconv::{Error, Result, Setting, Settings};

/// The patterns in one setting. An empty list matches nothing.
#[derive(Clone)]
pub(crate) struct Patterns(Vec<JavaRegex>);

/// The names that one list matches and another does not.
#[derive(Clone)]
pub(crate) struct Filter {
    included: Patterns,
    excluded: Patterns,
}

impl Patterns {
    pub(crate) fn new(settings: &Settings, setting: &Setting) -> Result<Self> {
        let compiled = settings.list(setting).into_iter().map(|pattern| {
            JavaRegex::new(pattern).map_err(|error| {
                let invalid = settings.invalid(setting, error.message());
                error.help().into_iter().fold(invalid, Error::with_help)
            })
        });
        compiled.collect::<Result<_>>().map(Self)
    }

    pub(crate) fn matches(&self, name: &str) -> Result<bool> {
        let mut patterns = self.0.iter();
        patterns.try_fold(false, |found, it| Ok(found || it.matches(name)?))
    }
}

impl Filter {
    pub(crate) fn new(settings: &Settings, included: &Setting, excluded: &Setting) -> Result<Self> {
        let (included, excluded) = Error::both(
            Patterns::new(settings, included),
            Patterns::new(settings, excluded),
        )?;
        Ok(Self { included, excluded })
    }

    pub(crate) fn accepts(&self, name: &str) -> Result<bool> {
        Ok(self.included.matches(name)? && !self.excluded.matches(name)?)
    }
}
