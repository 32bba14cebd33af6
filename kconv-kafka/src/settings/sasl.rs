//! The SASL mechanisms, and the Java classes that choose among them.

use kconv::registry::internal::Jaas;
use kconv::{Error, Params, Result, Setting, Settings};

use super::translate::{set, warn};
use crate::config::ClientConfig;
use crate::login::Login;
use crate::login::kerberos::Keytab;
use crate::login::msk::MskIam;
use crate::login::oauth::OAuth;

pub(super) const MSK_IAM: &str = "AWS_MSK_IAM";
pub(super) const MSK_HANDLER: &str = "IAMOAuthBearerLoginCallbackHandler";
pub(super) const KERBEROS: &str = "GSSAPI";
pub(super) const KERBEROS_MODULE: &str = "Krb5LoginModule";
const OAUTH: &str = "OAUTHBEARER";
/// Each mechanism that this build lacks, and the cargo feature that adds it.
const NOT_BUILT: &[(&str, &str)] = match cfg!(feature = "kerberos") {
    true => &[],
    false => &[(KERBEROS, "kerberos")],
};

const MECHANISM: Setting = Setting::choice(
    "sasl.mechanism",
    &[
        "PLAIN",
        "SCRAM-SHA-256",
        "SCRAM-SHA-512",
        OAUTH,
        MSK_IAM,
        KERBEROS,
    ],
    "How a client logs in.",
)
.also_named(&["sasl.mechanisms"]);
const SERVICE_NAME: Setting = Setting::text(
    "sasl.kerberos.service.name",
    "The first part of the brokers' principals.",
);

const LOGIN_HANDLER: &str = "sasl.login.callback.handler.class";
/// Each setting that names a class, and the ends of the classes whose work is done here.
const CLASSES: [(&str, &[&str]); 3] = [
    (
        LOGIN_HANDLER,
        &[
            "common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
            "common.security.oauthbearer.secured.OAuthBearerLoginCallbackHandler",
            ".JaasClientOauthLoginCallbackHandler",
            MSK_HANDLER,
        ],
    ),
    (
        "sasl.client.callback.handler.class",
        &[
            ".IAMClientCallbackHandler",
            MSK_HANDLER,
            ".OAuthBearerSaslClientCallbackHandler",
        ],
    ),
    ("sasl.login.class", &[]),
];

pub(super) fn translate(params: &Params, config: &mut ClientConfig) -> Result<()> {
    let settings = Settings::read_among_others(params, &[MECHANISM, SERVICE_NAME]);
    let ((settings, jaas), ()) = Error::both(
        Error::both(settings, Jaas::read(params)),
        check_classes(params),
    )?;
    let mechanism = mechanism(&settings, &jaas, NOT_BUILT)?;
    config.set(
        MECHANISM.name(),
        if mechanism == MSK_IAM {
            OAUTH
        } else {
            mechanism
        },
    );
    let has_msk_handler = (params.get(LOGIN_HANDLER)).is_some_and(|it| it.contains(MSK_HANDLER));
    config.login = match mechanism {
        KERBEROS => return kerberos(&settings, &jaas, config),
        OAUTH if !has_msk_handler => Some(Login::shared(params, OAuth::new(params, &jaas)?)?),
        OAUTH | MSK_IAM => Some(Login::shared(params, MskIam::new(params, &jaas)?)?),
        _ => return password(params, &jaas, config),
    };
    Ok(())
}

fn check_classes(params: &Params) -> Result<()> {
    Error::all(CLASSES.iter().filter_map(|(name, known)| {
        let class = params.get(name).map(str::trim).filter(|it| !it.is_empty())?;
        let error = params.invalid(name, "Java's classes cannot be loaded").with_help(
            "the OAuth handlers of Kafka, Strimzi and MSK are built in; otherwise put the credentials into `sasl.jaas.config`",
        );
        (!known.iter().any(|end| class.ends_with(end))).then_some(error)
    }))
}

