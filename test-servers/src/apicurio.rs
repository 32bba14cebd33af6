//! Apicurio's schema registry, which also speaks Confluent's API.

use crate::server::{Server, new_folder};
use crate::{Http, Jvm, free_port, maven};

const VERSION: &str = "2.3.1.Final";
const API: &str = "/apis/ccompat/v6";

/// A running registry. It needs no broker.
#[derive(Debug)]
pub struct Apicurio {
    http: Http,
    server: Server,
}

impl Apicurio {
    /// Fetches Apicurio if `target/` lacks it, and starts a registry with no schemas.
    pub fn start() -> Self {
        let files = maven::unpacked(
            &format!("apicurio-{VERSION}"),
            &format!("io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"),
        );
        let http = Http { port: free_port() };
        let mut java = Jvm::QuickStart.command();
        java.arg("-Dquarkus.http.host=127.0.0.1")
            .arg(format!("-Dquarkus.http.port={}", http.port))
            .arg("-Dregistry.enable.sentry=false")
            // The default database is in memory, and would not outlast a restart.
            .arg("-Dquarkus.datasource.jdbc.url=jdbc:h2:./registry")
            .arg("-jar")
            .arg(files.join(format!("apicurio-registry-app-{VERSION}-runner.jar")));
        let registry = Self {
            http,
            server: Server::spawn(java, new_folder()),
        };
        registry.wait_until_ready();
        registry
    }

    /// The value for `schema.registry.url`.
    pub fn url(&self) -> String {
        format!("{}{API}", self.http.url())
    }

    /// The value for `apicurio.registry.url`.
    pub fn own_url(&self) -> String {
        format!("{}/apis/registry/v2", self.http.url())
    }

    /// Calls Confluent's API. Gives the status and the body.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: &str) -> (u16, String) {
        self.http.call(&format!("{method} {API}{path}"), body)
    }

    /// Runs `action` while the registry is down. It comes back at its URL, with its schemas.
    pub fn while_stopped<T>(&mut self, action: impl FnOnce() -> T) -> T {
        self.server.stop("TERM");
        let result = action();
        self.server.restart();
        self.wait_until_ready();
        result
    }

    fn wait_until_ready(&self) {
        let subjects = format!("{API}/subjects");
        self.server.wait_until(|| self.http.serves(&subjects));
    }
}
