//! What the logins of a connector that came over REST may use, and where they may go.
//!
//! A connector may have Kafka clients under any prefix, and lays their settings over each other in
//! its own way. So each setting is judged by the end of its name, and against every broker that the
//! connector names.

use kconv::{Error, Params, Providers, Result, Setting};
use kconv_connector::AwsUse;
use kconv_kafka::settings::{Client, LoginUse, login_uses};

use super::access::Access;
use super::settings::{ALLOWED_BROKERS, ALLOWED_ISSUERS};
use super::{WorkerConfig, aws_access};

const REGISTRY_URL: &str = "schema.registry.url";
const REGISTRY_ISSUER: &str = "bearer.auth.issuer.endpoint.url";
const REGISTRY_PROXY: &str = "proxy.host";

struct Guard<'a> {
    worker: &'a WorkerConfig,
    access: &'a Access,
    /// Those of the connector's settings that are judged here, expanded.
    params: Params,
}

pub(super) fn check(
    given: &Params,
    providers: &Providers,
    access: &Access,
    worker: &WorkerConfig,
) -> Result<()> {
    if matches!(access, Access::Anywhere) {
        return Ok(());
    }
    let mut params = given.clone();
    params.retain(|name| {
        let ends = [REGISTRY_URL, REGISTRY_ISSUER, REGISTRY_PROXY];
        name.contains("sasl.") || names_brokers(name) || ends.iter().any(|it| name.ends_with(it))
    });
    let guard = Guard {
        worker,
        access,
        params: providers.expand(&params, &[Setting::text("*", "")])?,
    };
    let own = guard.params.iter().map(|(name, value)| {
        let checked = (login_uses(name, value).iter())
            .try_for_each(|it| guard.check_use(it))
            .and_then(|()| guard.check_registry_detour(name, value.trim()));
        checked.map_err(|error| guard.params.invalid(name, error.message()))
    });
    let inherited = Client::ALL.map(|client| guard.check_inherited_login(client));
    Error::all(own.chain(inherited).filter_map(Result::err))
}

impl Guard<'_> {
    fn check_use(&self, used: &LoginUse) -> Result<()> {
        let is_workers = || {
            let mut settings = self.worker.params().iter();
            settings.any(|(name, value)| login_uses(name, value).contains(used))
        };
        match used {
            LoginUse::TokenUrl(url) => match Access::path_of_url(url) {
                Some(path) => self.access.check_regular_file(path.as_ref()),
                None if is_workers() => Ok(()),
                None => self.check_issuer(url),
            },
            LoginUse::File(path) => self.access.check_regular_file(path.as_ref()),
            LoginUse::AwsRole(arn) => aws_access::check_use(AwsUse::Role(arn), self.worker),
            LoginUse::ProcessIdentity => match self.other_brokers(&self.params) {
                Some(name) => Err(refusal(format!(
                    "log in with the worker's AWS or Kerberos identity only if the brokers in \
                     `{name}` are the worker's, or in its `{}`",
                    ALLOWED_BROKERS.name()
                ))),
                None => Ok(()),
            },
            // The process has one ticket cache, so another's tickets would replace the worker's.
            LoginUse::Keytab(_) | LoginUse::Principal(_) if is_workers() => Ok(()),
            LoginUse::Keytab(_) | LoginUse::Principal(_) => {
                Err(refusal("name only the worker's own keytab and principal"))
            }
            _ => Err(refusal("not choose an AWS profile")),
        }
    }

    fn check_issuer(&self, url: &str) -> Result<()> {
        match self.worker.settings.list(&ALLOWED_ISSUERS).contains(&url) {
            true => Ok(()),
            false => Err(refusal(format!(
                "ask for tokens only where the worker's `{}` allows",
                ALLOWED_ISSUERS.name()
            ))),
        }
    }

    /// A converter that names no registry has the credentials of the worker's, and its issuer or
    /// its proxy would be sent them.
    fn check_registry_detour(&self, name: &str, value: &str) -> Result<()> {
        let prefix = (name.strip_suffix(REGISTRY_ISSUER)).or(name.strip_suffix(REGISTRY_PROXY));
        let Some(prefix) = prefix.map(|it| it.strip_suffix("schema.registry.").unwrap_or(it))
        else {
            return Ok(());
        };
        let has_registry = |prefix: &str| {
            let url = self.params.get(&format!("{prefix}{REGISTRY_URL}"));
            url.is_some_and(|url| !url.trim().is_empty())
        };
        let worker_has_credentials = self.worker.params().iter().any(|(name, value)| {
            let name = name.strip_prefix("schema.registry.").unwrap_or(name);
            ["basic.auth.", "bearer.auth."]
                .iter()
                .any(|it| name.starts_with(it))
                || name == "url" && value.contains('@')
        });
        if !worker_has_credentials || value.is_empty() || has_registry("") || has_registry(prefix) {
            return Ok(());
        }
        match name.ends_with(REGISTRY_ISSUER) {
            true => self.check_issuer(value),
            false => Err(refusal("name a proxy only for a registry of its own")),
        }
    }

    /// The worker's `producer.sasl.*` and so on lie under a connector's overrides, whatever brokers
    /// those name.
    fn check_inherited_login(&self, client: Client) -> Result<()> {
        let overrides = self.params.under(&format!("{}.override.", client.name()));
        let workers = self.worker.params().under(&format!("{}.", client.name()));
        let inherited = workers.iter().find(|(name, value)| {
            let is_harmless =
                name.starts_with("sasl.mechanism") && login_uses(name, value).is_empty();
            name.starts_with("sasl.") && !is_harmless && overrides.get(name).is_none()
        });
        let Some((brokers, (name, _))) = self.other_brokers(&overrides).zip(inherited) else {
            return Ok(());
        };
        let problem = refusal(format!(
            "take the worker's `{}` only to the worker's brokers, or those in its `{}`",
            workers.full_name(name),
            ALLOWED_BROKERS.name()
        ));
        let help = format!("set `{}` too", overrides.full_name(name));
        Err(overrides
            .invalid(brokers, problem.message())
            .with_help(help))
    }

    /// The first setting that names a broker which the worker neither uses nor allows.
    fn other_brokers<'a>(&self, params: &'a Params) -> Option<&'a str> {
        let mut allowed = self.worker.settings.list(&ALLOWED_BROKERS);
        allowed.extend(brokers_in(self.worker.params()).map(|(_, broker)| broker));
        let other = brokers_in(params).find(|(_, broker)| !allowed.contains(broker));
        other.map(|(name, _)| name)
    }
}

fn refusal(rule: impl std::fmt::Display) -> Error {
    Error::config(format!("a connector that came over REST may {rule}"))
}

fn names_brokers(name: &str) -> bool {
    name.ends_with("bootstrap.servers") || name.ends_with("metadata.broker.list")
}

/// Each broker, after the setting that names it.
fn brokers_in(params: &Params) -> impl Iterator<Item = (&str, &str)> {
    let lists = params.iter().filter(|(name, _)| names_brokers(name));
    lists.flat_map(|(name, list)| {
        let brokers = list.split([',', ' ']).map(str::trim);
        brokers
            .filter(|it| !it.is_empty())
            .map(move |it| (name, it))
    })
}
