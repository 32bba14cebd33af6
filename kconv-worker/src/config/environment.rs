//! A worker's settings from environment variables, as Confluent's and Debezium's images take them.

use kconv::text::Quoted;
use kconv::{Error, Format, Params, Result};

use super::settings::BOOTSTRAP_SERVERS;

const PREFIX: &str = "CONNECT_";

/// The variables of Debezium's image, each with its setting. Of two for one setting, the later wins.
const DEBEZIUM_NAMES: &[(&str, &str)] = &[
    ("BOOTSTRAP_SERVERS", "bootstrap.servers"),
    ("GROUP_ID", "group.id"),
    (DEBEZIUM_MARK, "config.storage.topic"),
    ("OFFSET_STORAGE_TOPIC", "offset.storage.topic"),
    ("STATUS_STORAGE_TOPIC", "status.storage.topic"),
    ("KEY_CONVERTER", "key.converter"),
    ("VALUE_CONVERTER", "value.converter"),
    ("OFFSET_FLUSH_INTERVAL_MS", "offset.flush.interval.ms"),
    ("OFFSET_FLUSH_TIMEOUT_MS", "offset.flush.timeout.ms"),
    ("SHUTDOWN_TIMEOUT", "task.shutdown.graceful.timeout.ms"),
    ("REST_HOST_NAME", "rest.host.name"),
    ("REST_PORT", "rest.port"),
    ("HOST_NAME", "rest.advertised.host.name"),
    ("ADVERTISED_HOST_NAME", "rest.advertised.host.name"),
    ("ADVERTISED_PORT", "rest.advertised.port"),
];
/// Debezium's image does not start without it, so it tells which image an environment is for.
const DEBEZIUM_MARK: &str = "CONFIG_STORAGE_TOPIC";

/// That image lets these defaults win even over a `CONNECT_` variable.
const OVERRIDING_DEFAULTS: [(&str, &str); 3] = [
    ("group.id", "1"),
    ("key.converter", Format::Json.class()),
    ("value.converter", Format::Json.class()),
];
const OTHER_DEFAULTS: [(&str, &str); 5] = [
    ("status.storage.topic", "connect-status"),
    ("task.shutdown.graceful.timeout.ms", "10000"),
    // The image has 1. The broker's default is that too where there is only one broker.
    ("config.storage.replication.factor", "-1"),
    ("offset.storage.replication.factor", "-1"),
    ("status.storage.replication.factor", "-1"),
];

/// The settings that this process's environment has for a worker, if any.
///
/// # Errors
///
/// A configuration error for a variable that cannot be read.
pub fn environment_settings() -> Result<Params> {
    let mut variables = Vec::from_iter(std::env::vars_os());
    // The order decides which problem is reported first, and must not be chance.
    variables.sort();
    let mut given = Params::new();
    for (name, value) in &variables {
        let Some(name) = name.to_str().filter(|name| is_known(name)) else {
            continue;
        };
        let not_text = || given.invalid(name, "it is not UTF-8 text");
        let line = as_property(name, value.to_str().ok_or_else(not_text)?);
        given.extend(Params::parse(&line, name)?.iter());
    }
    settings_of(&given)
}

/// [`environment_settings`], for a worker that has no file.
///
/// # Errors
///
/// Also if it names no brokers.
pub fn required_environment_settings() -> Result<Params> {
    with_brokers(
        environment_settings()?,
        "no worker's file is given, and the environment",
    )
}

/// Variables are a whole worker's settings, where a file may hold only converters.
pub(super) fn with_brokers(settings: Params, source: &str) -> Result<Params> {
    match settings.get(BOOTSTRAP_SERVERS.name()) {
        Some(_) => Ok(settings),
        None => Err(Error::config(format!("{source} names no brokers"))
            .with_help("set `CONNECT_BOOTSTRAP_SERVERS` or `BOOTSTRAP_SERVERS`")),
    }
}

/// Whether a variable has a name that one of the images reads.
pub(super) fn is_known(name: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-.".contains(it);
    let is_connects = name.starts_with(PREFIX) && name.chars().all(is_plain);
    is_connects || DEBEZIUM_NAMES.iter().any(|(own, _)| *own == name)
}

