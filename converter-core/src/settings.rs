//! Settings, checked against their declarations.

use crate::converter_names::is_converter_default;
use crate::text::{Quoted, closest};
use crate::{Error, Limits, Loss, Params, Result, Setting, SettingKind, Support};

/// [`Params`] that have passed a table of [`Setting`]s, so that reading them cannot fail.
///
/// Values are trimmed, as Kafka does, and one that is not given is the setting's default.
///
/// ```
/// use converter_core::{Params, Setting, Settings};
///
/// const ENVELOPE: Setting = Setting::boolean("schemas.enable", "Use the envelope.").with_default("true");
///
/// let settings = Settings::read(&Params::from_iter([("schemas.enable", "False ")]), &[ENVELOPE])?;
/// assert!(!settings.boolean(&ENVELOPE));
///
/// let error = Settings::read(&Params::from_iter([("schemas.enable", "no")]), &[ENVELOPE]).unwrap_err();
/// assert_eq!(error.to_string(), "`schemas.enable`: expected `true` or `false`, found `no`");
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Settings {
    params: Params,
}

impl Settings {
    /// Checks settings that all belong to one component, and warns of those that `table` lacks.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every problem; see [`Error::problems`].
    pub fn read(params: &Params, table: &[Setting]) -> Result<Self> {
        for (name, value) in params.iter() {
            let is_known = table.iter().any(|setting| setting.matches(name));
            // Transferia gives every converter all of its defaults, and those deserve no warning.
            if !is_known && !is_converter_default(name, value) {
                warn_of_unknown(params, name, table);
            }
        }
        Self::read_among_others(params, table)
    }

    /// Checks the settings that `table` declares, and lets other components' settings pass.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every problem; see [`Error::problems`].
    pub fn read_among_others(params: &Params, table: &[Setting]) -> Result<Self> {
        let settings = Self {
            params: params.clone(),
        };
        Error::all(
            table
                .iter()
                .flat_map(|setting| settings.problems_of(setting)),
        )?;
        Ok(settings)
    }

    /// Checks `params` ahead of a builder that reads them itself, and so warns of unknown ones.
    /// If the check fails that builder never runs, and the warning may explain the failure.
    pub(crate) fn check_for_builder(params: &Params, table: &[Setting]) -> Result<()> {
        Self::read_among_others(params, table)
            .or_else(|_| Self::read(params, table))
            .map(drop)
    }

    /// Whether the user gave the setting, under any of its names.
    pub fn is_set(&self, setting: &Setting) -> bool {
        self.given_name(setting).is_some()
    }

    /// The trimmed value or the default. `None` if there is neither, or the value is empty.
    pub fn get(&self, setting: &Setting) -> Option<&str> {
        self.untrimmed(setting)
            .map(str::trim)
            .filter(|value| !value.is_empty())
    }

    /// The value exactly as it was written, or the default.
    pub fn untrimmed(&self, setting: &Setting) -> Option<&str> {
        let given = self
            .given_name(setting)
            .and_then(|name| self.params.get(name));
        given.or_else(|| self.default_of(setting))
    }

    /// [`get`](Self::get), with empty text for none.
    pub fn text(&self, setting: &Setting) -> &str {
        self.get(setting).unwrap_or_default()
    }

    /// A boolean; false if there is none.
    pub fn boolean(&self, setting: &Setting) -> bool {
        self.text(setting).eq_ignore_ascii_case("true")
    }

    /// A whole number, if there is one.
    pub fn integer(&self, setting: &Setting) -> Option<i64> {
        self.get(setting)?.parse().ok()
    }

    /// A count or a size; 0 if there is none, or it is negative.
    pub fn size(&self, setting: &Setting) -> usize {
        self.text(setting).parse().unwrap_or(0)
    }

    /// The trimmed items of a list. Empty text has none.
    pub fn list(&self, setting: &Setting) -> Vec<&str> {
        self.get(setting)
            .into_iter()
            .flat_map(|list| list.split(','))
            .map(str::trim)
            .collect()
    }

