//! Java's JKS and PKCS#12 stores, and encrypted PKCS#8 keys.

use std::fmt::Display;

use converter_core::{Error, Result};
use p12_keystore::{KeyStoreEntry, Pkcs12ImportPolicy};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA1_OUTPUT_LEN, digest};
use rustls::pki_types::PrivateKeyDer;

use super::{Certificates, Identity, pem};

const JKS_MAGIC: &[u8] = &[0xfe, 0xed, 0xfe, 0xed];
// Java's `JavaKeyStore` hashes these words between the password and the file.
const JKS_SALT: &[u8] = b"Mighty Aphrodite";

/// The certificates that a store trusts. As in Java, a key's own certificate is one of them.
pub(super) fn certificates(bytes: &[u8], password: Option<&str>) -> Result<Certificates> {
    if bytes.starts_with(JKS_MAGIC) {
        let store = open_jks(bytes, password)?;
        let certificates = store.aliases().into_iter().filter_map(|alias| {
            let trusted = store
                .get_trusted_certificate_entry(&alias)
                .map(|it| it.certificate);
            let own = || {
                store
                    .get_private_key_entry_certificate_chain(&alias)
                    .ok()?
                    .into_iter()
                    .next()
            };
            Some(trusted.ok().or_else(own)?.content.into())
        });
        return Ok(certificates.collect());
    }
    // Under any other policy, a store that openssl made reads as empty.
    let store = open_pkcs12(bytes, password, Pkcs12ImportPolicy::Raw)?;
    let certificates = store.entries().filter_map(|(_, entry)| match entry {
        KeyStoreEntry::Certificate(certificate) => Some(certificate.as_der().to_vec().into()),
        _ => None,
    });
    Ok(certificates.collect())
}

/// The key that comes first by its alias, with its certificates.
pub(super) fn identity(
    bytes: &[u8],
    store_password: Option<&str>,
    key_password: Option<&str>,
) -> Result<Identity> {
    let no_key = || Error::config("it holds no private key with a certificate");
    if bytes.starts_with(JKS_MAGIC) {
        let store = open_jks(bytes, store_password)?;
        let aliases = store
            .aliases()
            .into_iter()
            .filter(|alias| store.is_private_key_entry(alias));
        let alias = aliases.min().ok_or_else(no_key)?;
        let entry =
            store.get_private_key_entry(&alias, key_password.unwrap_or_default().as_bytes());
        let entry = entry.map_err(locked_key)?;
        let chain = entry
            .certificate_chain
            .into_iter()
            .map(|it| it.content.into());
        return Ok((
            PrivateKeyDer::Pkcs8(entry.private_key.into()),
            chain.collect(),
        ));
    }
    let store = open_pkcs12(
        bytes,
        // keytool encrypts a PKCS#12 store and its key with one password, so either setting may
        // give it.
        store_password.or(key_password),
        Pkcs12ImportPolicy::Strict,
    )?;
    let (_, entry) = store.private_key_chain().ok_or_else(no_key)?;
    let chain = entry.certs().iter().map(|it| it.as_der().to_vec().into());
    Ok((
        PrivateKeyDer::Pkcs8(entry.key().as_der().to_vec().into()),
        chain.collect(),
    ))
}

pub(super) fn decrypt_key(der: &[u8], password: Option<&str>) -> Result<PrivateKeyDer<'static>> {
    let key = pkcs8::EncryptedPrivateKeyInfoRef::try_from(der).map_err(|error| {
        Error::config(format!("cannot read the encrypted key: {error}")).with_help(pem::REENCRYPT)
    })?;
    let key = key
        .decrypt(password.unwrap_or_default())
        .map_err(locked_key)?;
    Ok(PrivateKeyDer::Pkcs8(key.as_bytes().to_vec().into()))
}

fn open_jks(bytes: &[u8], password: Option<&str>) -> Result<jks::KeyStore> {
    // A store's password serves only its checksum, which Java skips without one. The library would
    // check it only after trusting every length in the file, and only for a Latin-1 password.
    if password.is_some_and(|password| !has_checksum(bytes, password)) {
        return Err(locked_store(
            "the password is wrong, or the file is damaged",
        ));
    }
    if walk_jks(bytes).is_none() {
        return Err(locked_store("the file is damaged"));
    }
    let options = jks::KeyStoreOptions {
        password_bytes: utf16,
        ..Default::default()
    };
    let mut store = jks::KeyStore::with_options(options);
    // The library's own checksum is expected to fail, since it is not given the password.
    match store.load(bytes, b"") {
        Ok(()) | Err(jks::KeyStoreError::InvalidDigest) => Ok(store),
        Err(error) => Err(locked_store(error)),
    }
}

/// Checks the store's lengths and counts. `None` if one is more than the file holds, since the
/// library would allocate that much.
fn walk_jks(mut jks: &[u8]) -> Option<()> {
    const PRIVATE_KEY: usize = 1;
    fn number(rest: &mut &[u8], width: usize) -> Option<usize> {
        Some(
            rest.split_off(..width)?
                .iter()
                .fold(0, |sum, &byte| sum << 8 | usize::from(byte)),
        )
    }
    fn skip_sized(rest: &mut &[u8], width: usize) -> Option<()> {
        number(rest, width)
            .and_then(|length| rest.split_off(..length))
            .map(drop)
    }
    let rest = &mut jks;
    let (_magic, version) = (number(rest, 4)?, number(rest, 4)?);
    for _ in 0..number(rest, 4)? {
        // An entry has a tag, an alias and a time. A key then has its bytes and a count of
        // certificates, and a trusted entry has one certificate.
        let (tag, _alias, _time) = (number(rest, 4)?, skip_sized(rest, 2)?, rest.split_off(..8)?);
        let certificates = match tag {
            PRIVATE_KEY => skip_sized(rest, 4).and_then(|()| number(rest, 4))?,
            _ => 1,
        };
        for _ in 0..certificates {
            // From version 2 on, the name of its type stands before each certificate.
            if version > 1 {
                skip_sized(rest, 2)?;
            }
            skip_sized(rest, 4)?;
        }
    }
    Some(())
}

fn has_checksum(jks: &[u8], password: &str) -> bool {
    let Some((contents, checksum)) = jks.split_last_chunk::<SHA1_OUTPUT_LEN>() else {
        return false;
    };
    let hashed = [&utf16(password.as_bytes()), JKS_SALT, contents].concat();
    digest(&SHA1_FOR_LEGACY_USE_ONLY, &hashed).as_ref() == checksum
}

fn utf16(password: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(password)
        .encode_utf16()
        .flat_map(u16::to_be_bytes)
        .collect()
}

fn open_pkcs12(
    bytes: &[u8],
    password: Option<&str>,
    policy: Pkcs12ImportPolicy,
) -> Result<p12_keystore::KeyStore> {
    p12_keystore::KeyStore::from_pkcs12(bytes, password.unwrap_or_default(), policy)
        .map_err(locked_store)
}

fn locked_store(error: impl Display) -> Error {
    Error::config(format!("cannot open it as JKS or PKCS#12: {error}"))
        .with_help("check the store's `password`; for a PEM file, set its `type` to `PEM`")
}

fn locked_key(error: impl Display) -> Error {
    Error::config(format!("cannot decrypt the key: {error}"))
        .with_help("check the `ssl.key.password` beside this setting")
}