/// The line of a `.properties` file that the images write for a variable. They escape nothing, so a
/// backslash means what it means there. A bare line break, which they cannot take, is kept.
pub(super) fn as_property(name: &str, value: &str) -> String {
    let mut line = format!("{name}=");
    let mut parts = value.lines().peekable();
    while let Some(part) = parts.next() {
        line.push_str(part);
        let backslashes = part.len() - part.trim_end_matches('\\').len();
        line.push_str(match (backslashes % 2 == 1, parts.peek()) {
            (true, Some(_)) => "\n",
            // It must not join the next variable's line to this one.
            (true, None) => "\\",
            (false, Some(_)) => "\\n",
            (false, None) => "",
        });
    }
    line
}

/// The settings that some variables stand for. Errors about them name the variables.
pub(super) fn settings_of(variables: &Params) -> Result<Params> {
    let usable = variables
        .iter()
        .filter(|(name, value)| !is_foreign(name, value));
    let connects = usable
        .clone()
        .filter_map(|(name, value)| Some((name, setting_name(name.strip_prefix(PREFIX)?), value)));
    let debeziums = DEBEZIUM_NAMES.iter().filter_map(|(name, setting)| {
        let (_, value) = usable
            .clone()
            .find(|it| it.0 == *name && !it.1.is_empty())?;
        Some((*name, (*setting).to_owned(), value))
    });
    let connects = translated(variables, connects);
    let debeziums = translated(variables, debeziums);
    if variables.get(DEBEZIUM_MARK).is_none_or(str::is_empty) {
        return Ok(connects.over(&debeziums));
    }
    check_overridden(&connects, &debeziums)?;
    let defaults = OVERRIDING_DEFAULTS.into_iter().chain(OTHER_DEFAULTS);
    Ok(debeziums.over(&connects.over(&defaults.collect())))
}

/// `settings` has each variable's name, its setting's name and its value.
fn translated<'a>(
    variables: &Params,
    settings: impl Iterator<Item = (&'a str, String, &'a str)>,
) -> Params {
    let mut params = variables.clone();
    for (variable, name, value) in settings {
        params.insert_for(variable, name, value);
    }
    // Variables have capitals, and settings have none.
    params.retain(|name| variables.get(name).is_none());
    params
}

/// Confluent's rule: `_` is a dot, `__` an underscore and `___` a dash.
fn setting_name(variable: &str) -> String {
    let with_dashes = variable.to_ascii_lowercase().replace("___", "-");
    let parts = with_dashes.split("__").map(|part| part.replace('_', "."));
    parts.collect::<Vec<_>>().join("_")
}

/// Whether a variable is for Java's logger, or one that Kubernetes sets for a service. One named
/// `connect-rest` gives every pod `CONNECT_REST_PORT=tcp://10.0.0.1:8083`.
fn is_foreign(name: &str, value: &str) -> bool {
    let is_address = ["tcp://", "udp://", "sctp://"]
        .iter()
        .any(|it| value.starts_with(it));
    let mut after_ports = name.split("_PORT_").skip(1);
    name.starts_with("CONNECT_LOG4J")
        || name.ends_with("_PORT") && is_address
        || name.ends_with("_SERVICE_HOST")
        || name.contains("_SERVICE_PORT")
        || after_ports.any(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
}

/// Where Java's workers have ignored what the user wrote, either choice could change the topics'
/// format or split the group, so the user must make it.
fn check_overridden(connects: &Params, debeziums: &Params) -> Result<()> {
    let problems = OVERRIDING_DEFAULTS
        .into_iter()
        .filter_map(|(name, default)| {
            let is_ignored = debeziums.get(name).is_none() && connects.get(name)?.trim() != default;
            let problem = format!("Debezium's image ignores it, and uses {}", Quoted(default));
            let variable = name.to_ascii_uppercase().replace('.', "_");
            let help = format!("with `{DEBEZIUM_MARK}`, set `{variable}` to the one that you mean");
            is_ignored.then(|| connects.invalid(name, problem).with_help(help))
        });
    Error::all(problems)
}
