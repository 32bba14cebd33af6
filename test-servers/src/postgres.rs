//! PostgreSQL with logical decoding and wal2json, from Debian's packages, or the release in the
//! folder that the variable `KCONV_POSTGRES` names.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::server::{Server, new_folder};
use crate::{free_port, run};

const HOME: &str = "/usr/lib/postgresql/15";
const PACKAGES: [&str; 2] = ["postgresql-15", "postgresql-15-wal2json"];

/// A running server with the empty database `postgres`, whose user `postgres` needs no password.
#[derive(Debug)]
pub struct Postgres {
    port: u16,
    server: Server,
}

impl Postgres {
    /// Installs the packages if they are missing, which needs root, and starts a server.
    /// `settings` are more lines for `postgresql.conf`.
    pub fn start(settings: &str) -> Self {
        let is_root = run(Command::new("id").arg("-u")).trim() == "0";
        if chosen_home().is_none() {
            install(is_root);
        }
        let (port, folder) = (free_port(), new_folder());
        if is_root {
            run(Command::new("chown").arg("postgres").arg(folder.path()));
        }
        // PostgreSQL refuses to run as root. `setpriv` leaves no process between it and a signal.
        let program = |name: &str| {
            let mut command = Command::new(if is_root { "setpriv" } else { "env" });
            if is_root {
                command.args(["--reuid=postgres", "--regid=postgres", "--clear-groups"]);
            }
            command.arg(program_path(name));
            command.args(["-D", "data"]).current_dir(folder.path());
            command
        };
        run(program("initdb")
            .args(["--no-sync", "--auth=trust", "--username=postgres"])
            .args(["--encoding=UTF8", "--locale=C"]));

        let mut settings = format!(
            "listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = ''\n\
             wal_level = logical\nfsync = off\n{settings}\n"
        );
        // Newer releases load only the output plugins that this setting lists. Older ones refuse it.
        let mut probe = program("postgres");
        let probe = probe.args(["-C", "output_plugin_libraries"]).output();
        if probe.is_ok_and(|output| output.status.success()) {
            settings += "output_plugin_libraries = 'pgoutput, wal2json'\n";
        }
        File::options()
            .append(true)
            .open(folder.path().join("data/postgresql.conf"))
            .and_then(|mut file| file.write_all(settings.as_bytes()))
            .expect("cannot write postgresql.conf");

        let server = Server::spawn(program("postgres"), folder);
        let postgres = Self { port, server };
        postgres.wait_until_ready();
        postgres
    }

    /// Stops the server by a signal, and starts it again with the same data and port. `INT` is
    /// a fast shutdown, and `QUIT` is as a crash.
    pub fn restart_after(&mut self, signal: &str) {
        self.server.stop(signal);
        self.server.restart();
        self.wait_until_ready();
    }

    /// Runs SQL that must succeed, and gives its rows, with `|` between the values.
    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        let rows = run(self.psql().args(["--command", sql]));
        rows.trim_end_matches('\n').to_owned()
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// One of PostgreSQL's client programs, such as `pg_recvlogical`, set up for this server.
    pub fn client(&self, program: &str) -> Command {
        let mut client = Command::new(program_path(program));
        client.args(["--host=127.0.0.1", "--username=postgres"]);
        client.args(["--dbname=postgres", &format!("--port={}", self.port)]);
        client.env("PGCLIENTENCODING", "UTF8");
        client
    }

    /// A `psql` that prints only values, and fails at the first error.
    pub fn psql(&self) -> Command {
        let mut psql = self.client("psql");
        psql.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align"]);
        psql.arg("--set=ON_ERROR_STOP=1");
        psql
    }

    fn wait_until_ready(&self) {
        self.server.wait_until(|| {
            let answer = self.client("pg_isready").output();
            answer.is_ok_and(|output| output.status.success())
        });
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // After SIGKILL its shared memory would stay allocated.
        self.server.stop("QUIT");
    }
}

fn chosen_home() -> Option<PathBuf> {
    std::env::var_os("KCONV_POSTGRES").map(PathBuf::from)
}

fn program_path(name: &str) -> PathBuf {
    let home = chosen_home().unwrap_or_else(|| HOME.into());
    home.join("bin").join(name)
}

fn install(is_root: bool) {
    if Path::new(HOME).join("lib/wal2json.so").exists() {
        return;
    }
    let packages = PACKAGES.join(" ");
    assert!(is_root, "run `sudo apt-get install {packages}` first");
    run(Command::new("apt-get").args(["update", "-qq"]));
    run(Command::new("apt-get")
        .args(["install", "-qq", "--no-install-recommends"])
        .args(PACKAGES)
        .env("DEBIAN_FRONTEND", "noninteractive"));
}
