//! Opens the TLS trust store and key store that Kafka's `ssl.*` settings name.
//!
//! A store is a PEM, PKCS#12 or JKS file, or PEM text in the setting itself.
//! [`Stores`] gives what it holds as the types of `rustls-pki-types` 1, or as
//! PEM text for libraries that are built on OpenSSL. JKS, PKCS#12 and encrypted
//! keys need the default feature `keystores`.
//!
//! ```
//! use converter_core::Params;
//! use converter_tls::Stores;
//!
//! let unset = Stores::read(&Params::new())?;
//! assert!(unset.trusted.is_empty() && unset.identity.is_none());
//!
//! let params = Params::new().with("ssl.truststore.location", "missing.jks");
//! let error = Stores::read(&params).unwrap_err();
//! assert!(error.to_string().contains("ssl.truststore.location"));
//! # Ok::<(), converter_core::Error>(())
//! ```

mod client;
#[cfg_attr(not(feature = "keystores"), path = "no_keystores.rs")]
mod keystores;
mod pem;

use converter_core::{Error, Params, Result, Setting, Settings};
use rustls::RootCertStore;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub use client::Checks;

/// Java's settings for the two stores, which a registry's client has under a longer name.
struct Names {
    trust_location: Setting,
    trust_password: Setting,
    trust_type: Setting,
    trust_certificates: Setting,
    key_location: Setting,
    key_store_password: Setting,
    key_type: Setting,
    key: Setting,
    key_chain: Setting,
    key_password: Setting,
}

const TYPES: &[&str] = &["JKS", "PKCS12", "PEM"];

macro_rules! names {
    ($prefix:literal) => {
        Names {
            trust_location: Setting::text(
                concat!($prefix, "truststore.location"),
                "A file of the certificates to trust, in place of the system's.",
            ),
            trust_password: Setting::text(
                concat!($prefix, "truststore.password"),
                "The trust store's password, which a JKS file does not need.",
            )
            .secret(),
            trust_type: Setting::choice(
                concat!($prefix, "truststore.type"),
                TYPES,
                "The trust store's format.",
            )
            .with_default("JKS"),
            trust_certificates: Setting::text(
                concat!($prefix, "truststore.certificates"),
                "The PEM text of the certificates to trust, in place of the system's.",
            ),
            key_location: Setting::text(
                concat!($prefix, "keystore.location"),
                "A file with our own key and certificates.",
            ),
            key_store_password: Setting::text(
                concat!($prefix, "keystore.password"),
                "The key store's password.",
            )
            .secret(),
            key_type: Setting::choice(
                concat!($prefix, "keystore.type"),
                TYPES,
                "The key store's format.",
            )
            .with_default("JKS"),
            key: Setting::text(
                concat!($prefix, "keystore.key"),
                "The PEM text of our own key.",
            )
            .secret(),
            key_chain: Setting::text(
                concat!($prefix, "keystore.certificate.chain"),
                "The PEM text of that key's certificate, and of those between it and the root.",
            ),
            key_password: Setting::text(
                concat!($prefix, "key.password"),
                "The password of the key itself; unset, the key store's.",
            )
            .secret(),
        }
    };
}

const KAFKA: Names = names!("ssl.");
const REGISTRY: Names = names!("schema.registry.ssl.");
const CA: Setting = Setting::text(
    "ssl.ca",
    "The PEM text of the certificates to trust, in place of the system's.",
);

type Certificates = Vec<CertificateDer<'static>>;

/// A key, and its certificate followed by the issuers'.
type Identity = (PrivateKeyDer<'static>, Certificates);

/// What a trust store and a key store hold, whether they are PEM, PKCS#12 or JKS.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stores {
    /// The certificates to trust. It is empty only if the settings name none.
    pub trusted: Certificates,
    /// Our own key, and its certificate followed by the issuers'. The two are known to match.
    pub identity: Option<Identity>,
}

impl Stores {
    /// Kafka's `ssl.truststore.*`, `ssl.keystore.*` and `ssl.key.password`.
    pub const SETTINGS: &[Setting] = &KAFKA.table();

    /// The same settings as a schema registry's client spells them, which is
    /// with `schema.registry.` in front, and `ssl.ca`.
    #[doc(hidden)]
    pub const REGISTRY_SETTINGS: &[Setting] = &{
        // `concat` is not `const`. `ssl.ca` fills the array, and keeps only the first place.
        let mut table = [CA; 11];
        table.split_at_mut(1).1.copy_from_slice(&REGISTRY.table());
        table
    };

    /// `ssl.ca`, among a registry client's settings.
    #[doc(hidden)]
    pub const REGISTRY_CA: Setting = CA;
    /// The setting for the PEM text of a registry client's key.
    #[doc(hidden)]
    pub const REGISTRY_KEY: Setting = REGISTRY.key;
    /// The setting for the PEM text of that key's certificates.
    #[doc(hidden)]
    pub const REGISTRY_CHAIN: Setting = REGISTRY.key_chain;

    /// Opens the stores that [`SETTINGS`](Self::SETTINGS) name, and ignores
    /// other settings.
    ///
    /// # Errors
    ///
    /// A configuration error names each setting whose store does not open,
    /// holds no certificate, or holds a key that is not its certificate's.
    pub fn read(params: &Params) -> Result<Self> {
        KAFKA.open(None, &Settings::read_among_others(params, Self::SETTINGS)?)
    }

    /// Opens the stores that [`REGISTRY_SETTINGS`](Self::REGISTRY_SETTINGS)
    /// name. It fails as [`read`](Self::read) does.
    #[doc(hidden)]
    pub fn read_for_registry(settings: &Settings) -> Result<Self> {
        REGISTRY.open(Some(&CA), settings)
    }

