//! TLS, from the settings of PostgreSQL's JDBC driver.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::BytesMut;
use kconv::text::base64;
use kconv::tls::{Checks, Stores};
use kconv::{Error, Params, Result, Setting, Settings};
use postgres_protocol::message::frontend;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use sha2::{Digest, Sha256, Sha384, Sha512};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::frames::{Socket, lost, not_postgres};
use crate::protocol::Cursor;
use crate::settings::table::{HOST, SSL_CERTIFICATE, SSL_KEY, SSL_MODE, SSL_PASSWORD, SSL_ROOTS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encryption {
    Off,
    IfOffered,
    Required,
}

/// What SCRAM binds itself to, so that nobody can relay it to another connection.
pub(super) struct CertificateHash(pub(super) Vec<u8>);

/// The files that a connection may read, each with the setting that names it.
pub(crate) fn files(settings: &Settings) -> Vec<(Setting, PathBuf)> {
    let own = [SSL_CERTIFICATE, SSL_KEY].into_iter();
    let own = own.filter_map(|setting| Some((setting, settings.get(&setting)?.into())));
    own.chain(roots_file(settings).map(|path| (SSL_ROOTS, path)))
        .collect()
}

/// Without the brackets that Java needs around an IPv6 address.
pub(super) fn host(settings: &Settings) -> &str {
    settings.text(&HOST).trim_matches(['[', ']'])
}

pub(super) async fn negotiate(
    mut socket: TcpStream,
    settings: &Settings,
    encryption: Encryption,
) -> Result<(Box<dyn Socket>, Option<CertificateHash>)> {
    if encryption != Encryption::Off && is_offered(&mut socket).await? {
        let name = ServerName::try_from(host(settings).to_owned())
            .map_err(|error| settings.invalid(&HOST, error.to_string()))?;
        let connector = TlsConnector::from(Arc::new(client_config(settings)?));
        let socket = connector.connect(name, socket).await.map_err(lost)?;
        let certificate = socket
            .get_ref()
            .1
            .peer_certificates()
            .and_then(<[_]>::first);
        let hash = certificate.and_then(|der| CertificateHash::of(der));
        return Ok((Box::new(socket), hash));
    }
    if encryption == Encryption::Required {
        return Err(Error::denied("the server does not offer TLS")
            .with_help("set `ssl = on` there, or change `database.sslmode`"));
    }
    Ok((Box::new(socket), None))
}

async fn is_offered(socket: &mut TcpStream) -> Result<bool> {
    let mut request = BytesMut::new();
    frontend::ssl_request(&mut request);
    socket.write_all(&request).await.map_err(lost)?;
    // Only one byte is read, so that nothing from before the handshake is believed after it.
    match socket.read_u8().await.map_err(lost)? {
        b'S' => Ok(true),
        b'N' => Ok(false),
        b'E' => Err(Error::unavailable("the server cannot start a session")),
        _ => Err(not_postgres()),
    }
}

fn checks(settings: &Settings) -> Checks {
    match settings.choice(&SSL_MODE) {
        "verify-full" => Checks::ChainAndName,
        "verify-ca" => Checks::Chain,
        _ => Checks::Nothing,
    }
}

fn roots_file(settings: &Settings) -> Option<PathBuf> {
    match settings.get(&SSL_ROOTS) {
        _ if checks(settings) == Checks::Nothing => None,
        Some("system") => None,
        Some(path) => Some(path.into()),
        None => Some(
            std::env::home_dir()
                .unwrap_or_default()
                .join(".postgresql/root.crt"),
        ),
    }
}

/// The files are read for each connection, so a renewed certificate needs no restart.
fn client_config(settings: &Settings) -> Result<ClientConfig> {
    let about = |setting| move |error: Error| settings.invalid(setting, error.message());
    let mut stores = own_key(settings).map_err(about(&SSL_KEY))?;
    if let Some(path) = roots_file(settings) {
        let params = Params::new()
            .with("ssl.truststore.type", "PEM")
            .with("ssl.truststore.location", path.to_string_lossy());
        stores.trusted = Stores::read(&params).map_err(about(&SSL_ROOTS))?.trusted;
    }
    stores.client_config(checks(settings))
}

fn own_key(settings: &Settings) -> Result<Stores> {
    let params = Params::new().with("ssl.key.password", settings.text(&SSL_PASSWORD));
    let params = match (settings.get(&SSL_KEY), settings.get(&SSL_CERTIFICATE)) {
        (None, None) => params,
        (Some(key), _) if key.ends_with(".p12") || key.ends_with(".pfx") => {
            params.with("ssl.keystore.location", key)
        }
        (Some(key), Some(certificate)) => params
            .with("ssl.keystore.key", key_as_pem(&std::fs::read(key)?))
            .with(
                "ssl.keystore.certificate.chain",
                kconv::text::read_file(Path::new(certificate))?,
            ),
        _ => {
            return Err(Error::config(
                "it and `database.sslcert` must be set together",
            ));
        }
    };
    Stores::read(&params)
}

fn key_as_pem(file: &[u8]) -> String {
    const INTEGER: u8 = 0x02;
    let label = match (str::from_utf8(file), der_contents(&mut Cursor(file))) {
        (Ok(pem), _) => return pem.to_owned(),
        // A plain PKCS#8 key starts with its version, and an encrypted one with its algorithm.
        (_, Some([INTEGER, ..])) => "PRIVATE KEY",
        _ => "ENCRYPTED PRIVATE KEY",
    };
    format!(
        "-----BEGIN {label}-----\n{}\n-----END {label}-----\n",
        base64::encode(file)
    )
}

impl CertificateHash {
    /// RFC 5929 takes the hash function of the certificate's signature, and at least SHA-256.
    /// It gives `None` for a kind of signature that names none.
    fn of(certificate: &[u8]) -> Option<Self> {
        const RSA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01";
        const ECDSA: &[u8] = b"\x2a\x86\x48\xce\x3d\x04";
        let mut parts = Cursor(der_contents(&mut Cursor(certificate))?);
        let (_signed_part, algorithm) = (der_contents(&mut parts)?, der_contents(&mut parts)?);
        let oid = der_contents(&mut Cursor(algorithm))?;
        Some(Self(
            match (oid.strip_prefix(RSA), oid.strip_prefix(ECDSA)) {
                (Some([4 | 5 | 11]), _) | (_, Some([1] | [3, 2])) => {
                    Sha256::digest(certificate).to_vec()
                }
                (Some([12]), _) | (_, Some([3, 3])) => Sha384::digest(certificate).to_vec(),
                (Some([13]), _) | (_, Some([3, 4])) => Sha512::digest(certificate).to_vec(),
                _ => return None,
            },
        ))
    }
}

/// The contents of the next DER value.
fn der_contents<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let length = match cursor.array().ok()? {
        [_, short @ ..=0x7f] => short.into(),
        [_, 0x81] => cursor.u8().ok()?.into(),
        [_, 0x82] => cursor.u16().ok()?.into(),
        _ => return None,
    };
    cursor.bytes(length).ok()
}
