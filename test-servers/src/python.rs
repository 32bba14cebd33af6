//! Python, with packages from PyPI.

use std::process::Command;

use crate::cache::cached;
use crate::run;

/// A `python` that has these packages, such as `moto==5.2.7`. They are kept in `target/`, under the
/// name and version of the first.
pub fn python(packages: &[&str]) -> Command {
    let name = packages[0].replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    let folder = cached(&format!("python-{name}"), |draft| {
        run(Command::new("python3").args(["-m", "venv"]).arg(draft));
        let mut pip = Command::new(draft.join("bin/python"));
        pip.args(["-m", "pip", "install", "--quiet", "--no-compile"]);
        run(pip.args(packages));
    });
    Command::new(folder.join("bin/python"))
}
