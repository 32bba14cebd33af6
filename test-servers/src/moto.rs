//! moto, which stands in for AWS.

use crate::server::{Server, new_folder};
use crate::{Http, free_port, python, run};

/// `moto[server]` would also bring what only other services than Glue, IAM and STS need.
const PACKAGES: &[&str] = &["moto[glue]==5.2.7", "flask", "flask-cors"];

/// A running moto. It takes any credentials, until it is told to check them.
#[derive(Debug)]
pub struct Moto {
    http: Http,
    _server: Server,
}

impl Moto {
    /// Installs moto if `target/` lacks it, and starts it with nothing in it.
    pub fn start() -> Self {
        let http = Http { port: free_port() };
        let mut command = python(PACKAGES);
        command.args([
            "-m",
            "moto.server",
            "-H",
            "127.0.0.1",
            "-p",
            &http.port.to_string(),
        ]);
        command.envs(environment(http));
        let server = Server::spawn(command, new_folder());
        server.wait_for_port(http.port);
        Self {
            http,
            _server: server,
        }
    }

    /// The endpoint of every service.
    pub fn url(&self) -> String {
        self.http.url()
    }

    /// The variables that give a client made-up keys, and keep it from any other host.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        environment(self.http)
    }

    /// Runs a script whose `boto3` reaches this moto, and gives what it prints.
    pub fn run_python(&self, script: &str) -> String {
        let mut python = python(PACKAGES);
        run(python.args(["-c", script]).envs(self.environment()))
    }

    /// From here on, a request must be signed with the keys of a user or a role that may make it.
    pub fn check_signatures(&self) {
        assert_eq!(self.http.call("POST /moto-api/reset-auth", "0").0, 200);
    }
}

fn environment(http: Http) -> Vec<(&'static str, String)> {
    vec![
        ("AWS_EC2_METADATA_DISABLED", "true".to_owned()),
        ("AWS_ACCESS_KEY_ID", "made-up".to_owned()),
        ("AWS_SECRET_ACCESS_KEY", "made-up".to_owned()),
        ("AWS_DEFAULT_REGION", "eu-west-1".to_owned()),
        ("AWS_ENDPOINT_URL", http.url()),
    ]
}
