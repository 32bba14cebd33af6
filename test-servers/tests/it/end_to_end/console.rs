//! The web console in Chromium. The cases are in `tests/python/console/`.

use kconv_test_servers::{python, run};

use crate::binary::binary;
use crate::on_broker::KAFKA;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python/console");
const PACKAGES: &[&str] = &["playwright==1.66.1", "pytest==9.2.0"];

#[test]
#[ignore = "needs a broker, Python and Chromium"]
fn the_console_works_in_a_browser() {
    run(python(PACKAGES)
        .args(["-m", "pytest", "--quiet", "-p", "no:cacheprovider", CASES])
        .env("KCONV", binary())
        .env("KCONV_BROKER", KAFKA.address()));
}
