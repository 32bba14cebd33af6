//! A small HTTP server on a loopback port, with or without TLS.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::tls_file;

pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) port: u16,
    shared: Arc<Shared>,
}

struct Shared {
    handler: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    tls: Option<Arc<ServerConfig>>,
    requests: Mutex<Vec<Request>>,
    is_stopped: AtomicBool,
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) target: String,
    pub(crate) body: String,
    headers: Vec<(String, String)>,
}

/// The bytes to send. The connection then stays open until the client closes it.
#[derive(Clone)]
pub(crate) struct Reply(pub(crate) String);

/// A port of ours that refuses connections.
pub(crate) struct ClosedPort {
    pub(crate) url: String,
    _socket: tokio::net::TcpSocket,
}

/// A handler that gives these replies in turn, and the last one ever after.
pub(crate) fn in_turn<const N: usize>(replies: [Reply; N]) -> impl Fn(&Request) -> Reply {
    let count = AtomicUsize::new(0);
    move |_| replies[count.fetch_add(1, Ordering::SeqCst).min(N - 1)].clone()
}

impl Server {
    pub(crate) fn new(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(None, Box::new(handler))
    }

    pub(crate) fn always(reply: Reply) -> Self {
        Self::new(in_turn([reply]))
    }

    /// A registry without subjects, behind the key and certificate in the file `identity`.
    pub(crate) fn with_tls(identity: &str, needs_client_certificate: bool) -> Self {
        let provider = Arc::new(converter_tls::crypto_provider());
        let certificate = |name| CertificateDer::from_pem_file(tls_file(name)).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(certificate("ca.pem")).unwrap();
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
        let verifier = if needs_client_certificate {
            verifier
        } else {
            verifier.allow_unauthenticated()
        };
        let key = PrivateKeyDer::from_pem_file(tls_file(identity)).unwrap();
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(verifier.build().unwrap())
            .with_single_cert(vec![certificate(identity)], key);
        Self::start(
            Some(config.unwrap().into()),
            Box::new(|_| Reply::no_subjects()),
        )
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// Each request's method and target.
    pub(crate) fn lines(&self) -> Vec<String> {
        self.requests()
            .iter()
            .map(|it| format!("{} {}", it.method, it.target))
            .collect()
    }

    pub(crate) fn last(&self) -> Request {
        self.requests().pop().unwrap()
    }

    fn start(
        tls: Option<Arc<ServerConfig>>,
        handler: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let url = format!(
            "{}://127.0.0.1:{port}",
            if tls.is_some() { "https" } else { "http" }
        );
        let shared = Arc::new(Shared {
            handler,
            tls,
            requests: Mutex::default(),
            is_stopped: false.into(),
        });
        let server = Self {
            url,
            port,
            shared: Arc::clone(&shared),
        };
        thread::spawn(move || {
            let sockets = listener.incoming().flatten();
            for socket in sockets.take_while(|_| !shared.is_stopped.load(Ordering::SeqCst)) {
                let shared = Arc::clone(&shared);
                thread::spawn(move || shared.accept(&socket));
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, Ordering::SeqCst);
        let _wakes_the_listener = TcpStream::connect(("127.0.0.1", self.port));
    }
}

impl Shared {
    fn accept(&self, mut socket: &TcpStream) {
        let _ = match self.tls.clone() {
            Some(tls) => self.serve(StreamOwned::new(
                ServerConnection::new(tls).unwrap(),
                socket,
            )),
            None => self.serve(socket),
        };
        // Closing with bytes unread would reset the connection, and lose a TLS alert.
        let _ = io::copy(&mut socket, &mut io::sink());
    }

    fn serve(&self, mut stream: impl Read + Write) -> io::Result<()> {
        let reply = match Request::read(&mut stream)? {
            Some(request) => {
                self.requests.lock().unwrap().push(request.clone());
                (self.handler)(&request)
            }
            None => Reply::new(400, ""),
        };
        stream.write_all(reply.0.as_bytes())?;
        stream.flush()
    }
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut values = self
            .headers
            .iter()
            .filter(|(own, _)| own.eq_ignore_ascii_case(name));
        let value = values.next().map(|(_, value)| value.as_str());
        assert!(values.next().is_none(), "{name} was sent twice");
        value
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// `None` for what is not HTTP.
    fn read(stream: &mut impl Read) -> io::Result<Option<Self>> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            let mut byte = [0];
            stream.read_exact(&mut byte)?;
            head.extend(byte);
            if !head[0].is_ascii_uppercase() {
                return Ok(None);
            }
        }
        let head = String::from_utf8(head).unwrap();
        let mut words = head.split(' ').map(str::to_owned);
        let headers = head
            .lines()
            .skip(1)
            .filter_map(|line| line.split_once(": "));
        let mut request = Self {
            method: words.next().unwrap(),
            target: words.next().unwrap(),
            headers: headers
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            body: String::new(),
        };
        let length = request
            .header("content-length")
            .map_or(0, |it| it.parse().unwrap());
        stream.take(length).read_to_string(&mut request.body)?;
        Ok(Some(request))
    }
}

impl Reply {
    pub(crate) fn new(status: u16, body: impl std::fmt::Display) -> Self {
        let body = body.to_string();
        let length = body.len();
        Self(format!(
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        ))
    }

    pub(crate) fn no_subjects() -> Self {
        Self::new(200, "[]")
    }

    /// A registry's error, whose code begins with the status.
    pub(crate) fn refusal(code: u32, message: &str) -> Self {
        let status = code.to_string()[..3].parse().unwrap();
        Self::new(status, json!({"error_code": code, "message": message}))
    }

    pub(crate) fn silence() -> Self {
        Self(String::new())
    }

    pub(crate) fn with_header(self, name: &str, value: &str) -> Self {
        Self(
            self.0
                .replacen("\r\n", &format!("\r\n{name}: {value}\r\n"), 1),
        )
    }
}

impl ClosedPort {
    pub(crate) fn new() -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self {
            url: format!("http://{}", socket.local_addr().unwrap()),
            _socket: socket,
        }
    }
}
