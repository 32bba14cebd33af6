//! The delays of a retry policy, and when it gives up.

use std::time::Duration;

use converter_core::Error;
use converter_core::retry::RetryPolicy;

const POLICY: RetryPolicy = RetryPolicy::new(Duration::from_secs(1), Duration::from_secs(5));

#[test]
fn delays_double_up_to_the_maximum_until_the_retries_are_used() {
    let delays: Vec<_> = POLICY.with_max_retries(5).start().collect();
    assert_eq!(delays, [1, 2, 4, 5, 5].map(Duration::from_secs));
    assert_eq!(POLICY.with_max_retries(0).start().next(), None);
}

#[test]
fn jitter_takes_at_most_half_of_a_delay_and_differs_between_calls() {
    let start = || POLICY.with_jitter().start().take(100);
    for (jittered, whole) in start().zip(POLICY.start()) {
        assert!((whole / 2..=whole).contains(&jittered), "{jittered:?}");
    }
    assert!(start().ne(start()));
}

#[test]
fn no_delay_ends_after_the_timeout() {
    let hour = Duration::from_secs(3600);
    let policy = RetryPolicy::new(hour * 2, Duration::MAX);
    assert!(policy.with_timeout(hour).start().next().unwrap() <= hour);
    assert_eq!(policy.with_timeout(Duration::ZERO).start().next(), None);
    assert!(policy.with_jitter().start().nth(200).is_some());
}

#[test]
fn only_an_outage_is_retried() {
    let mut backoff = POLICY.start();
    assert_eq!(backoff.delay_after(&Error::data("bad")), None);
    let delay = backoff.delay_after(&Error::unavailable("down"));
    assert_eq!(delay, Some(Duration::from_secs(1)));
}
