//! The admin calls of `kconv-kafka`.

use kconv::{ErrorKind, Params};
use kconv_kafka::{Admin, TopicConfig};

use super::{KAFKA, PATIENCE};

/// A broker hears of a change a moment after the controller has confirmed it.
async fn wait_for_partitions(admin: &Admin, topic: &str, count: i32) {
    let waiting = async { while admin.topics().await.unwrap().get(topic) != Some(&count) {} };
    tokio::time::timeout(PATIENCE, waiting).await.unwrap();
}

#[tokio::test]
#[ignore = "needs a broker"]
async fn a_topic_is_created_as_asked_and_only_ever_grows() {
    let admin = Admin::new(&Params::new().with("bootstrap.servers", KAFKA.address())).unwrap();
    let missing = admin.topic_settings("shaped").await;
    assert_eq!(missing.unwrap_err().kind(), ErrorKind::Unavailable);

    let own = Params::new().with("retention.ms", "123456");
    let config = TopicConfig::new(3, 1).with_settings(own.clone());
    admin.ensure_topic("shaped", &config).await.unwrap();
    wait_for_partitions(&admin, "shaped", 3).await;
    admin
        .ensure_topic("shaped", &TopicConfig::new(1, 1))
        .await
        .unwrap();
    let settings = admin.topic_settings("shaped").await.unwrap();
    assert_eq!(settings.own, own);
    assert_eq!(settings.effective.get("cleanup.policy"), Some("delete"));

    for count in [5, 5, 2] {
        admin.ensure_partitions("shaped", count).await.unwrap();
    }
    wait_for_partitions(&admin, "shaped", 5).await;
}