/// The mechanism, which the login module must be for.
fn mechanism(settings: &Settings, jaas: &Jaas, not_built: &[(&str, &str)]) -> Result<&'static str> {
    let is_kerberos = jaas.module() == Some(KERBEROS_MODULE) || settings.is_set(&SERVICE_NAME);
    let mechanism = match settings.choice(&MECHANISM) {
        // It is Java's default, so its users leave it out.
        "" if is_kerberos => KERBEROS,
        "" => return Err(settings.invalid(&MECHANISM, "it must be set for SASL")),
        chosen => chosen,
    };
    if let Some((_, feature)) = not_built.iter().find(|(name, _)| *name == mechanism) {
        let error = settings.invalid(&MECHANISM, format!("this build has no {mechanism}"));
        return Err(error.with_help(format!("build it with the cargo feature `{feature}`")));
    }
    let modules: &[&str] = match mechanism {
        KERBEROS => &[KERBEROS_MODULE],
        MSK_IAM => &["IAMLoginModule"],
        OAUTH => &["OAuthBearerLoginModule"],
        _ => &["PlainLoginModule", "ScramLoginModule"],
    };
    if jaas.module().is_some_and(|it| !modules.contains(&it)) {
        let modules = modules.join(" or ");
        return Err(jaas.invalid(format!(
            "for {mechanism} the login module must be {modules}"
        )));
    }
    Ok(mechanism)
}

fn password(params: &Params, jaas: &Jaas, config: &mut ClientConfig) -> Result<()> {
    if jaas.option("tokenauth") == Some("true") {
        return Err(jaas.invalid("delegation tokens are not implemented"));
    }
    for (option, native) in [("username", "sasl.username"), ("password", "sasl.password")] {
        let value = (params.get(native).map(str::trim)).or(jaas.options().get(option));
        let value = value.ok_or_else(|| {
            let help = "write it as org.apache.kafka.common.security.plain.PlainLoginModule \
                        required username=\"NAME\" password=\"SECRET\";";
            (jaas.invalid(format!("SASL needs a `{option}`"))).with_help(help)
        })?;
        set(config, native, value, params, Jaas::SETTING.name())?;
    }
    Ok(())
}

fn kerberos(settings: &Settings, jaas: &Jaas, config: &mut ClientConfig) -> Result<()> {
    const KINIT: &str = "sasl.kerberos.kinit.cmd";
    let params = settings.params();
    if params.get(KINIT).is_some() {
        warn(
            params,
            KINIT,
            "it has no effect: the `kinit` on the PATH is run",
        );
    }
    // With 0, librdkafka runs no command.
    config.set("sasl.kerberos.min.time.before.relogin", "0");
    if let Some(service) = settings.get(&SERVICE_NAME).or(jaas.option("serviceName")) {
        set(
            config,
            SERVICE_NAME.name(),
            service,
            params,
            SERVICE_NAME.name(),
        )?;
    }
    let login = Keytab::new(params, jaas)?.map(|keytab| Login::shared(params, keytab));
    config.login = login.transpose()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_without_kerberos_names_the_feature() -> Result<()> {
        for (name, value) in [
            ("sasl.mechanism", "gssapi"),
            ("sasl.kerberos.service.name", "kafka"),
            ("sasl.jaas.config", "a.Krb5LoginModule required;"),
        ] {
            let params = Params::new().with(name, value);
            let settings = Settings::read_among_others(&params, &[MECHANISM, SERVICE_NAME])?;
            let chosen = mechanism(&settings, &Jaas::read(&params)?, &[(KERBEROS, "kerberos")]);
            let error = chosen.err().map(|it| it.to_string()).unwrap_or_default();
            assert!(error.contains("feature `kerberos`"), "{name}: {error}");
        }
        let params = Params::new().with("sasl.mechanism", KERBEROS);
        let translated = translate(&params, &mut ClientConfig::default());
        assert_eq!(translated.is_ok(), cfg!(feature = "kerberos"));
        Ok(())
    }
}
