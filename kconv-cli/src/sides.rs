//! From `--from`, `--to` and their companions to a connector's settings.

use std::path::{Path, PathBuf};

use kconv::framing::Framing;
use kconv::registry::connection_settings;
use kconv::text::Quoted;
use kconv::{Error, Format, Loss, Params, Plugins, Result, Side};
use kconv_worker::internal::load_settings;

pub(crate) const REGISTRY_URL: &str = "schema.registry.url";
pub(crate) const DEFAULT_REGISTRY: &str = "file:kconv-registry";
pub(crate) const REFUSE_KEY_IDS: &str = "refuse.key.schema.ids";
/// The word that `--from` and `--to` take for a Parquet file.
const PARQUET: &str = "parquet";
const SIDES: [Side; 2] = [Side::Key, Side::Value];
const HEADER_CONVERTER: &str = "header.converter";
const CONVERTERS: [&str; 3] = ["key.converter", "value.converter", HEADER_CONVERTER];

/// The reading side.
#[derive(Debug, clap::Args)]
pub(crate) struct FromArgs {
    /// How to read: json, plain-json, json-schema, avro, protobuf, string, bytes, or a settings file
    #[arg(long, value_name = "FORMAT|FILE", required = true)]
    pub(crate) from: Option<String>,
    /// Adds a setting to the reading side, such as key.converter=StringConverter
    #[arg(long, value_name = "NAME=VALUE")]
    pub(crate) from_set: Vec<String>,
}

/// The writing side.
#[derive(Debug, clap::Args)]
pub(crate) struct ToArgs {
    /// How to write: json, plain-json, json-schema, avro, protobuf, string, bytes, readable, or a settings file
    #[arg(long, value_name = "FORMAT|FILE")]
    to: String,
    /// Adds a setting to the writing side, such as value.converter.decimal.format=NUMERIC
    #[arg(long, value_name = "NAME=VALUE")]
    to_set: Vec<String>,
    /// Registers nothing and writes nothing, but reports the schemas that would be new or refused
    #[arg(long)]
    pub(crate) dry_run: bool,
}

/// What both sides share.
#[derive(Debug, clap::Args)]
pub(crate) struct SharedArgs {
    /// The schema registry: http(s)://…, file:FOLDER or mock://SCOPE [default for a format's name, except with Kafka: file:kconv-registry]
    #[arg(long, value_name = "URL")]
    registry: Option<String>,
    /// A worker's settings, which lie under those of a settings file
    #[arg(long, value_name = "FILE")]
    worker: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) loss: LossArgs,
}

/// `allow.loss` for a whole command.
#[derive(Debug, clap::Args)]
pub(crate) struct LossArgs {
    /// Lets data change as under Java's defaults: null, undeclared, precision, range, schema, guess, or all
    #[arg(long, value_name = "KINDS")]
    allow_loss: Vec<String>,
}

/// One side, as the command line gave it.
#[derive(Debug)]
pub(crate) struct SideSpec {
    /// `None` for a settings file.
    format: Option<Format>,
    params: Params,
    is_dry_run: bool,
}

impl FromArgs {
    /// Turns `--from parquet` into the framing, and the format that its rows are given in.
    pub(crate) fn expand_parquet(&mut self, framing: &mut Option<Framing>) {
        if self.from.as_deref() == Some(PARQUET) {
            self.from = Some(Format::Json.name().to_owned());
            framing.get_or_insert(Framing::Parquet);
        }
    }

    pub(crate) fn read(&self, shared: &SharedArgs) -> Result<SideSpec> {
        self.read_or(Format::PlainJson, shared)
    }

    /// `default` is the format if `--from` is not given.
    pub(crate) fn read_or(&self, default: Format, shared: &SharedArgs) -> Result<SideSpec> {
        SideSpec::read(
            "--from",
            self.from.as_deref().unwrap_or(default.name()),
            &self.from_set,
            shared,
        )
    }
}

impl ToArgs {
    /// Turns `--to parquet` into the framing. No converter writes a Parquet file, so with that
    /// framing the format becomes one that asks nothing of a registry or of the reading side.
    pub(crate) fn expand_parquet(&mut self, framing: &mut Option<Framing>) -> Result<()> {
        if self.to == PARQUET {
            framing.get_or_insert(Framing::Parquet);
        }
        if *framing != Some(Framing::Parquet) {
            return Ok(());
        }
        if self.to != PARQUET && self.to.parse::<Format>().is_err() {
            return Err(
                Error::config("a Parquet file is written without a settings file")
                    .with_help("use --to parquet"),
            );
        }
        Format::Json.name().clone_into(&mut self.to);
        Ok(())
    }

