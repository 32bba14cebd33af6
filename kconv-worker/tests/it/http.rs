//! A worker with a REST port, a client for it, and a source to run there.

use kconv::tls::{Stores, crypto_provider};
use kconv::{Data, Error, Params, Record, Result, Setting, Settings, async_trait};
use kconv_test_servers::free_port;
use kconv_worker::{
    ConnectorPlugin, Position, SourceConnector, SourceRecord, SourceTask, TaskContext, Worker,
};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::params;
use crate::support::{Cluster, Events, Running, block_on, eventually};

const PIN: Setting = Setting::text("pin", "A secret by declaration alone.").secret();
const FAIL: Setting = Setting::boolean("fail", "Its tasks fail.");

pub(crate) const TLS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../converter-registry/tests/fixtures/tls"
);

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) url: String,
    /// Java's `ssl.*` settings, for the client.
    pub(crate) tls: Params,
    pub(crate) headers: Vec<(&'static str, String)>,
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
}

/// Each task tells of its start and its stop, and sends one record to `t` in between.
#[derive(Clone)]
struct Probe {
    events: Events,
    settings: Settings,
}

struct ProbeTask {
    events: Events,
    name: String,
    record: Option<SourceRecord>,
}

/// A worker that has the probe as `Probe`, and in place of the file source.
pub(crate) fn probing(events: &Events) -> Worker {
    let classes = [
        "test.ProbeConnector",
        "org.apache.kafka.connect.file.FileStreamSourceConnector",
    ];
    classes.into_iter().fold(Worker::new(), |worker, class| {
        let events = events.clone();
        worker.with_connector(ConnectorPlugin::source(
            class,
            &[PIN, FAIL],
            move |settings| {
                Ok(Probe {
                    events: events.clone(),
                    settings: settings.clone(),
                })
            },
        ))
    })
}

/// Starts a worker, and waits until it answers.
pub(crate) fn serve(cluster: &Cluster, worker: &Worker, more: &str) -> (Running, Api) {
    let api = Api::at(format!("http://127.0.0.1:{}", free_port()));
    let running = cluster.start(worker, &format!("listeners={} | {more}", api.url), &[]);
    api.wait();
    (running, api)
}

impl Api {
    pub(crate) fn at(url: String) -> Self {
        let tls = params(&format!(
            "ssl.truststore.location={TLS}/ca.pem | ssl.truststore.type=PEM"
        ));
        Self {
            url,
            tls,
            headers: vec![("content-type", "application/json".to_owned())],
        }
    }

    pub(crate) fn wait(&self) {
        eventually(|| {
            self.try_call("GET /health", "")
                .is_ok_and(|it| it.status != 503)
        });
    }

    pub(crate) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut api = self.clone();
        api.headers.retain(|(own, _)| *own != name);
        api.headers.push((name, value.to_owned()));
        api
    }

    /// `request` is a method and a path.
    pub(crate) fn try_call(&self, request: &str, body: &str) -> reqwest::Result<Answer> {
        let (method, path) = request.split_once(' ').unwrap();
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_backend_preconfigured(self.tls());
        let request = client
            .build()?
            .request(method.parse().unwrap(), self.url.clone() + path);
        let request = self
            .headers
            .iter()
            .fold(request, |it, (name, value)| it.header(*name, value));
        block_on(async {
            let response = request.body(body.to_owned()).send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Ok(Answer {
                status,
                headers,
                text: response.text().await?,
            })
        })
    }

    /// Checks the status, and that an error has Connect's shape.
    #[track_caller]
    pub(crate) fn call(&self, request: &str, body: &str, status: u16) -> Answer {
        let answer = self.try_call(request, body).unwrap();
        assert_eq!(answer.status, status, "{request}: {}", answer.text);
        if status >= 400 {
            assert_eq!(answer.json()["error_code"], status);
            assert!(answer.json()["message"].is_string());
        }
        answer
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.call(&format!("GET {path}"), "", 200).json()
    }

    /// Waits for the state of a connector, followed by those of its tasks.
    #[track_caller]
    pub(crate) fn wait_for_states(&self, name: &str, expected: &str) {
        eventually(|| states(&self.get(&format!("/connectors/{name}/status"))) == expected);
    }

    fn tls(&self) -> rustls::ClientConfig {
        let Stores {
            trusted, identity, ..
        } = Stores::read(&self.tls).unwrap();
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(trusted);
        let builder = rustls::ClientConfig::builder_with_provider(crypto_provider().into());
        let builder = builder.with_safe_default_protocol_versions().unwrap();
        match (builder.with_root_certificates(roots), identity) {
            (builder, Some((key, chain))) => builder.with_client_auth_cert(chain, key).unwrap(),
            (builder, None) => builder.with_no_client_auth(),
        }
    }
}

pub(crate) fn states(status: &Value) -> String {
    let units = [&status["connector"]]
        .into_iter()
        .chain(status["tasks"].as_array().unwrap());
    units
        .map(|unit| unit["state"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

impl Answer {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub(crate) fn says(&self, part: &str) {
        assert!(self.text.contains(part), "no {part} in {}", self.text);
    }
}

#[async_trait]
impl SourceConnector for Probe {
    async fn plan(&self, max_tasks: usize) -> Result<Vec<Params>> {
        // As Java's connectors do.
        Ok(vec![self.settings.params().clone(); max_tasks])
    }

    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let (name, events) = (
            format!("{}/{}", cx.connector(), cx.task()),
            self.events.clone(),
        );
        let partition = Position::new()
            .with_integer("task", cx.task().into())
            .with_text("of", "p");
        let count = cx
            .offsets()
            .get(&partition)
            .and_then(|it| it.integer("n"))
            .unwrap_or(0);
        events.push(format!("start {name} at {count}"));
        events.push(format!("pin {}", self.settings.text(&PIN)));
        if self.settings.boolean(&FAIL) {
            return Err(Error::io("it was told to fail"));
        }
        let record = SourceRecord::new(Record::new("t").with_value(Data::schemaless("x")));
        let record = Some(record.at(&partition, Position::new().with_integer("n", count + 1)));
        Ok(Box::new(ProbeTask {
            events,
            name,
            record,
        }))
    }
}

#[async_trait]
impl SourceTask for ProbeTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        match self.record.take() {
            Some(record) => Ok(vec![record]),
            None => std::future::pending().await,
        }
    }

    async fn stop(&mut self) -> Result<()> {
        self.events.push(format!("stop {}", self.name));
        Ok(())
    }
}
