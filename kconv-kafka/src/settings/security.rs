//! TLS and SASL, from Java's settings or librdkafka's.

use kconv::tls::Stores;
use kconv::{Error, Params, Result, Setting, Settings};

use super::sasl;
use super::translate::{set, warn};
use crate::config::ClientConfig;

const PROTOCOL: Setting = Setting::choice(
    "security.protocol",
    &["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
    "How brokers are spoken to.",
)
.with_default("PLAINTEXT");
const HOST_CHECK: &str = "ssl.endpoint.identification.algorithm";

/// librdkafka's own, less those that load code.
const NATIVE_TLS: &[&str] = &[
    "enable.ssl.certificate.verification",
    "ssl.ca.location",
    "ssl.ca.pem",
    "ssl.certificate.location",
    "ssl.certificate.pem",
    "ssl.crl.location",
    "ssl.curves.list",
    "ssl.key.location",
    "ssl.key.password",
    "ssl.key.pem",
    "ssl.sigalgs.list",
];

/// Whether a setting is about TLS or SASL, and so may hold a credential.
pub fn is_about_security(name: &str) -> bool {
    ["security.", "ssl.", "sasl.", "enable.ssl."]
        .iter()
        .any(|start| name.starts_with(start))
}

/// As in Java, the settings of a layer that the protocol lacks are not looked at.
pub(super) fn translate(params: &Params, config: &mut ClientConfig) -> Result<()> {
    let protocol = Settings::read_among_others(params, &[PROTOCOL])?.choice(&PROTOCOL);
    config.set(PROTOCOL.name(), protocol);
    let tls = if protocol.ends_with("SSL") {
        tls(params, config)
    } else {
        Ok(())
    };
    let sasl = if protocol.starts_with("SASL") {
        sasl::translate(params, config)
    } else {
        Ok(())
    };
    Error::all([tls, sasl].into_iter().filter_map(Result::err))
}

fn tls(params: &Params, config: &mut ClientConfig) -> Result<()> {
    let stores = Stores::read(params)?;
    // librdkafka reads none of Java's stores, so it is given their contents as PEM.
    if let Some(certificates) = stores.trusted_pem() {
        config.set("ssl.ca.pem", certificates);
    }
    if let Some((key, chain)) = stores.identity_pem() {
        config
            .set("ssl.key.pem", key)
            .set("ssl.certificate.pem", chain);
    }
    let is_store = |name| Stores::SETTINGS.iter().any(|setting| setting.matches(name));
    for (name, value) in params.iter().map(|(name, value)| (name, value.trim())) {
        match name {
            // In Java an empty value turns the check of the host's name off.
            HOST_CHECK => set(
                config,
                name,
                if value.is_empty() { "none" } else { value },
                params,
                name,
            )?,
            _ if value.is_empty() => {}
            _ if NATIVE_TLS.contains(&name) => set(config, name, value, params, name)?,
            _ if name.starts_with("ssl.") && !is_store(name) => {
                warn(params, name, "it has no effect: OpenSSL's defaults apply");
            }
            _ => {}
        }
    }
    // An OpenSSL that is built in does not know where the system keeps its certificates.
    if cfg!(unix)
        && config
            .get("ssl.ca.pem")
            .or(config.get("ssl.ca.location"))
            .is_none()
    {
        config.set("ssl.ca.location", "probe");
    }
    Ok(())
}