    pub(crate) fn read(&self, shared: &SharedArgs) -> Result<SideSpec> {
        let spec = SideSpec::read("--to", &self.to, &self.to_set, shared)?;
        Ok(SideSpec {
            is_dry_run: self.dry_run,
            ..spec
        })
    }
}

impl SharedArgs {
    /// A settings file over the worker's, if there is one, and the command line's settings over both.
    pub(crate) fn load(&self, file: &Path, additions: &Params) -> Result<Params> {
        // A converter that is named takes none of the worker's settings for its own.
        let mut classes = additions.clone();
        classes.retain(|name| CONVERTERS.contains(&name));
        self.complete(classes.over(&load_settings(file)?), additions)
    }

    /// [`load`](Self::load), for settings that are read already.
    pub(crate) fn complete(&self, connector: Params, additions: &Params) -> Result<Params> {
        let mut params = match &self.worker {
            Some(worker) => {
                let worker = load_settings(worker)?;
                connector.over_worker(&worker.over(&kconv::internal::registry_logins(&worker)))
            }
            None => connector,
        };
        self.set_registry(&mut params);
        Ok(additions.over(&self.loss.params().over(&params)))
    }

    /// A source connector's file under the writing side `to`, which replaces its converters and
    /// its registry.
    pub(crate) fn load_source(
        &self,
        file: &Path,
        to: Option<&str>,
        settings: &[String],
    ) -> Result<Params> {
        let Some(to) = to else {
            return self.load(file, &parse_settings("--to", settings)?);
        };
        let to = SideSpec::read("--to", to, settings, self)?.params();
        let mut connector = self.load(file, &Params::new())?;
        // A transform that hides a column must not be replaced unnoticed.
        if matches!([&to, &connector].map(|it| it.get("transforms")), [Some(one), Some(other)] if one != other)
        {
            return Err(
                Error::config("both the connector and --to have `transforms`")
                    .with_help("list them all in the connector's file"),
            );
        }
        // Credentials must not follow to another registry.
        if to
            .get(REGISTRY_URL)
            .is_some_and(|url| connector.get(REGISTRY_URL) != Some(url))
        {
            connector.retain(|name| !connection_settings().any(|it| it.matches(name)));
        }
        Ok(over_defaults(&to, &connector))
    }

    /// Settings that name only the registry: `--registry`, or else the default folder.
    pub(crate) fn registry_params(&self) -> Params {
        Params::new().with(
            REGISTRY_URL,
            self.registry.as_deref().unwrap_or(DEFAULT_REGISTRY),
        )
    }

    fn set_registry(&self, params: &mut Params) {
        let Some(url) = &self.registry else { return };
        params.insert(REGISTRY_URL, url);
        // A converter's own URL would win over the unprefixed one, so it is replaced too.
        for name in SIDES.map(|side| format!("{side}.converter.{REGISTRY_URL}")) {
            if params.get(&name).is_some_and(|own| !own.is_empty()) {
                params.insert(name, url);
            }
        }
    }
}

impl LossArgs {
    pub(crate) fn params(&self) -> Params {
        let kinds = (!self.allow_loss.is_empty()).then(|| self.allow_loss.join(","));
        kinds
            .into_iter()
            .map(|kinds| (Loss::SETTING.name(), kinds))
            .collect()
    }
}

impl SideSpec {
    fn read(flag: &str, name: &str, settings: &[String], shared: &SharedArgs) -> Result<Self> {
        let additions = parse_settings(flag, settings)?;
        let (format, params) = match name.parse::<Format>() {
            Ok(format) => (
                Some(format),
                additions.over(&shared.loss.params().over(&shared.registry_params())),
            ),
            // A bare word that names no file is more likely a misspelled format than a missing
            // file.
            Err(error) if !Path::new(name).exists() && !name.contains(['.', '/', '\\']) => {
                return Err(error.context(format!("{flag} takes a format or a settings file")));
            }
            Err(_) => (None, shared.load(name.as_ref(), &additions)?),
        };
        if format.is_none() {
            warn_of_default_converters(name, &params);
        }
        Ok(Self {
            format,
            params,
            is_dry_run: false,
        })
    }

