//! What a connector is asked besides its tasks, in a worker.

use kconv::{Error, Params, Result, Setting, Settings, async_trait};
use kconv_worker::internal::Setup;
use kconv_worker::{
    ClientRole, ConnectorContext, ConnectorPlugin, Position, SinkConnector, SinkTask,
    SourceConnector, SourceTask, TaskContext, TopicPartition, Worker,
};
use serde_json::json;

use crate::http::serve;
use crate::params;
use crate::support::{Cluster, Events, eventually};

const TABLE: Setting = Setting::text("table", "The table to read or write.");

/// It has no tasks. Its server has only the table `orders`, and no offset above 100.
struct Careful {
    settings: Settings,
    events: Events,
}

fn worker(events: &Events) -> Worker {
    let events = events.clone();
    let build = move |settings: &Settings| {
        let (settings, events) = (settings.clone(), events.clone());
        Ok(Careful { settings, events })
    };
    Worker::new()
        .with_connector(ConnectorPlugin::source("test.In", &[TABLE], build.clone()))
        .with_connector(ConnectorPlugin::sink("test.Out", &[TABLE], build))
}

impl Careful {
    fn check_offset(&self, partition: impl std::fmt::Display, offset: Option<i64>) -> Result<()> {
        self.events.push(format!("asked {partition} {offset:?}"));
        match offset {
            Some(101..) => Err(Error::config("that is past the end")),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl SourceConnector for Careful {
    async fn plan_with(&self, cx: &ConnectorContext, _: usize) -> Result<Vec<Params>> {
        let (offsets, admin) = (
            cx.read_offsets().await?,
            cx.client_settings(ClientRole::Admin)?,
        );
        let (count, id) = (offsets.len(), admin.get("client.id").unwrap());
        self.events.push(format!("planned {count} as {id}"));
        Ok(Vec::new())
    }

    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SourceTask>> {
        panic!("it has no tasks")
    }

    async fn validate(&self, _: &ConnectorContext) -> Result<()> {
        match self.settings.text(&TABLE) {
            "orders" => Ok(()),
            "down" => Err(Error::unavailable("the server is down")),
            "panic" => panic!("as the test asked"),
            other => Err(self
                .settings
                .invalid(&TABLE, format!("there is no {other}"))),
        }
    }

    async fn alter_offsets(
        &self,
        _: &ConnectorContext,
        changes: &[(Position, Option<Position>)],
    ) -> Result<()> {
        changes.iter().try_for_each(|(partition, offset)| {
            self.check_offset(partition, offset.as_ref().and_then(|it| it.integer("n")))
        })
    }
}

#[async_trait]
impl SinkConnector for Careful {
    async fn plan(&self, _: usize) -> Result<Vec<Params>> {
        Ok(Vec::new())
    }

    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SinkTask>> {
        panic!("it has no tasks")
    }

    async fn alter_offsets(
        &self,
        _: &ConnectorContext,
        changes: &[(TopicPartition, Option<i64>)],
    ) -> Result<()> {
        (changes.iter()).try_for_each(|(partition, offset)| self.check_offset(partition, *offset))
    }
}

#[test]
fn settings_are_tried_against_the_live_system() {
    let (cluster, worker) = (Cluster::new(&[]), worker(&Events::default()));
    let (running, api) = serve(&cluster, &worker, "");
    for (table, problem) in [
        ("odrers", "there is no odrers"),
        ("down", "the server is down"),
        ("panic", "panicked"),
    ] {
        let config = json!({"name": "c", "connector.class": "In", "table": table}).to_string();
        let validated = api.call("PUT /connector-plugins/In/config/validate", &config, 200);
        assert_eq!(validated.json()["error_count"], 1);
        validated.says(problem);
        let unconnected = "PUT /connector-plugins/In/config/validate?connect=false";
        assert_eq!(api.call(unconnected, &config, 200).json()["error_count"], 0);
        api.call("PUT /connectors/c/config", &config, 400)
            .says(problem);

        let connector = params(&format!("name=c | connector.class=In | table={table}"));
        let setup = Setup::new(&worker, &Params::new(), &connector).unwrap();
        let error = setup.connect().pop().unwrap().unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
    assert_eq!(api.get("/connectors"), json!([]));
    running.stop();
}

#[test]
fn a_source_may_refuse_offsets_and_reads_them_while_it_plans() {
    let (cluster, events) = (Cluster::new(&[]), Events::default());
    let (running, api) = serve(&cluster, &worker(&events), "");
    let config = json!({"connector.class": "In", "table": "orders"});
    let creation = json!({"name": "c", "config": config, "initial_state": "STOPPED"});
    api.call("POST /connectors", &creation.to_string(), 201);
    let alter = |number: i64, status| {
        let body = json!({"offsets": [{"partition": {}, "offset": {"n": number}}]});
        api.call("PATCH /connectors/c/offsets", &body.to_string(), status)
    };
    alter(100, 200);
    alter(101, 400).says("past the end");
    assert_eq!(cluster.stored().unwrap(), r#"{"n":100}"#);

    api.call("PUT /connectors/c/resume", "", 202);
    eventually(|| events.of("planned ") == ["1 as connector-admin-c-0"]);
    api.call("PUT /connectors/c/stop", "", 204);
    api.call("DELETE /connectors/c/offsets", "", 200);
    assert_eq!(events.of("asked {} "), ["Some(100)", "Some(101)", "None"]);
    running.stop();
}

#[test]
fn a_sink_may_refuse_offsets() {
    let (cluster, events) = (Cluster::new(&["in"]), Events::default());
    let (running, api) = serve(
        &cluster,
        &worker(&events),
        "consumer.group.protocol=classic",
    );
    let config = json!({"connector.class": "Out", "topics": "in"});
    let creation = json!({"name": "c", "config": config, "initial_state": "STOPPED"});
    api.call("POST /connectors", &creation.to_string(), 201);
    for (offset, status) in [(100, 200), (101, 400)] {
        let partition = json!({"kafka_topic": "in", "kafka_partition": 0});
        let body =
            json!({"offsets": [{"partition": partition, "offset": {"kafka_offset": offset}}]});
        api.call("PATCH /connectors/c/offsets", &body.to_string(), status);
    }
    assert_eq!(events.of("asked in-0 "), ["Some(100)", "Some(101)"]);
    assert_eq!(cluster.committed("c", "in"), Some(100));
    running.stop();
}
