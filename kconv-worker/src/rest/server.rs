//! Listening, and serving connections.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use kconv::{Error, Result};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::audit::ClientAddress;
use super::config::{Listener, Scope};
use super::entrance::{self, Clients, Started};
use super::guard::Guard;
use super::secrets::Secrets;
use super::{Api, Cluster, RestConfig, routes};
use crate::config::WorkerConfig;
use crate::config::settings::rest::{ADVERTISED_HOST, ADVERTISED_PORT, ALLOW_ANONYMOUS, USERS};

/// For each listener; more wait their turn. Tasks need file descriptors too.
const MOST_CONNECTIONS: usize = 256;
/// For a handshake, and for the head of each request.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// The API's listeners. They answer probes at once, and other requests wait until it serves.
pub(crate) struct Server {
    /// Dropping the set ends the listeners, and with them their connections.
    accepting: JoinSet<()>,
    started: watch::Sender<Option<Started>>,
    guard: Guard,
    worker_id: String,
}

impl Server {
    pub(crate) async fn bind(worker: &WorkerConfig) -> Result<Self> {
        let RestConfig { listeners, guard } = RestConfig::new(worker)?;
        let (mut accepting, mut worker_id) = (JoinSet::new(), None);
        let started = watch::Sender::new(None);
        for listener in listeners {
            let clients = clients_of(&listener, &guard, worker);
            let Listener {
                host,
                port,
                tls,
                scope,
            } = listener;
            let setting = scope.setting().name();
            let socket = TcpListener::bind((host.as_str(), port))
                .await
                .map_err(|error| {
                    Error::from(error)
                        .context(format!(
                            "the REST API cannot listen on port {port} of {host}"
                        ))
                        .with_help(format!("give each worker its own `{setting}`"))
                })?;
            let (address, scheme) = (socket.local_addr()?, if tls.is_some() { "s" } else { "" });
            let api = if scope == Scope::Admin {
                "admin"
            } else {
                "REST"
            };
            tracing::info!("the {api} API listens on http{scheme}://{address}");
            if !address.ip().is_loopback() {
                warn_of_no_password(address, scope, clients);
            }
            worker_id.get_or_insert_with(|| advertised(worker, address));
            let tls = tls.map(|tls| TlsAcceptor::from(tls.config));
            accepting.spawn(accept(
                socket,
                tls,
                entrance::router(scope, clients, started.subscribe()),
            ));
        }
        Ok(Self {
            accepting,
            started,
            guard,
            worker_id: worker_id.unwrap_or_default(),
        })
    }

    /// For a worker that nobody is to reach. Its id has its process's number in the place of a port.
    pub(crate) fn without_listeners(worker: &WorkerConfig) -> Result<Self> {
        let host = gethostname::gethostname();
        Ok(Self {
            accepting: JoinSet::new(),
            started: watch::Sender::new(None),
            guard: RestConfig::new(worker)?.guard,
            worker_id: format!("{}:{}", host.to_string_lossy(), std::process::id()),
        })
    }

    /// `HOST:PORT`, by which people tell this worker from others. Nothing connects to it.
    pub(crate) fn worker_id(&self) -> &str {
        &self.worker_id
    }

    /// Then, or when the future is dropped, every socket closes.
    pub(crate) async fn serve_until(
        self,
        cluster: Arc<dyn Cluster>,
        kafka_cluster_id: String,
        shutdown: impl Future<Output = ()>,
    ) {
        let Self {
            accepting: _accepting,
            started,
            guard,
            worker_id,
        } = self;
        let host = &cluster.supervisor().host;
        let secrets = Secrets::new(&host.catalog, &host.config);
        let api = Api {
            cluster: Arc::clone(&cluster),
            kafka_cluster_id,
            worker_id,
            secrets,
            change_lock: Default::default(),
        };
        let app = guard.around(routes(api));
        started.send_replace(Some(Started { cluster, app }));
        shutdown.await;
    }
}

fn clients_of(listener: &Listener, guard: &Guard, worker: &WorkerConfig) -> Clients {
    if !guard.is_open() || listener.requires_certificate() {
        Clients::Authenticated
    } else if worker.settings.boolean(&ALLOW_ANONYMOUS) {
        Clients::All
    } else {
        Clients::Local
    }
}

fn warn_of_no_password(address: SocketAddr, scope: Scope, clients: Clients) {
    let power = match (clients, scope) {
        (Clients::Authenticated, _) => return,
        (Clients::Local, _) => {
            return tracing::warn!("{address} {}", entrance::only_local_clients());
        }
        (Clients::All, Scope::Admin) => "change the log's levels",
        (Clients::All, _) => "run connectors",
    };
    let users = USERS.name();
    tracing::warn!("whoever reaches {address} can {power}; see `{users}`");
}