    /// The settings of a side that stands alone: a format's name is for keys and values alike.
    pub(crate) fn params(&self) -> Params {
        self.completed(
            &self
                .format
                .map(|format| format.params(Side::Key))
                .unwrap_or_default(),
        )
    }

    /// The settings of a side that stands alone: a format's name is for values, and the rest are bytes.
    pub(crate) fn params_for_values(&self) -> Params {
        self.completed(
            &Format::Bytes
                .params(Side::Key)
                .with(HEADER_CONVERTER, Format::Bytes.class()),
        )
    }

    /// The settings of a side that faces another.
    ///
    /// With a format's name, keys and headers pass through as bytes. Where the other side decodes
    /// them, they pass through by the same converter if that needs no schema, and otherwise keys
    /// take the format and headers Connect's default.
    pub(crate) fn params_paired_with(&self, other: &Self, plugins: &Plugins) -> Params {
        let Some(format) = self.format else {
            return self.completed(&Params::new());
        };
        let mut defaults = match (
            other.names("key.converter"),
            other.params.get("key.converter"),
        ) {
            (false, _) => Format::Bytes.params(Side::Key),
            (true, Some(class)) if is_primitive(class, plugins) => {
                other.settings_of("key.converter")
            }
            (true, _) => format.params(Side::Key),
        };
        if other.names(HEADER_CONVERTER) {
            defaults = defaults.over(&other.settings_of(HEADER_CONVERTER));
        } else if !self.has_transforms() && !other.has_transforms() {
            // Only without transforms, since one may read or write headers.
            defaults.insert(HEADER_CONVERTER, Format::Bytes.class());
        }
        if self.passes_keys_to(other) && self.has_other_registry_than(other, plugins) {
            defaults.insert(REFUSE_KEY_IDS, "true");
        }
        self.completed(&defaults)
    }

    /// Whether nobody has chosen a converter for the keys, which then pass as bytes.
    pub(crate) fn passes_keys_to(&self, other: &Self) -> bool {
        !self.names("key.converter") && !other.names("key.converter")
    }

    /// Whether the values of both sides have a registry, and not the same. Credentials count, since
    /// one host may serve many registries.
    fn has_other_registry_than(&self, other: &Self, plugins: &Plugins) -> bool {
        let registry = |side: &Self| {
            let (_, mut own) = plugins.converter_params(Side::Value, &side.params()).ok()?;
            let url = own.get(REGISTRY_URL)?.trim().trim_end_matches('/');
            // One folder has many spellings.
            let place = registry_folder(url).ok_or_else(|| url.to_owned());
            own.retain(|name| name.contains(".auth.") || name.starts_with("context."));
            Some((place, own))
        };
        matches!([self, other].map(registry), [Some(one), Some(other)] if one != other)
    }

    fn completed(&self, defaults: &Params) -> Params {
        let value = self
            .format
            .map(|format| format.params(Side::Value))
            .unwrap_or_default();
        let mut params = match self.format {
            Some(_) => over_defaults(&self.params, &value.over(defaults)),
            None => self.params.clone(),
        };
        let plugins = crate::catalog::plugins();
        if self.format.is_some()
            && plugins
                .format(Side::Key, &params)
                .is_some_and(Format::needs_registry)
        {
            params = with_keys_in_registry_of_values(&params);
        }
        if self.is_dry_run {
            for side in SIDES {
                if has_registry(side, &params, &plugins) {
                    params.insert(format!("{side}.converter.dry.run"), "true");
                }
            }
        }
        params
    }

    /// Whether this side has chosen the converter. A settings file has, if only by Java's default.
    pub(crate) fn names(&self, converter: &str) -> bool {
        self.format.is_none() || self.params.get(converter).is_some()
    }

    pub(crate) fn has_transforms(&self) -> bool {
        has_transforms(&self.params)
    }

    fn settings_of(&self, converter: &str) -> Params {
        let mut own = self.params.clone();
        own.retain(|name| is_setting_of(converter, name));
        own
    }
}

pub(crate) fn has_transforms(params: &Params) -> bool {
    let list = params.get("transforms");
    list.is_some_and(|list| !list.trim().is_empty())
}

/// Whether a side's converter keeps its schemas in a registry of any kind.
pub(crate) fn has_registry(side: Side, params: &Params, plugins: &Plugins) -> bool {
    let format = plugins.format(side, params);
    format.is_some_and(Format::needs_registry) || plugins.vendor(side, params).is_some()
}

