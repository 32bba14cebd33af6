//! The file connectors on the test bench.
#![allow(clippy::unwrap_used)]

mod sink;
mod source;

use std::fs::File;
use std::io::Write as _;
use std::path::Path;

use kconv::Params;
use kconv_connector::ConnectorPlugin;
use kconv_connector::bench::Bench;

/// `settings` are `NAME=VALUE` items with `|` between.
fn bench(plugin: &ConnectorPlugin, file: &Path, settings: &str) -> Bench {
    let items = settings
        .split('|')
        .filter_map(|it| it.trim().split_once('='));
    let settings = Params::from_iter(items).with("file", file.to_str().unwrap());
    Bench::new(plugin, &settings).unwrap()
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    let file = File::options().create(true).append(true).open(path);
    file.unwrap().write_all(bytes.as_ref()).unwrap();
}