fn advertised(worker: &WorkerConfig, bound: SocketAddr) -> String {
    let port = worker
        .settings
        .integer(&ADVERTISED_PORT)
        .unwrap_or(bound.port().into());
    match worker.settings.get(&ADVERTISED_HOST) {
        Some(host) => format!("{host}:{port}"),
        None if bound.ip().is_unspecified() => {
            format!("{}:{port}", gethostname::gethostname().to_string_lossy())
        }
        None => format!("{}:{port}", bound.ip()),
    }
}

async fn accept(socket: TcpListener, tls: Option<TlsAcceptor>, app: Router) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = socket.accept(), if connections.len() < MOST_CONNECTIONS => match accepted {
                Ok((stream, address)) => {
                    let app = app.clone().layer(Extension(ClientAddress(address)));
                    connections.spawn(accept_tls(stream, tls.clone(), app));
                }
                Err(error) => {
                    tracing::warn!("the REST API cannot accept a connection: {error}");
                    // Such as when no more files may be opened, which would otherwise spin.
                    sleep(ACCEPT_RETRY).await;
                }
            },
        }
    }
}

async fn accept_tls(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    tls: Option<TlsAcceptor>,
    app: Router,
) {
    let Some(tls) = tls else {
        return serve_http(stream, app).await;
    };
    match timeout(CLIENT_TIMEOUT, tls.accept(stream)).await {
        Ok(Ok(stream)) => serve_http(stream, app).await,
        Ok(Err(error)) => tracing::debug!("a TLS handshake with the REST API has failed: {error}"),
        Err(_) => {}
    }
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Unpin, app: Router) {
    let mut http = http1::Builder::new();
    // Java writes headers' names in title case, and scripts match them so.
    http.timer(TokioTimer::new())
        .header_read_timeout(CLIENT_TIMEOUT)
        .title_case_headers(true);
    // A client that breaks off is no concern of the worker's.
    let _ = http
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(app))
        .await;
}

#[cfg(test)]
mod tests {
    use axum::routing::get;
    use kconv::tls::crypto_provider;
    use kconv::{Params, Settings};
    use rustls::server::ResolvesServerCertUsingSni;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::time::Instant;

    use super::*;
    use crate::config::settings::rest::ALL;

    /// The status line for a request that is sent after `idle` and takes `work`, in milliseconds.
    async fn answer(idle: u64, work: u64) -> Result<String> {
        let guard = Guard::new(&Settings::read(&Params::new(), ALL)?)?;
        let slow = get(move || sleep(Duration::from_millis(work)));
        let (mut client, server) = tokio::io::duplex(4096);
        tokio::spawn(serve_http(
            server,
            guard.around(Router::new().route("/", slow)),
        ));

        sleep(Duration::from_millis(idle)).await;
        let mut reply = String::new();
        if client
            .write_all(b"GET / HTTP/1.1\r\nConnection: close\r\n\r\n")
            .await
            .is_ok()
        {
            client.read_to_string(&mut reply).await?;
        }
        Ok(reply.lines().next().unwrap_or("closed").to_owned())
    }

    #[test]
    fn strangers_are_kept_out_only_if_asked_and_there_is_no_password() -> Result<()> {
        let users = tempfile::NamedTempFile::new()?;
        std::fs::write(&users, "ann=pw")?;
        let users = users.path().to_string_lossy();
        let plain = Params::new().with("bootstrap.servers", "own.invalid:1");
        let strict = plain.clone().with(ALLOW_ANONYMOUS.name(), "false");
        for (params, expected) in [
            (plain, Clients::All),
            (strict.clone(), Clients::Local),
            (strict.with(USERS.name(), &*users), Clients::Authenticated),
        ] {
            let worker = WorkerConfig::new(&params)?;
            let RestConfig { listeners, guard } = RestConfig::new(&worker)?;
            assert_eq!(clients_of(&listeners[0], &guard, &worker), expected);
        }
        Ok(())
    }

    #[tokio::test(start_paused = true)]
    async fn a_connection_may_be_idle_for_30_seconds() -> Result<()> {
        assert_eq!(answer(29_999, 0).await?, "HTTP/1.1 200 OK");
        assert_eq!(answer(30_001, 0).await?, "closed");
        Ok(())
    }

    #[tokio::test(start_paused = true)]
    async fn a_handshake_may_take_30_seconds() -> Result<(), rustls::Error> {
        let tls = rustls::ServerConfig::builder_with_provider(crypto_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(ResolvesServerCertUsingSni::new()));
        let ((_silent, server), start) = (tokio::io::duplex(4096), Instant::now());
        accept_tls(server, Some(Arc::new(tls).into()), Router::new()).await;
        assert_eq!(start.elapsed(), Duration::from_secs(30));
        Ok(())
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_may_take_90_seconds() -> Result<()> {
        assert_eq!(answer(0, 89_999).await?, "HTTP/1.1 200 OK");
        assert_eq!(
            answer(0, 90_001).await?,
            "HTTP/1.1 500 Internal Server Error"
        );
        Ok(())
    }
}
