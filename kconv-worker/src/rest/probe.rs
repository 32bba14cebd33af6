//! Asking a worker on this machine whether it is ready, for an image that has no `curl`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use kconv::tls::Checks;
use kconv::{Error, Params, Result};
use serde::de::IgnoredAny;

use super::RestConfig;
use super::client::Client;
use super::config::Listener;
use super::entrance::READY;
use crate::config::WorkerConfig;
use crate::config::settings::{BOOTSTRAP_SERVERS, PLUGIN_PATH};

/// Fails unless the worker with these settings is ready. Empty ones stand for the default listener.
pub fn probe(worker: &Params) -> Result<()> {
    let stand_in = Params::new().with(BOOTSTRAP_SERVERS.name(), WorkerConfig::UNSET_BROKERS);
    let mut worker = worker.over(&stand_in);
    // Its warning would be all that each health check prints.
    worker.retain(|name| name != PLUGIN_PATH.name());
    let RestConfig { listeners, .. } = RestConfig::new(&WorkerConfig::new(&worker)?)?;
    let usable = listeners.iter().filter(|it| !it.requires_certificate());
    let listener = usable.min_by_key(|it| it.tls.is_some()).ok_or_else(|| {
        Error::config("every listener requires a client's certificate")
            .with_help("add one that does not, such as `admin.listeners=http://127.0.0.1:8084`")
    })?;
    // The certificate need not name the loopback address, and nothing secret is sent or received.
    let client = Client::with_tls(&url_of(listener), &Params::new(), Checks::Nothing)?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let asking = client.get::<IgnoredAny>(READY);
    runtime.enable_all().build()?.block_on(asking).map(drop)
}

fn url_of(
    Listener {
        host, port, tls, ..
    }: &Listener,
) -> String {
    let scheme = if tls.is_some() { "https" } else { "http" };
    let address = match host.parse() {
        Ok(IpAddr::V4(Ipv4Addr::UNSPECIFIED)) => Ipv4Addr::LOCALHOST.into(),
        Ok(IpAddr::V6(Ipv6Addr::UNSPECIFIED)) => Ipv6Addr::LOCALHOST.into(),
        Ok(address) => address,
        Err(_) => return format!("{scheme}://{host}:{port}"),
    };
    format!("{scheme}://{}", SocketAddr::new(address, *port))
}