    /// The chosen word, spelled as it was declared; empty if there is none.
    pub fn choice(&self, setting: &Setting) -> &'static str {
        let SettingKind::Choice(words) = setting.kind() else {
            return "";
        };
        let chosen = self.text(setting);
        words
            .iter()
            .find(|word| word.eq_ignore_ascii_case(chosen))
            .copied()
            .unwrap_or_default()
    }

    /// The kinds that [`Loss::SETTING`] lists.
    pub fn allowed_loss(&self) -> Loss {
        self.list(&Loss::SETTING)
            .into_iter()
            .map(Loss::named)
            .fold(Loss::NONE, |all, it| all | it)
    }

    /// The members of a family such as `request.header.*`: the rest of each name, and its value.
    pub fn family(&self, setting: &Setting) -> impl Iterator<Item = (&str, &str)> {
        let stem = setting.name().trim_end_matches('*');
        self.params
            .iter()
            .filter_map(move |(name, value)| Some((name.strip_prefix(stem)?, value.trim())))
    }

    /// The value as a message may show it: a secret is hidden, and a placeholder stays unexpanded.
    pub fn shown(&self, setting: &Setting) -> String {
        let given = self
            .given_name(setting)
            .and_then(|name| self.params.unexpanded(name));
        setting.redact(
            given
                .or_else(|| self.default_of(setting))
                .unwrap_or_default()
                .trim(),
        )
    }

    /// The name that the user wrote or would have to write, with its prefixes.
    pub fn full_name(&self, setting: &Setting) -> String {
        self.params.full_name(self.name_of(setting))
    }

    /// A configuration error about a setting, with its full name and its place.
    pub fn invalid(&self, setting: &Setting, problem: impl Into<String>) -> Error {
        self.params.invalid(self.name_of(setting), problem)
    }

    /// Warns about a setting, with its full name and its place. `remark` continues the sentence.
    pub fn warn(&self, setting: &Setting, remark: impl std::fmt::Display) {
        tracing::warn!("{} {remark}", self.params.locate(self.name_of(setting)));
    }

    /// All the settings, as they were given.
    pub fn params(&self) -> &Params {
        &self.params
    }

    fn default_of(&self, setting: &Setting) -> Option<&'static str> {
        // `allow.loss` has no Java default itself, so reading it here does not recurse further.
        match setting.java_default() {
            Some(_) => setting.default_under(self.allowed_loss()),
            None => setting.default_value(),
        }
    }

    fn name_of(&self, setting: &Setting) -> &'static str {
        self.given_name(setting).unwrap_or(setting.name())
    }

    /// An empty value under one name does not hide a value under another.
    fn given_name(&self, setting: &Setting) -> Option<&'static str> {
        let given = setting
            .names()
            .filter_map(|name| Some((name, self.params.get(name)?)));
        given
            // `false` sorts first, and of equal keys the first is taken, which keeps the names'
            // order.
            .min_by_key(|(_, value)| value.trim().is_empty())
            .map(|(name, _)| name)
    }

    fn problems_of(&self, setting: &Setting) -> Vec<Error> {
        if setting.is_required() && self.get(setting).is_none() {
            return vec![
                self.invalid(setting, "it must be set")
                    .with_help(setting.doc()),
            ];
        }
        let given = self.params.iter().filter(|(name, _)| setting.matches(name));
        given
            .filter_map(|(name, value)| self.problem_of(setting, name, value.trim()))
            .collect()
    }

    fn problem_of(&self, setting: &Setting, name: &str, value: &str) -> Option<Error> {
        // A setting without a default counts an empty value as its default, whatever its kind.
        let is_default = value.eq_ignore_ascii_case(setting.default_value().unwrap_or_default());
        if setting.support() == Support::Refused && !is_default && !value.is_empty() {
            let problem = "it would change the result, and is not implemented";
            return Some(self.params.invalid(name, problem).with_help(setting.doc()));
        }
        let expected = setting
            .expectation_missed_by(value)
            .filter(|_| !is_default)?;
        // The message shows a placeholder as it was written, and never what it stood for.
        let shown = setting.redact(self.params.unexpanded(name)?.trim());
        let error = self.params.invalid(
            name,
            format!("expected {expected}, found {}", Quoted(&shown)),
        );
        Some(
            setting
                .advice_on(&shown)
                .into_iter()
                .fold(error, Error::with_help),
        )
    }
}

// What `Loss` and `Limits` need of settings is here, so that they lie below this module.
impl Loss {
    /// `allow.loss`, to be added to the settings of a plugin that can lose something.
    pub const SETTING: Setting = Setting::choices(
        "allow.loss",
        &[
            "null",
            "undeclared",
            "precision",
            "range",
            "schema",
            "guess",
            "all",
            "none",
        ],
        "The kinds of change to data that are made as in Java, and not prevented or refused.",
    )
    .with_default("none");

    /// The kinds of loss that `allow.loss` in `params` allows. Other settings are ignored.
    ///
    /// # Errors
    ///
    /// A configuration error if `allow.loss` lists a word that is no kind.
    pub fn allowed(params: &Params) -> Result<Self> {
        Ok(Settings::read_among_others(params, &[Self::SETTING])?.allowed_loss())
    }
}

impl Limits {
    /// Reads the limits from `params`, and ignores the other settings there.
    ///
    /// # Errors
    ///
    /// A configuration error that holds every bad limit.
    pub fn new(params: &Params) -> Result<Self> {
        Ok(Self::from_settings(&Settings::read_among_others(
            params,
            Self::SETTINGS,
        )?))
    }

    /// The limits among settings that were read with [`Limits::SETTINGS`] in their table.
    pub fn from_settings(settings: &Settings) -> Self {
        Self::from_sizes(|setting| settings.size(setting))
    }
}

fn warn_of_unknown(params: &Params, name: &str, table: &[Setting]) {
    let setting = params.locate(name);
    let full_name = params.full_name(name);
    let known = || table.iter().flat_map(Setting::names);
    // A name that lacks its first parts; best if the missing part repeats the prefix's own.
    let completions = known().filter(|known| {
        known
            .strip_suffix(name)
            .is_some_and(|start| start.ends_with('.'))
    });
    let completed =
        completions.max_by_key(|known| known.split('.').next() == full_name.split('.').next());
    match completed.or_else(|| closest(name, known())) {
        Some(meant) => {
            let meant = params.full_name(meant);
            tracing::warn!("{setting} is unknown and has no effect; did you mean `{meant}`?");
        }
        None => tracing::warn!("{setting} is unknown and has no effect"),
    }
}
