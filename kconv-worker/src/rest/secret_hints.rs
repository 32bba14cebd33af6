//! Telling a secret by its name or its value, for the settings that no plugin here declares: those
//! of Kafka's clients, and of Java's connectors.
//!
//! Hints are in lower case and have no separators, so `apikey` stands for `api.key`, `API_KEY` and
//! `apiKey`.

/// These count anywhere in a name, as in `fs.azure.account.key.HOST`.
const NAME_PARTS: &[&str] = &[
    "accountkey",
    "authorization",
    "passphrase",
    "passwd",
    "password",
    "secret",
];
const NAME_ENDS: &[&str] = &[
    "accesskey",
    "apikey",
    "applicationkey",
    "appkey",
    "authkey",
    "clientkey",
    "connectionstring",
    "cookie",
    "credential",
    "credentials",
    "credentialsjson",
    "customerkey",
    "encryptionkey",
    "hmackey",
    "jaasconfig",
    "jwt",
    "keyfile",
    "keypem",
    "keystorekey",
    "license",
    "licensekey",
    "masterkey",
    "oauthbearerconfig",
    "oauthbearerextensions",
    "privatekey",
    "privatekeybase64",
    "pwd",
    "sharedkey",
    "signingkey",
    "ssekey",
    "subscriptionkey",
    "token",
    "tokens",
    "userinfo",
    "webhookurl",
];
/// Last parts that are secrets only as whole words: `bypass` is none.
const SECRET_LAST_PARTS: &[&str] = &["auth", "pass", "salt"];
/// Last parts that say something about a secret, as in `password.provider.class`, or that follow
/// an alias, as in `transforms.hidePassword.fields`.
const PLAIN_LAST_PARTS: &[&str] = &[
    "class",
    "enable",
    "enabled",
    "exclude",
    "field",
    "fields",
    "include",
    "location",
    "mode",
    "ms",
    "name",
    "negate",
    "path",
    "predicate",
    "provider",
    "regex",
    "region",
    "renames",
    "source",
    "type",
];

/// What stands before `=` in a JDBC URL, a JAAS entry or a connection string, or before `:` in JSON.
const KEYS_IN_VALUES: &[&str] = &[
    "accesskey",
    "accountkey",
    "apikey",
    "credential",
    "credentials",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "pwd",
    "secret",
    "secretkey",
    "sig",
    "signature",
    "token",
];
/// As in a list of HTTP headers.
const VALUE_PARTS: &[&str] = &[
    ";key=",
    "accesstoken:",
    "apikey:",
    "authorization:",
    "authorization=",
    "authorization\":",
    "authtoken:",
    "cookie:",
];
/// A header's value, and a JSON Web Token.
const VALUE_STARTS: &[&str] = &["Bearer ", "Basic ", "eyJ"];

pub(super) fn is_secret_name(name: &str) -> bool {
    let (squeezed, lowered) = (squeezed(name), name.to_ascii_lowercase());
    let last_part = lowered.rsplit(['.', '_', '-']).next().unwrap_or_default();
    // `ssl.client.auth` chooses whether certificates are asked for.
    let is_plain = PLAIN_LAST_PARTS.contains(&last_part) || squeezed.ends_with("sslclientauth");
    !is_plain
        && (NAME_PARTS.iter().any(|part| squeezed.contains(part))
            || NAME_ENDS.iter().any(|end| squeezed.ends_with(end))
            || SECRET_LAST_PARTS.contains(&last_part))
}

pub(super) fn is_secret_value(value: &str) -> bool {
    let (value, squeezed) = (value.trim_start(), squeezed(value));
    let has_value = |key: &&str| {
        let mut rests = squeezed.split(key).skip(1);
        rests.any(|rest| ["=", "\":", "':"].iter().any(|it| rest.starts_with(it)))
    };
    KEYS_IN_VALUES.iter().any(has_value)
        || VALUE_PARTS.iter().any(|part| squeezed.contains(part))
        || VALUE_STARTS.iter().any(|start| value.starts_with(start))
        || value.contains("PRIVATE KEY-----")
        || has_oracle_password(&squeezed)
}

/// `jdbc:oracle:thin:USER/PASSWORD@HOST` has no `://` before its password.
fn has_oracle_password(value: &str) -> bool {
    let login = value
        .strip_prefix("jdbc:oracle:")
        .and_then(|it| it.split_once('@'));
    login.is_some_and(|(login, _)| login.contains('/'))
}

fn squeezed(text: &str) -> String {
    let is_separator = |it: char| it.is_whitespace() || matches!(it, '.' | '_' | '-');
    text.to_ascii_lowercase().replace(is_separator, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_secrets_are_told_from_their_neighbours() {
        for name in [
            "target.producer.sasl.jaas.config",
            "target.producer.sasl.password",
            "source.cluster.ssl.keystore.key",
            "producer.override.ssl.key.pem",
            "producer.override.sasl.oauthbearer.client.credentials.client.secret",
            "consumer.override.sasl.oauthbearer.extensions",
            "iceberg.hadoop.fs.s3a.secret.key",
            "iceberg.hadoop.fs.azure.account.key.shop.dfs.core.windows.net",
            "value.converter.accessKey",
            "DD_API_KEY",
            "vault.secret.id",
            "splunk.hec.token",
            "db.pass",
            "confluent.license",
        ] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in [
            "target.producer.linger.ms",
            "target.producer.ssl.key.location",
            "producer.override.sasl.oauthbearer.token.endpoint.url",
            "value.converter.basic.auth.credentials.source",
            "transforms.maskPassword.type",
            "transforms.dropSecrets.exclude",
            "aws.secret.name",
            "message.key.columns",
            "database.sslkey",
            "record.key",
            "cache.bypass",
            "ssl.client.auth",
        ] {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn values_that_hold_secrets_are_told_from_their_neighbours() {
        for value in [
            "a.PlainLoginModule required username=\"ann\" password = \"x\";",
            "Endpoint=sb://a/;SharedAccessKeyName=b;SharedAccessKey=x",
            "jdbc:oracle:thin:ann/x@db:1521/shop",
            "jdbc:sqlserver://db;PWD=x",
            r#"{"client_secret" : "x"}"#,
            "Accept: */*, X-Api-Key: x",
            "Bearer x",
            "-----BEGIN RSA PRIVATE KEY-----",
        ] {
            assert!(is_secret_value(value), "{value}");
        }
        for value in [
            "UPDATE beats SET at = now() WHERE key = 1",
            "jdbc:oracle:thin:@//db:1521/shop",
            "token:string,password:string",
            "public.users.password",
            "-----BEGIN CERTIFICATE-----",
        ] {
            assert!(!is_secret_value(value), "{value}");
        }
    }
}
