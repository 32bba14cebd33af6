//! TLS for `https` listeners, from Java's `ssl.*` settings.

use std::sync::Arc;

use kconv::tls::{Stores, crypto_provider};
use kconv::{Error, Result, Setting, Settings};
use rustls::server::WebPkiClientVerifier;
use rustls::version::{TLS12, TLS13};
use rustls::{RootCertStore, ServerConfig};

const CLIENT_AUTH: Setting = Setting::choice(
    "ssl.client.auth",
    &["none", "requested", "required"],
    "Whether clients must show a certificate that the trust store vouches for.",
)
.with_default("none");
const PROTOCOLS: Setting = Setting::list("ssl.enabled.protocols", "The versions of TLS to speak.")
    .with_default("TLSv1.2,TLSv1.3");

pub(super) struct Tls {
    pub(super) config: Arc<ServerConfig>,
    /// Without that, TLS keeps nobody out.
    pub(super) requires_certificate: bool,
}

/// `family` is the prefix of the listener's own settings.
pub(super) fn config(worker: &Settings, family: &Setting) -> Result<Tls> {
    let own = worker.params().under(family.name().trim_end_matches('*'));
    // As in Java, one setting under the prefix hides all that have none.
    let params = if own.is_empty() {
        worker.params()
    } else {
        &own
    };
    let settings = Settings::read_among_others(params, &[CLIENT_AUTH, PROTOCOLS])?;
    let Stores {
        trusted, identity, ..
    } = Stores::read(params)?;
    let Some((key, chain)) = identity else {
        return Err(own.invalid("ssl.keystore.location", "an https listener needs a key"));
    };

    let provider = Arc::new(crypto_provider());
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted);
    let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider));
    let verifier = match settings.choice(&CLIENT_AUTH) {
        "required" => clients.build(),
        "requested" => clients.allow_unauthenticated().build(),
        _ => Ok(WebPkiClientVerifier::no_client_auth()),
    };
    let verifier =
        verifier.map_err(|_| settings.invalid(&CLIENT_AUTH, "it needs a trust store"))?;

    let enabled = settings.list(&PROTOCOLS);
    let versions = [("TLSv1.2", &TLS12), ("TLSv1.3", &TLS13)].into_iter();
    let versions: Vec<_> = versions
        .filter_map(|(name, version)| enabled.contains(&name).then_some(version))
        .collect();
    let requires_certificate = verifier.client_auth_mandatory();
    let config = ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&versions)
        .map_err(|_| settings.invalid(&PROTOCOLS, "expected `TLSv1.2`, `TLSv1.3` or both"))?
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, key);
    let config = config.map_err(|error| Error::config(format!("cannot use the key: {error}")))?;
    Ok(Tls {
        config: Arc::new(config),
        requires_certificate,
    })
}