/// Gives the keys the registry that is set under `value.converter.`, unless they have their own. A
/// format's name stands for one registry.
pub(crate) fn with_keys_in_registry_of_values(params: &Params) -> Params {
    if params
        .get(&format!("key.converter.{REGISTRY_URL}"))
        .is_some()
    {
        return params.clone();
    }
    let of_values = params.under("value.converter.");
    let shared = of_values
        .iter()
        .filter(|(name, _)| connection_settings().any(|it| it.matches(name)));
    params.over(
        &shared
            .map(|(name, value)| (format!("key.converter.{name}"), value))
            .collect(),
    )
}

/// A converter that the user names takes none of the settings of the one that it replaces.
fn over_defaults(given: &Params, defaults: &Params) -> Params {
    let mut defaults = defaults.clone();
    for converter in CONVERTERS {
        if given.get(converter).is_some() {
            defaults.retain(|name| !is_setting_of(converter, name));
        }
    }
    given.over(&defaults)
}

fn is_setting_of(converter: &str, name: &str) -> bool {
    name.strip_prefix(converter)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Strings, bytes and numbers, which come out of a round trip as they went in.
fn is_primitive(class: &str, plugins: &Plugins) -> bool {
    let packages = [
        "org.apache.kafka.connect.storage.",
        "org.apache.kafka.connect.converters.",
    ];
    let plugin = plugins.find(kconv::Role::Converter, class.trim());
    plugin.is_ok_and(|plugin| {
        packages
            .iter()
            .any(|package| plugin.class().starts_with(package))
    })
}

/// How to reach the registry of one side, or else that of the other, or else the default folder.
pub(crate) fn registry_client(side: Side, params: &Params) -> Result<Params> {
    let named = named_registry_client(side, params)?;
    Ok(named.unwrap_or_else(|| Params::new().with(REGISTRY_URL, DEFAULT_REGISTRY)))
}

/// The folder of a `file:` URL, with its links followed if it exists.
pub(crate) fn registry_folder(url: &str) -> Option<PathBuf> {
    let path = url.trim().strip_prefix("file:")?;
    let path = std::path::absolute(path.strip_prefix("//").unwrap_or(path)).ok()?;
    Some(path.canonicalize().unwrap_or(path))
}

/// How to reach the registry of one side, or else that of the other.
pub(crate) fn named_registry_client(side: Side, params: &Params) -> Result<Option<Params>> {
    let client_of = |side| {
        // Whatever the side's converter is, the three that have a registry find it alike.
        let as_avro = Format::Avro.params(side).over(params);
        let (_, mut own) = Plugins::new().converter_params(side, &as_avro)?;
        own.retain(|name| connection_settings().any(|setting| setting.matches(name)));
        Ok::<_, Error>(own)
    };
    for side in [side, Side::Value, Side::Key] {
        let client = client_of(side)?;
        if client
            .get(REGISTRY_URL)
            .is_some_and(|url| !url.trim().is_empty())
        {
            return Ok(Some(client));
        }
    }
    Ok(None)
}

/// Parses `NAME=VALUE` arguments. A bad one is not shown, since it may be a secret.
pub(crate) fn parse_settings(flag: &str, settings: &[String]) -> Result<Params> {
    let pair = |(index, setting): (usize, &String)| match setting.split_once('=') {
        Some((name, value)) => Ok((name.trim().to_owned(), value.to_owned())),
        None => Err(
            Error::config(format!("setting {} of {flag}-set has no `=`", index + 1))
                .with_help(format!("write {flag}-set NAME=VALUE")),
        ),
    };
    settings.iter().enumerate().map(pair).collect()
}

fn warn_of_default_converters(file: &str, params: &Params) {
    for side in SIDES
        .into_iter()
        .filter(|side| params.get(&format!("{side}.converter")).is_none())
    {
        tracing::warn!(
            "{} sets no `{side}.converter`, so it is JsonConverter; --worker FILE adds a worker's settings",
            Quoted(file)
        );
    }
}

impl SharedArgs {
    pub(crate) fn names_registry(&self) -> bool {
        self.registry.is_some()
    }

    /// `--registry` and `--worker`, as they were given.
    #[cfg(feature = "kafka")]
    pub(crate) fn given(&self) -> (Option<&str>, Option<&Path>) {
        (self.registry.as_deref(), self.worker.as_deref())
    }
}
