//! A TLS client's configuration, and how it checks a server.

use std::sync::{Arc, LazyLock};

use converter_core::{Error, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{
    CertificateDer, PrivateKeyDer, ServerName, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, InconsistentKeys, RootCertStore,
    SignatureScheme,
};
use webpki::RawPublicKeyEntity;

use crate::{Stores, crypto_provider};

/// Read at the first handshake that needs them.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

/// What a client checks in a server's certificate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()
            .map_err(cannot)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        match self.identity {
            Some((key, chain)) => {
                let identity = identity(key, chain, &provider).map_err(cannot)?;
                Ok(builder.with_client_cert_resolver(Arc::new(identity)))
            }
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
        let key = public_key(certificate)?;
        let key = RawPublicKeyEntity::try_from(&key).map_err(|_| CertificateError::BadEncoding)?;
        // A scheme of TLS 1.2 does not name its curve, so it may stand for several algorithms.
        let schemes = self.algorithms.mapping.iter();
        let is_signed = schemes
            .filter(|(scheme, _)| *scheme == signature.scheme)
            .flat_map(|(_, algorithms)| *algorithms)
            .any(|&it| {
                key.verify_signature(it, message, signature.signature())
                    .is_ok()
            });
        match is_signed {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let key = public_key(certificate)?;
        verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// As rustls's `with_client_auth_cert`, but it leaves the certificate for the server to judge.
pub(crate) fn identity(
    key: PrivateKeyDer<'static>,
    chain: Vec<CertificateDer<'static>>,
    provider: &CryptoProvider,
) -> Result<SingleCertAndKey, rustls::Error> {
    let identity = CertifiedKey::new(chain, provider.key_provider.load_private_key(key)?);
    let certified = public_key(identity.end_entity_cert()?)?;
    if identity.key.public_key().is_some_and(|it| it != certified) {
        return Err(InconsistentKeys::KeyMismatch.into());
    }
    Ok(identity.into())
}

/// It also reads the certificates that rustls would not verify, such as those of X.509 version 1.
fn public_key(
    certificate: &CertificateDer<'_>,
) -> Result<SubjectPublicKeyInfoDer<'static>, rustls::Error> {
    // Nothing is trusted here: webpki has this lenient parser only for trust anchors.
    let parsed = webpki::anchor_from_trusted_cert(certificate);
    let parsed = parsed.map_err(|_| CertificateError::BadEncoding)?;
    Ok(webpki::spki_for_anchor(&parsed))
}
