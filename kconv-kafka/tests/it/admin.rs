//! The admin calls.

use kconv::ErrorKind;
use kconv_kafka::Admin;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};

use crate::Cluster;

#[tokio::test]
async fn a_coordinator_that_has_moved_is_an_outage_of_its_group() {
    let cluster = Cluster::new();
    let moved = RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_COORDINATOR;
    cluster
        .0
        .request_errors(RDKafkaApiKey::OffsetFetch, &[moved]);
    let admin = Admin::new(&cluster.params()).unwrap();
    let answers = admin.committed_offsets(vec!["g".into()]).await.unwrap();
    let error = answers["g"].as_ref().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}");
}
