//! What stands for `keystores.rs` in a build without that feature.

use super::{Certificates, Error, Identity, PrivateKeyDer, Result};

pub(super) fn certificates(_: &[u8], _: Option<&str>) -> Result<Certificates> {
    Err(not_built())
}

pub(super) fn identity(_: &[u8], _: Option<&str>, _: Option<&str>) -> Result<Identity> {
    Err(not_built())
}

pub(super) fn decrypt_key(_: &[u8], _: Option<&str>) -> Result<PrivateKeyDer<'static>> {
    Err(not_built())
}

fn not_built() -> Error {
    Error::config("this build reads no JKS, PKCS#12 or encrypted keys").with_help(
        "enable the cargo feature `keystores`, or use plain PEM and set the store's type",
    )
}
