//! How the chain of credentials reads files, runs a command, makes requests and hashes.

use std::fs::File;
use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{
    CommandExecute, CommandOutput, Context, Error, FileRead, HttpSend, OsEnv, Result,
};
use ring::{digest, hmac};

/// The most that is read from a file, a command or a server. Credentials have a few kilobytes.
const MAX_BYTES: usize = 4 << 20;
/// Outside EC2 nothing answers at the address of the instance metadata, so this is short.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(5);

pub(crate) fn of_process() -> Context {
    Context::new()
        .with_env(OsEnv)
        .with_file_read(Files)
        .with_command_execute(Commands)
        .with_http_send(Requests::default())
        .with_crypto(Ring)
}

#[derive(Debug)]
struct Files;

impl FileRead for Files {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        Ok(read_bounded(File::open(path)?)?)
    }
}

#[derive(Debug)]
struct Commands;

/// A command that does not outlive the wait for it.
struct Running(Child);

impl CommandExecute for Commands {
    async fn command_execute<'a>(
        &'a self,
        program: &'a str,
        args: &'a [&'a str],
    ) -> Result<CommandOutput> {
        let mut command = Command::new(program);
        // Our input may be the user's messages, and the command's errors may hold secrets.
        command
            .args(args)
            .stdin(Stdio::null())
            .stderr(Stdio::null());
        let mut running = Running(command.stdout(Stdio::piped()).spawn()?);
        let output = running.0.stdout.take();
        let reading = tokio::task::spawn_blocking(|| output.map(read_bounded).transpose());
        let stdout = reading.await.map_err(io::Error::other)??;
        let status = loop {
            match running.0.try_wait()? {
                Some(status) => break status,
                None => tokio::time::sleep(EXIT_POLL_INTERVAL).await,
            }
        };
        Ok(CommandOutput {
            status: status.code().unwrap_or(-1),
            stdout: stdout.unwrap_or_default(),
            stderr: Vec::new(),
        })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The client is made at the first request, since credentials in variables or files need none.
#[derive(Debug, Default)]
struct Requests(OnceLock<Option<reqwest::Client>>);

impl HttpSend for Requests {
    async fn http_send(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>> {
        let failed = |_| Error::unexpected("the request failed").set_retryable(true);
        let client = self.0.get_or_init(client).as_ref();
        let client = client.ok_or_else(|| Error::config_invalid("cannot set up HTTP"))?;
        let request = request.try_into().map_err(failed)?;
        let mut response = client.execute(request).await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            body.extend_from_slice(&chunk);
            check_length(&body)?;
        }
        let mut reply = http::Response::new(body.into());
        *reply.status_mut() = response.status();
        *reply.headers_mut() = response.headers().clone();
        Ok(reply)
    }
}

fn client() -> Option<reqwest::Client> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let tls =
        rustls::ClientConfig::builder_with_provider(Arc::new(converter_tls::crypto_provider()))
            .with_safe_default_protocol_versions()
            .ok()?
            .with_root_certificates(roots)
            .with_no_client_auth();
    reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        // Tokens go only to the address that the environment names.
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT)
        .build()
        .ok()
}

fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    check_length(&bytes).map(|()| bytes)
}

fn check_length(bytes: &[u8]) -> io::Result<()> {
    match bytes.len() {
        ..=MAX_BYTES => Ok(()),
        _ => Err(io::ErrorKind::FileTooLarge.into()),
    }
}

#[derive(Debug)]
struct Ring;

impl CryptoProvider for Ring {
    // Single sign-on names its cached token by this hash.
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        to_array(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        to_array(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, _: &[u8], _: &[u8]) -> Result<[u8; 20]> {
        Err(Error::config_invalid("AWS does not use HMAC-SHA1"))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        to_array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}

fn to_array<const N: usize>(hash: impl AsRef<[u8]>) -> Result<[u8; N]> {
    let array = hash.as_ref().try_into();
    array.map_err(|_| Error::unexpected("a hash has another length"))
}
