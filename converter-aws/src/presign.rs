//! URLs that carry their own signature.
//!
//! `reqsign` presigns only as S3 wants it, with an unsigned payload. Every other service checks the
//! hash of the empty body.

use std::fmt;
use std::time::Duration;

use percent_encoding::utf8_percent_encode;
use reqsign_aws_v4::constants::AWS_QUERY_ENCODE_SET;
use reqsign_aws_v4::{Credential, EMPTY_STRING_SHA256};
use reqsign_core::time::Timestamp;
use ring::{digest, hmac};

use crate::Region;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

/// What [`Signer::presign`](crate::Signer::presign) gives. `Debug` does not show the URL.
#[derive(Clone)]
pub struct PresignedUrl {
    url: String,
    lifetime: Duration,
}

pub(crate) struct Request<'a> {
    pub(crate) service: &'a str,
    pub(crate) region: &'a Region,
    pub(crate) host: &'a str,
    pub(crate) action: &'a str,
    pub(crate) lifetime: Duration,
}

impl PresignedUrl {
    /// The URL. It holds the session token, and lets anyone make the request.
    pub fn secret(&self) -> &str {
        &self.url
    }

    /// How long it was valid for when it was signed.
    pub fn lifetime(&self) -> Duration {
        self.lifetime
    }
}

impl fmt::Debug for PresignedUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PresignedUrl").finish_non_exhaustive()
    }
}

impl Request<'_> {
    pub(crate) fn sign(&self, credential: &Credential, now: Timestamp) -> PresignedUrl {
        let Self {
            service,
            region,
            host,
            ..
        } = self;
        let (day, time) = (now.format_date(), now.format_iso8601());
        let scope = format!("{day}/{region}/{service}/aws4_request");
        let query = self.query(credential, &scope, &time);
        let canonical = format!("GET\n/\n{query}\nhost:{host}\n\nhost\n{EMPTY_STRING_SHA256}");
        let hash = hex::encode(digest::digest(&digest::SHA256, canonical.as_bytes()));
        let signed = format!("{ALGORITHM}\n{time}\n{scope}\n{hash}");
        // Each part of the scope derives the next key, and the last key signs.
        let secret = format!("AWS4{}", credential.secret_access_key).into_bytes();
        let signature = (scope.split('/').chain([signed.as_str()])).fold(secret, |key, text| {
            let key = hmac::Key::new(hmac::HMAC_SHA256, &key);
            hmac::sign(&key, text.as_bytes()).as_ref().to_vec()
        });
        let left = credential.expires_in.map(|end| {
            Duration::from_secs((end.as_second() - now.as_second()).max(0).unsigned_abs())
        });
        PresignedUrl {
            url: format!(
                "https://{host}/?{query}&X-Amz-Signature={}",
                hex::encode(signature)
            ),
            lifetime: left.map_or(self.lifetime, |left| left.min(self.lifetime)),
        }
    }

    /// In the order of the names, as the signature needs it.
    fn query(&self, credential: &Credential, scope: &str, time: &str) -> String {
        let key = format!("{}/{scope}", credential.access_key_id);
        let seconds = self.lifetime.as_secs().to_string();
        let fields = [
            ("Action", Some(self.action)),
            ("X-Amz-Algorithm", Some(ALGORITHM)),
            ("X-Amz-Credential", Some(&key)),
            ("X-Amz-Date", Some(time)),
            ("X-Amz-Expires", Some(&seconds)),
            ("X-Amz-Security-Token", credential.session_token.as_deref()),
            ("X-Amz-SignedHeaders", Some("host")),
        ];
        let fields = fields.into_iter().filter_map(|(name, value)| {
            let value = utf8_percent_encode(value?, &AWS_QUERY_ENCODE_SET);
            Some(format!("{name}={value}"))
        });
        Vec::from_iter(fields).join("&")
    }
}
