//! PEM text, also as it arrives in a properties file or an environment variable.

use converter_core::text::base64;
use converter_core::{Error, Result};
use rustls::pki_types::PrivateKeyDer;

use super::{Certificates, keystores};

pub(super) const REENCRYPT: &str = "encrypt it anew with `openssl pkcs8 -topk8 -v2 aes256`";

pub(super) fn certificates(text: &str) -> Result<Certificates> {
    let sections = sections(text).filter(|(label, _)| *label == "CERTIFICATE");
    let certificates: Certificates = sections
        .map(|(_, der)| Ok(der?.into()))
        .collect::<Result<_>>()?;
    if certificates.is_empty() {
        return Err(Error::config(
            "expected PEM text with `-----BEGIN CERTIFICATE-----`",
        ));
    }
    Ok(certificates)
}

pub(super) fn key(text: &str, password: Option<&str>) -> Result<PrivateKeyDer<'static>> {
    let key = sections(text).find_map(|(label, der)| match label {
        "PRIVATE KEY" => Some(der.map(|der| PrivateKeyDer::Pkcs8(der.into()))),
        "RSA PRIVATE KEY" | "EC PRIVATE KEY" if text.contains("DEK-Info:") => Some(Err(
            Error::config("the key is encrypted in OpenSSL's old way").with_help(REENCRYPT),
        )),
        "RSA PRIVATE KEY" => Some(der.map(|der| PrivateKeyDer::Pkcs1(der.into()))),
        "EC PRIVATE KEY" => Some(der.map(|der| PrivateKeyDer::Sec1(der.into()))),
        "ENCRYPTED PRIVATE KEY" => Some(der.and_then(|der| keystores::decrypt_key(&der, password))),
        _ => None,
    });
    key.unwrap_or_else(|| {
        Err(Error::config(
            "expected PEM text with `-----BEGIN PRIVATE KEY-----`",
        ))
    })
}

pub(super) fn write(label: &str, der: &[u8]) -> String {
    // These are the 64 characters of base64 that PEM puts in a line.
    const BYTES_IN_A_LINE: usize = 48;
    let lines = der
        .chunks(BYTES_IN_A_LINE)
        .map(|line| base64::encode(line) + "\n");
    format!(
        "-----BEGIN {label}-----\n{}-----END {label}-----\n",
        lines.collect::<String>()
    )
}

/// Each label with its bytes. In a setting, line ends may have become spaces, `\n` or nothing.
fn sections(text: &str) -> impl Iterator<Item = (&str, Result<Vec<u8>>)> {
    text.split("-----BEGIN ").skip(1).filter_map(|section| {
        let (label, rest) = section.split_once("-----")?;
        let body = rest
            .split("-----END ")
            .next()?
            .replace("\\n", "")
            .replace("\\r", "");
        // The decoder's error is dropped, since it holds the text, which may be a private key.
        let der = base64::decode(body.split_whitespace().collect::<String>().as_bytes());
        Some((
            label,
            der.map_err(|_| Error::config("its PEM text is not base64")),
        ))
    })
}
