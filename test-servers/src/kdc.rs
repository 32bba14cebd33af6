//! MIT's Kerberos KDC, from Debian's `krb5-kdc` and `krb5-admin-server`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::server::{Server, new_folder};
use crate::{free_port, run};

/// A running KDC of the realm `TEST`.
#[derive(Debug)]
pub struct Kdc(Server);

impl Kdc {
    /// Starts it with these principals, whose keys are all in its [`keytab`](Self::keytab).
    pub fn start(principals: &[&str]) -> Self {
        let (port, folder) = (free_port(), new_folder());
        let path = folder.path();
        fs::write(path.join("krb5.conf"), settings(path, port)).expect("cannot write");
        run(tool("kdb5_util", path).args(["create", "-s", "-W", "-P", "master"]));
        for principal in principals {
            run(tool("kadmin.local", path).args(["addprinc", "-randkey", principal]));
            run(tool("kadmin.local", path).args(["ktadd", "-k", "all.keytab", principal]));
        }
        let mut kdc = tool("krb5kdc", path);
        kdc.arg("-n");
        let server = Server::spawn(kdc, folder);
        server.wait_for_port(port);
        Self(server)
    }

    /// The `krb5.conf` for its clients.
    pub fn config(&self) -> PathBuf {
        self.0.folder().join("krb5.conf")
    }

    /// The keys of all its principals.
    pub fn keytab(&self) -> PathBuf {
        self.0.folder().join("all.keytab")
    }

    /// How many times a principal has got a ticket for its key.
    pub fn logins_of(&self, principal: &str) -> usize {
        let log = fs::read_to_string(self.0.folder().join("kdc.log")).unwrap_or_default();
        let login = format!(" {principal}@TEST for krbtgt/");
        let is_login = |line: &&str| line.contains("ISSUE") && line.contains(&login);
        log.lines().filter(is_login).count()
    }
}

fn tool(name: &str, folder: &Path) -> Command {
    let mut tool = Command::new(Path::new("/usr/sbin").join(name));
    for variable in ["KRB5_CONFIG", "KRB5_KDC_PROFILE"] {
        tool.env(variable, folder.join("krb5.conf"));
    }
    tool.current_dir(folder);
    tool
}

/// For the KDC and for its clients, none of which asks DNS.
fn settings(folder: &Path, port: u16) -> String {
    let folder = folder.display();
    format!(
        "[libdefaults]
default_realm = TEST
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
udp_preference_limit = 1
[kdcdefaults]
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
[realms]
TEST = {{
kdc = 127.0.0.1:{port}
database_name = {folder}/principals
key_stash_file = {folder}/stash
}}
[logging]
default = FILE:{folder}/kdc.log
"
    )
}
