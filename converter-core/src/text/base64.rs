//! Base64 with padding, as Java reads and writes it.

use std::sync::LazyLock;

use ::base64::Engine;
use ::base64::engine::general_purpose::{PAD, URL_SAFE};

use crate::{Error, Result};

// Java's decoder ignores the spare bits of the last character, which `base64` refuses by default.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
static ENGINE: LazyLock<::base64::engine::Simd> =
    LazyLock::new(|| ::base64::engine::Simd::standard(PAD.with_decode_allow_trailing_bits(true)));

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
static ENGINE: LazyLock<::base64::engine::GeneralPurpose> = LazyLock::new(|| {
    let config = PAD.with_decode_allow_trailing_bits(true);
    ::base64::engine::GeneralPurpose::new(&::base64::alphabet::STANDARD, config)
});

/// The base64 of `bytes`.
pub fn encode(bytes: &[u8]) -> String {
    ENGINE.encode(bytes)
}

/// Appends the base64 of `bytes`.
#[inline]
pub fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    out.resize(start + bytes.len().div_ceil(3) * 4, 0);
    // The space is exactly what is needed.
    let _ = ENGINE.encode_slice(bytes, &mut out[start..]);
}

/// The bytes that `text` stands for.
pub fn decode(text: &[u8]) -> Result<Vec<u8>> {
    ENGINE.decode(text).map_err(|_| invalid(text))
}

/// Decodes into `buffer`, which needs three bytes for every four of `text`.
#[inline]
pub fn decode_into<'a>(text: &[u8], buffer: &'a mut [u8]) -> Result<&'a [u8]> {
    let length = ENGINE
        .decode_slice(text, buffer)
        .map_err(|_| invalid(text))?;
    Ok(&buffer[..length])
}

/// [`encode`] with `-` and `_` in place of `+` and `/`.
pub fn encode_url_safe(bytes: &[u8]) -> String {
    URL_SAFE.encode(bytes)
}

/// [`decode`] that also takes `-` and `_` for `+` and `/`.
pub fn decode_url_safe(text: &[u8]) -> Result<Vec<u8>> {
    let standard = text.iter().map(|&byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    ENGINE
        .decode(Vec::from_iter(standard))
        .map_err(|_| invalid(text))
}

#[cold]
fn invalid(text: &[u8]) -> Error {
    Error::data("expected base64 with its padding, found other text")
        .with_content(String::from_utf8_lossy(text))
}