    /// The trusted certificates as PEM text, if there are any.
    pub fn trusted_pem(&self) -> Option<String> {
        (!self.trusted.is_empty()).then(|| certificates_to_pem(&self.trusted))
    }

    /// The key, not encrypted, and its certificates as PEM text.
    pub fn identity_pem(&self) -> Option<(String, String)> {
        let (key, chain) = self.identity.as_ref()?;
        let label = match key {
            PrivateKeyDer::Pkcs1(_) => "RSA PRIVATE KEY",
            PrivateKeyDer::Sec1(_) => "EC PRIVATE KEY",
            _ => "PRIVATE KEY",
        };
        Some((
            pem::write(label, key.secret_der()),
            certificates_to_pem(chain),
        ))
    }
}

impl Names {
    const fn table(&self) -> [Setting; 10] {
        [
            self.trust_location,
            self.trust_password,
            self.trust_type,
            self.trust_certificates,
            self.key_location,
            self.key_store_password,
            self.key_type,
            self.key,
            self.key_chain,
            self.key_password,
        ]
    }

    fn open(&self, ca: Option<&Setting>, settings: &Settings) -> Result<Stores> {
        let (trusted, identity) = Error::both(self.trusted(ca, settings), self.identity(settings))?;
        Ok(Stores { trusted, identity })
    }

    fn trusted(&self, ca: Option<&Setting>, settings: &Settings) -> Result<Certificates> {
        let inline = ca.into_iter().chain([&self.trust_certificates]);
        let inline = inline.filter_map(|setting| {
            let certificates = pem::certificates(settings.get(setting)?);
            let [file, kind] =
                [&self.trust_location, &self.trust_type].map(|it| settings.full_name(it));
            let help =
                format!("this takes the text itself; for a file, set `{file}` and `{kind}=PEM`");
            Some((setting, certificates.map_err(|error| error.with_help(help))))
        });
        let file = settings.get(&self.trust_location).map(|path| {
            let password = settings.get(&self.trust_password);
            let store = open(path, settings.choice(&self.trust_type));
            let certificates = store.and_then(|store| match store {
                Store::Pem(text) => pem::certificates(&text),
                Store::Java(bytes) => keystores::certificates(&bytes, password),
            });
            (&self.trust_location, certificates)
        });
        // Every source counts, and each that fails is reported.
        let (mut trusted, mut errors) = (Vec::new(), Vec::new());
        for (setting, certificates) in inline.chain(file) {
            match certificates.and_then(usable_roots) {
                Ok(certificates) => trusted.extend(certificates),
                Err(error) => errors.push(about(setting, settings, &error)),
            }
        }
        Error::all(errors).map(|()| trusted)
    }

    fn identity(&self, settings: &Settings) -> Result<Option<Identity>> {
        let store_password = settings.get(&self.key_store_password);
        // As in Java, a key without a password of its own has the store's.
        let password = settings.get(&self.key_password).or(store_password);
        let given = [&self.key_location, &self.key, &self.key_chain].map(|it| settings.get(it));
        let (setting, identity) = match given {
            [None, None, None] => return Ok(None),
            [Some(path), None, None] => {
                let store = open(path, settings.choice(&self.key_type));
                let identity = store.and_then(|store| match store {
                    Store::Pem(text) => Ok((pem::key(&text, password)?, pem::certificates(&text)?)),
                    Store::Java(bytes) => keystores::identity(&bytes, store_password, password),
                });
                (&self.key_location, identity)
            }
            [None, Some(key), Some(chain)] => {
                let chain = pem::certificates(chain)
                    .map_err(|error| about(&self.key_chain, settings, &error))?;
                (&self.key, pem::key(key, password).map(|key| (key, chain)))
            }
            _ => {
                let [file, chain] =
                    [&self.key_location, &self.key_chain].map(|it| settings.full_name(it));
                let problem = format!("give either this and `{chain}`, or `{file}` alone");
                return Err(settings.invalid(&self.key, problem));
            }
        };
        identity
            .and_then(check_key_matches)
            .map(Some)
            .map_err(|error| about(setting, settings, &error))
    }
}

/// The cryptography of all TLS in `kconv`, as a provider for `rustls` 0.23.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is far quicker to build"
)]
pub fn crypto_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

enum Store {
    Pem(String),
    /// JKS or PKCS#12: Java opens either under the other's name.
    Java(Vec<u8>),
}

fn open(path: &str, store_type: &str) -> Result<Store> {
    let store = match store_type {
        "PEM" => std::fs::read_to_string(path).map(Store::Pem),
        _ => std::fs::read(path).map(Store::Java),
    };
    store.map_err(|error| Error::config(format!("cannot read the file as {store_type}: {error}")))
}

/// A store such as the JVM's may hold a few certificates that rustls cannot read.
fn usable_roots(mut certificates: Certificates) -> Result<Certificates> {
    certificates.retain(|certificate| RootCertStore::empty().add(certificate.clone()).is_ok());
    if certificates.is_empty() {
        return Err(Error::config("it holds no usable certificate"));
    }
    Ok(certificates)
}

fn check_key_matches((key, chain): Identity) -> Result<Identity> {
    match client::identity(key.clone_key(), chain.clone(), &crypto_provider()) {
        Ok(_) => Ok((key, chain)),
        Err(error) => Err(Error::config(format!(
            "cannot use the key with its certificate: {error}"
        ))),
    }
}

fn certificates_to_pem(certificates: &Certificates) -> String {
    certificates
        .iter()
        .map(|certificate| pem::write("CERTIFICATE", certificate))
        .collect()
}

/// Makes an error one about a setting.
fn about(setting: &Setting, settings: &Settings, error: &Error) -> Error {
    error
        .help()
        .into_iter()
        .fold(settings.invalid(setting, error.message()), Error::with_help)
}
