//! The HTTP client for the catalog and for S3.

use std::time::Duration;

use kconv::tls::{Checks, Stores};
use kconv::{Params, Result};

use crate::errors::OrFail;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// It has to cover the upload of a whole file.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(300);

/// A client that trusts the system's certificates.
pub(crate) fn client() -> Result<reqwest::Client> {
    let tls = Stores::read(&Params::new())?.client_config(Checks::ChainAndName)?;
    let builder = reqwest::Client::builder()
        .user_agent(concat!("kconv/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
        // Credentials go only to the addresses that are configured.
        .redirect(reqwest::redirect::Policy::none())
        .tls_backend_preconfigured(tls);
    builder.build().or_fail("set up HTTP")
}
