use kconv::{Params, Result};
use kconv_connector::bench::Bench;
use kconv_connector::{ConnectorPlugin, Position};
use kconv_mirror::{checkpoint, heartbeat, source};

fn bench(plugin: &ConnectorPlugin, more: &[(&str, &str)]) -> Result<Bench> {
    let settings = Params::new()
        .with("source.cluster.alias", "A")
        .with("source.cluster.bootstrap.servers", "a.invalid:1");
    Bench::new(
        plugin,
        &Params::from_iter(more.iter().copied()).over(&settings),
    )
}

#[test]
fn each_fault_names_its_setting() {
    for (plugin, name, value, problem) in [
        (source(), "source.cluster.alias", "", "must be set"),
        (source(), "source.cluster.alias", "a b", "topics' names"),
        (source(), "replication.policy.separator", "", "one or more"),
        (source(), "source.cluster.bootstrap.servers", "", "be set"),
        (source(), "replication.policy.class", "my.Own", "one of"),
        (source(), "topic.filter.class", "my.Own", "not implemented"),
        (source(), "config.properties.exclude", "[", ""),
        (source(), "source.consumer.isolation.level", "all", ""),
        (source(), "source.cluster.security.protocol", "TLS", "SSL"),
        (checkpoint(), "groups", "(", ""),
        (checkpoint(), "emit.offset-syncs.enabled", "false", "made"),
    ] {
        let error = bench(&plugin, &[(name, value)]).unwrap_err();
        assert_eq!(error.setting(), Some(name), "{error}");
        assert!(error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn the_workers_login_is_mixed_with_no_other() {
    let error = bench(&heartbeat(), &[("target.cluster.security.protocol", "SSL")]).unwrap_err();
    assert_eq!(error.setting(), Some("target.cluster.bootstrap.servers"));
}

#[tokio::test]
async fn a_connector_that_is_not_enabled_has_no_tasks_and_asks_no_broker() {
    for plugin in [source(), checkpoint(), heartbeat()] {
        let bench = bench(&plugin, &[("enabled", "false")]).unwrap();
        bench.validate().await.unwrap();
        assert_eq!(bench.plan().await.unwrap(), []);
    }
}

#[tokio::test]
async fn an_altered_offset_must_be_one_that_a_task_reads() {
    let bench = bench(&source(), &[]).unwrap();
    let alter = async |cluster: &str, offset: Option<Position>| {
        let partition = Position::new()
            .with_text("cluster", cluster)
            .with_text("topic", "orders")
            .with_integer("partition", 0);
        bench.alter_source_offsets(&[(partition, offset)]).await
    };
    let offset = Position::new().with_integer("offset", 41);
    alter("A", Some(offset.clone())).await.unwrap();
    alter("C", None).await.unwrap();
    alter("C", Some(offset)).await.unwrap_err();
    alter("A", Some(Position::new())).await.unwrap_err();
}
