//! A TLS client's configuration, and how it checks a server.

use std::sync::{Arc, LazyLock};

use converter_core::{Error, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::{Stores, crypto_provider};

/// Read at the first handshake that needs them.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

/// What a client checks in a server's certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// That a trusted certificate has signed it, and that it names the host.
    ChainAndName,
    /// That a trusted certificate has signed it. Any trusted host can pose as the server.
    Chain,
    /// Nothing. Anyone can pose as the server.
    Nothing,
}

impl Stores {
    /// The configuration of a `rustls` 0.23 client with these stores. With no trusted
    /// certificates, it trusts the system's.
    ///
    /// # Errors
    ///
    /// A configuration error if `rustls` cannot use the key.
    pub fn client_config(self, checks: Checks) -> Result<ClientConfig> {
        let provider = Arc::new(crypto_provider());
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.trusted);
        let cannot = |error| Error::config(format!("cannot set up TLS: {error}"));
        let verifier = Verifier {
            roots: (!roots.is_empty()).then_some(roots),
            checks,
            algorithms: provider.signature_verification_algorithms,
        };
        // rustls's own verifier cannot check the chain without the host name, hence the custom one.
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(cannot)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        match self.identity {
            Some((key, chain)) => builder.with_client_auth_cert(chain, key).map_err(cannot),
            None => Ok(builder.with_no_client_auth()),
        }
    }
}

#[derive(Debug)]
struct Verifier {
    /// `None` for the system's.
    roots: Option<RootCertStore>,
    checks: Checks,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.checks != Checks::Nothing {
            let certificate = ParsedCertificate::try_from(certificate)?;
            let roots = self.roots.as_ref().unwrap_or_else(|| &SYSTEM_ROOTS);
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                roots,
                intermediates,
                now,
                algorithms,
            )?;
            if self.checks == Checks::ChainAndName {
                verify_server_name(&certificate, host)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
