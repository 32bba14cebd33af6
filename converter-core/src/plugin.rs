//! Converters, transforms and predicates under their Java class names.

use std::fmt;
use std::sync::Arc;

use crate::{
    Converter, Error, Params, Predicate, Result, Setting, Settings, Side, SyncConverter, Transform,
};

type Build<T> = Arc<dyn Fn(&Params) -> Result<Arc<T>> + Send + Sync>;
type BuildForSide = Arc<dyn Fn(Side, &Params) -> Result<Arc<dyn Converter>> + Send + Sync>;

/// A class name, the settings that it takes, and a way to build it from them.
///
/// The function that builds the plugin gets the settings without their prefix. Those that the
/// plugin declares have been checked, and their placeholders expanded. Each constructor has a
/// variant ending in `_with_settings`, whose function gets `Settings` in place of `Params`, and
/// which warns of any setting that the plugin does not declare.
///
/// ```
/// use converter_core::{Params, Plugin, Predicate, Record, Result, Role, Setting};
///
/// #[derive(Debug)]
/// struct OnTopic(String);
///
/// impl Predicate for OnTopic {
///     fn test(&self, record: &Record) -> Result<bool> {
///         Ok(record.topic == *self.0)
///     }
/// }
///
/// const TOPIC: Setting = Setting::text("topic", "The topic to match.").required();
///
/// let plugin = Plugin::predicate_with_settings("com.example.OnTopic", &[TOPIC], |settings| {
///     Ok(OnTopic(settings.text(&TOPIC).to_owned()))
/// });
/// assert!(plugin.plays(Role::Predicate));
/// assert!(plugin.build_predicate(&Params::new()).is_err());
/// ```
#[derive(Clone)]
pub struct Plugin {
    class: Arc<str>,
    settings: Arc<[Setting]>,
    converter: Option<BuildForSide>,
    header_converter: Option<Build<dyn SyncConverter>>,
    transform: Option<Build<dyn Transform>>,
    predicate: Option<Build<dyn Predicate>>,
}

/// What a [`Plugin`] can be used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// A converter of keys and values.
    Converter,
    /// A converter of headers.
    HeaderConverter,
    /// A transform.
    Transform,
    /// A predicate.
    Predicate,
}

impl Plugin {
    /// A converter of keys and values.
    pub fn converter<T: Converter + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(Side, &Params) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let build: BuildForSide = Arc::new(move |side, params| Ok(Arc::new(build(side, params)?)));
        Self {
            converter: Some(build),
            ..Self::without_role(class, settings)
        }
    }

    /// A converter of keys, values and headers.
    pub fn sync_converter<T: SyncConverter + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Params) -> Result<T> + Clone + Send + Sync + 'static,
    ) -> Self {
        let Self {
            header_converter, ..
        } = Self::header_converter(class, settings, build.clone());
        Self {
            header_converter,
            ..Self::converter(class, settings, move |_, params| build(params))
        }
    }

    /// A converter of headers alone.
    pub fn header_converter<T: SyncConverter + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Params) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let build: Build<dyn SyncConverter> = Arc::new(move |params| Ok(Arc::new(build(params)?)));
        Self {
            header_converter: Some(build),
            ..Self::without_role(class, settings)
        }
    }

    /// A transform.
    pub fn transform<T: Transform + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Params) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let build: Build<dyn Transform> = Arc::new(move |params| Ok(Arc::new(build(params)?)));
        Self {
            transform: Some(build),
            ..Self::without_role(class, settings)
        }
    }

    /// A predicate.
    pub fn predicate<T: Predicate + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Params) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let build: Build<dyn Predicate> = Arc::new(move |params| Ok(Arc::new(build(params)?)));
        Self {
            predicate: Some(build),
            ..Self::without_role(class, settings)
        }
    }

    /// As [`converter`](Self::converter), with a builder that gets the checked [`Settings`].
    pub fn converter_with_settings<T: Converter + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(Side, &Settings) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let table = settings.to_vec();
        Self::converter(class, settings, move |side, params| {
            build(side, &Settings::read(params, &table)?)
        })
    }

    /// As [`sync_converter`](Self::sync_converter), with a builder that gets the checked [`Settings`].
    pub fn sync_converter_with_settings<T: SyncConverter + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Settings) -> Result<T> + Clone + Send + Sync + 'static,
    ) -> Self {
        let table = settings.to_vec();
        Self::sync_converter(class, settings, move |params| {
            build(&Settings::read(params, &table)?)
        })
    }

    /// As [`header_converter`](Self::header_converter), with a builder that gets the checked [`Settings`].
    pub fn header_converter_with_settings<T: SyncConverter + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Settings) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let table = settings.to_vec();
        Self::header_converter(class, settings, move |params| {
            build(&Settings::read(params, &table)?)
        })
    }

    /// As [`transform`](Self::transform), with a builder that gets the checked [`Settings`].
    pub fn transform_with_settings<T: Transform + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Settings) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let table = settings.to_vec();
        Self::transform(class, settings, move |params| {
            build(&Settings::read(params, &table)?)
        })
    }

    /// As [`predicate`](Self::predicate), with a builder that gets the checked [`Settings`].
    pub fn predicate_with_settings<T: Predicate + 'static>(
        class: &str,
        settings: &[Setting],
        build: impl Fn(&Settings) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let table = settings.to_vec();
        Self::predicate(class, settings, move |params| {
            build(&Settings::read(params, &table)?)
        })
    }

    /// The full class name.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// The settings that it declares.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// Whether it can be built in this role.
    pub fn plays(&self, role: Role) -> bool {
        match role {
            Role::Converter => self.converter.is_some(),
            Role::HeaderConverter => self.header_converter.is_some(),
            Role::Transform => self.transform.is_some(),
            Role::Predicate => self.predicate.is_some(),
        }
    }

    /// Builds it as a converter, or gives a configuration error.
    pub fn build_converter(&self, side: Side, params: &Params) -> Result<Arc<dyn Converter>> {
        self.builder(self.converter.as_ref(), Role::Converter, params)?(side, params)
    }

    /// Builds it as a header converter, or gives a configuration error.
    pub fn build_header_converter(&self, params: &Params) -> Result<Arc<dyn SyncConverter>> {
        self.builder(
            self.header_converter.as_ref(),
            Role::HeaderConverter,
            params,
        )?(params)
    }

    /// Builds it as a transform, or gives a configuration error.
    pub fn build_transform(&self, params: &Params) -> Result<Arc<dyn Transform>> {
        self.builder(self.transform.as_ref(), Role::Transform, params)?(params)
    }

    /// Builds it as a predicate, or gives a configuration error.
    pub fn build_predicate(&self, params: &Params) -> Result<Arc<dyn Predicate>> {
        self.builder(self.predicate.as_ref(), Role::Predicate, params)?(params)
    }

    fn without_role(class: &str, settings: &[Setting]) -> Self {
        Self {
            class: class.into(),
            settings: settings.into(),
            converter: None,
            header_converter: None,
            transform: None,
            predicate: None,
        }
    }

    /// The function for a role, once the declared settings are known to be good.
    fn builder<F>(&self, build: Option<F>, role: Role, params: &Params) -> Result<F> {
        let build = build.ok_or_else(|| Error::config(format!("`{}` is no {role}", self.class)))?;
        Settings::check_for_builder(params, &self.settings).map(|()| build)
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plugin").field(&self.class).finish()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converter => "converter",
            Self::HeaderConverter => "header converter",
            Self::Transform => "transform",
            Self::Predicate => "predicate",
        })
    }
}
