//! Settings that Java's clients take, and librdkafka does not as they stand.

use kconv::Params;
use kconv_kafka::Admin;
use kconv_kafka::settings::{Client, check_with_client};

#[test]
fn the_longest_backoff_may_be_below_the_default_first_one() {
    for millis in ["0", "10", "99", "100"] {
        let params = Params::new().with("reconnect.backoff.max.ms", millis);
        for client in Client::ALL {
            check_with_client(&params, client).unwrap();
        }
    }
}

#[test]
fn debug_output_shows_no_password() {
    let params = Params::from_iter([
        ("security.protocol", "SASL_PLAINTEXT"),
        ("sasl.mechanism", "PLAIN"),
        ("sasl.username", "ann"),
        ("sasl.password", "hunter2"),
    ]);
    assert_eq!(
        format!("{:?}", Admin::new(&params).unwrap()),
        "Admin { .. }"
    );
}
