//! `SchemaRegistryTransfer` when a registry is down.

use converter_core::{AsyncTransform, Data, ErrorKind, Params, Record};
use converter_registry::SchemaRegistryTransfer;

use crate::support::*;

#[test]
fn an_outage_leaves_the_record_as_it_was_and_is_not_remembered() {
    let found = || Reply::new(200, r#"{"schema":"\"int\""}"#);
    let source = Server::new(in_turn([found(), Reply::new(503, ""), found()]));
    let params = Params::new()
        .with("src.schema.registry.url", &source.url)
        .with("src.max.retries", "0")
        .with("dest.schema.registry.url", "mock://transfer-outage");
    let transfer = SchemaRegistryTransfer::new(&params).unwrap();
    let with_ids = |key, value| {
        let record = Record::new("t").with_key(Data::schemaless(framed(key)));
        record.with_value(Data::schemaless(framed(value)))
    };
    let mut record = with_ids(7, 8);
    let outcome = block_on(transfer.apply_async(&mut record));
    assert_fails(outcome, ErrorKind::Unavailable, &["the value's id 8"]);
    assert_eq!(record, with_ids(7, 8));

    for _ in 0..2 {
        let mut record = with_ids(7, 8);
        block_on(transfer.apply_async(&mut record)).unwrap();
        assert_eq!(record, with_ids(1, 1));
    }
    assert_eq!(source.requests().len(), 3);
}
