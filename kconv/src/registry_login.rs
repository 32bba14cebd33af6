//! A worker's Kafka login, for the registries that inherit it.

use converter_core::Params;

/// The starts of the settings that a registry's client can inherit.
const LOGIN: [&str; 3] = ["sasl.jaas.config", "sasl.login.", "sasl.oauthbearer."];

/// The `sasl.*` settings that a worker's file lends to its own registries, under their converters'
/// prefixes.
///
/// A registry gets them if the file names its URL, sets its `bearer.auth.credentials.source` to
/// `SASL_OAUTHBEARER_INHERIT`, and gives it no other login. So they reach no registry that a
/// connector names.
///
/// ```
/// let worker = kconv::Params::from_iter([
///     ("sasl.oauthbearer.token.endpoint.url", "file:token"),
///     ("value.converter.schema.registry.url", "https://registry.example.com"),
///     ("value.converter.bearer.auth.credentials.source", "SASL_OAUTHBEARER_INHERIT"),
/// ]);
/// let lent = kconv::internal::registry_logins(&worker);
/// assert_eq!(lent.get("value.converter.sasl.oauthbearer.token.endpoint.url"), Some("file:token"));
/// assert_eq!(lent.iter().len(), 1);
/// ```
pub fn registry_logins(worker: &Params) -> Params {
    let mut all = Params::new();
    for prefix in ["", "key.converter.", "value.converter."] {
        let client = worker.under(prefix);
        let has_login = !prefix.is_empty() && client.iter().any(|(name, _)| is_login(name));
        if !asks_for_login(&client) || has_login {
            continue;
        }
        // The settings may be a connector's over its worker's, and then neither lends to the other.
        let is_workers = client.is_from_worker("schema.registry.url");
        let mut login = worker.clone();
        login.retain(|name| is_login(name) && worker.is_from_worker(name) == is_workers);
        let mut lent = login.clone();
        for (name, value) in login.iter() {
            lent.insert_for(name, format!("{prefix}{name}"), value);
        }
        lent.retain(|name| name.starts_with(prefix));
        all = all.over(&lent);
    }
    all
}

fn is_login(name: &str) -> bool {
    LOGIN.iter().any(|start| name.starts_with(start))
}

fn asks_for_login(client: &Params) -> bool {
    let names = [
        "schema.registry.bearer.auth.credentials.source",
        "bearer.auth.credentials.source",
    ];
    let source = names.iter().find_map(|name| client.get(name));
    source.is_some_and(|it| it.trim().eq_ignore_ascii_case("SASL_OAUTHBEARER_INHERIT"))
        && (client.get("schema.registry.url")).is_some_and(|url| !url.trim().is_empty())
}
