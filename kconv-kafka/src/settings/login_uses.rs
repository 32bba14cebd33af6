//! What a login's settings would use of the machine that the client runs on.

use kconv::Params;
use kconv::registry::internal::Jaas;

use super::sasl::{KERBEROS, KERBEROS_MODULE, MSK_HANDLER, MSK_IAM};
use crate::login::{kerberos, msk};

/// What a `sasl.*` setting uses beyond its own text. A program that takes settings from someone
/// less trusted than its operator decides on each.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoginUse {
    /// It asks this URL for tokens, or reads them from it if it starts with `file:`.
    TokenUrl(String),
    /// It reads a token, an assertion or a TLS store from this file.
    File(String),
    /// It logs in with the AWS credentials or the Kerberos tickets of the process.
    ProcessIdentity,
    /// It assumes the AWS role with this ARN.
    AwsRole(String),
    /// It chooses an AWS profile, which may run a command.
    AwsProfile,
    /// It fills the ticket cache of the process from this keytab.
    Keytab(String),
    /// It fills the ticket cache of the process with this principal's tickets.
    Principal(String),
}

/// What one setting would use, whatever the others are. Its name may have any prefix, such as
/// `consumer.override.`, and its placeholders must have been expanded.
///
/// ```
/// use kconv_kafka::settings::{LoginUse, login_uses};
///
/// let uses = login_uses("source.cluster.sasl.mechanism", "AWS_MSK_IAM");
/// assert!(uses == [LoginUse::ProcessIdentity]);
/// assert!(login_uses("sasl.mechanism", "PLAIN").is_empty());
/// ```
pub fn login_uses(name: &str, value: &str) -> Vec<LoginUse> {
    let value = value.trim();
    let own_name = name.rfind("sasl.").map(|start| &name[start..]);
    let is_process = [MSK_IAM, KERBEROS]
        .iter()
        .any(|it| value.eq_ignore_ascii_case(it));
    let used = match own_name.filter(|_| !value.is_empty()).unwrap_or_default() {
        "sasl.jaas.config" => return of_jaas(value),
        "sasl.oauthbearer.token.endpoint.url" => LoginUse::TokenUrl(value.to_owned()),
        "sasl.oauthbearer.assertion.file" => LoginUse::File(value.to_owned()),
        "sasl.mechanism" | "sasl.mechanisms" if is_process => LoginUse::ProcessIdentity,
        "sasl.login.callback.handler.class" if value.contains(MSK_HANDLER) => {
            LoginUse::ProcessIdentity
        }
        "sasl.kerberos.service.name" => LoginUse::ProcessIdentity,
        name if kerberos::KEYTAB.matches(name) => LoginUse::Keytab(value.to_owned()),
        name if kerberos::PRINCIPAL.matches(name) => LoginUse::Principal(value.to_owned()),
        _ => return Vec::new(),
    };
    vec![used]
}

fn of_jaas(text: &str) -> Vec<LoginUse> {
    // No client is made from one that is malformed.
    let Ok(jaas) = Jaas::read(&Params::new().with(Jaas::SETTING.name(), text)) else {
        return Vec::new();
    };
    let of_options = jaas.options().iter().filter_map(|(name, _)| {
        let value = jaas.option(name)?.to_owned();
        match name {
            "oauth.token.endpoint.uri" => Some(LoginUse::TokenUrl(value)),
            "keyTab" => Some(LoginUse::Keytab(value)),
            "principal" => Some(LoginUse::Principal(value)),
            msk::PROFILE => Some(LoginUse::AwsProfile),
            msk::ROLE => Some(LoginUse::AwsRole(value)),
            _ => name.ends_with(".location").then_some(LoginUse::File(value)),
        }
    });
    let of_module = (jaas.module() == Some(KERBEROS_MODULE)).then_some(LoginUse::ProcessIdentity);
    of_options.chain(of_module).collect()
}

// A URL may hold a password, and a value may have come from a placeholder.
impl std::fmt::Debug for LoginUse {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LoginUse").finish_non_exhaustive()
    }
}
