//! The REST catalog, against a mock that has one table and can fail.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use iceberg::spec::UnboundPartitionSpec;
use iceberg::spec::{FormatVersion, SortOrder, TableMetadata, TableMetadataBuilder};
use iceberg::{TableRequirement, TableUpdate};
use serde_json::{Value, from_value, json};

use crate::lake::{Lake, ids_of, partition, rows_of};

const TABLES: &str = "/v1/p/namespaces/a%1Fb/tables";

struct Mock(Arc<Mutex<State>>, String);

#[derive(Default)]
struct State {
    location: String,
    table: Option<TableMetadata>,
    /// What happens to the next commits.
    faults: VecDeque<Fault>,
    /// The tokens that were given, of which only the last is good.
    tokens: usize,
    token_seconds: u32,
    /// More members for the answer with the table.
    vended: Value,
    /// The head of each upload to S3.
    uploads: Vec<String>,
}

#[derive(Clone, Copy)]
enum Fault {
    LoseRequest,
    LoseAnswer,
    Conflict,
}

impl Mock {
    fn start(settings: &str) -> (Self, Lake) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let lake = Lake::new(&format!(
            "iceberg.catalog.type=rest | iceberg.catalog.uri={url} | iceberg.tables=a.b.t | \
             iceberg.catalog.warehouse=w 1 | iceberg.catalog.credential=me:s&cret | {settings}"
        ));
        let state = Arc::new(Mutex::new(State {
            location: lake.folder.path().display().to_string(),
            token_seconds: 3600,
            ..State::default()
        }));
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            listener
                .incoming()
                .for_each(|it| serve(&it.unwrap(), &shared))
        });
        (Self(state, url), lake)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    async fn ids(&self) -> Vec<i64> {
        let table = self.state().table.clone().unwrap();
        ids_of(&rows_of(table, "main").await)
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > "\r\n".len() {}
    let length = head
        .lines()
        .find_map(|it| it.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    if let Some((status, body)) = state.lock().unwrap().answer(&head, body) {
        let (body, rest) = (
            body.to_string(),
            "connection: close\r\netag: 1\r\ncontent-length",
        );
        write!(
            stream,
            "HTTP/1.1 {status} X\r\n{rest}: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
    }
}

impl State {
    fn answer(&mut self, head: &str, body: Vec<u8>) -> Option<(u16, Value)> {
        let request = head.split(" HTTP").next().unwrap();
        if request.starts_with("PUT /bucket/") {
            self.uploads.push(head.to_owned());
            return Some((200, Value::Null));
        }
        if request == "POST /v1/oauth/tokens" {
            return Some(self.grant(&String::from_utf8(body).unwrap()));
        }
        if !head.contains(&format!("authorization: Bearer token-{}\r", self.tokens)) {
            return Some((401, json!({"error": {"message": head}})));
        }
        let body = serde_json::from_slice(&body).unwrap_or_default();
        Some(match &*request.replace(TABLES, "TABLES") {
            "GET /v1/config?warehouse=w%201" => (200, json!({"overrides": {"prefix": "p"}})),
            "POST /v1/p/namespaces" => (409, Value::Null),
            "POST TABLES" => self.create(&body),
            "GET TABLES/t" if self.table.is_some() => {
                let mut answer = self.vended.clone();
                answer["metadata"] = json!(self.table);
                (200, answer)
            }
            "POST TABLES/t" => match self.faults.pop_front() {
                None => self.commit(&body),
                Some(Fault::Conflict) => (409, Value::Null),
                Some(Fault::LoseRequest) => (503, Value::Null),
                Some(Fault::LoseAnswer) => {
                    self.commit(&body);
                    return None;
                }
            },
            _ => (404, Value::Null),
        })
    }

    fn grant(&mut self, form: &str) -> (u16, Value) {
        if form != "grant_type=client_credentials&client_id=me&client_secret=s%26cret&scope=catalog"
        {
            return (
                401,
                json!({"error": "invalid_client", "error_description": form}),
            );
        }
        self.tokens += 1;
        let token = format!("token-{}", self.tokens);
        (
            200,
            json!({"access_token": token, "expires_in": self.token_seconds}),
        )
    }

    fn create(&mut self, body: &Value) -> (u16, Value) {
        let builder = TableMetadataBuilder::new(
            from_value(body["schema"].clone()).unwrap(),
            from_value::<UnboundPartitionSpec>(body["partition-spec"].clone()).unwrap(),
            SortOrder::unsorted_order(),
            self.location.clone(),
            FormatVersion::V2,
            HashMap::new(),
        );
        self.table = Some(builder.unwrap().build().unwrap().metadata);
        (200, Value::Null)
    }

    fn commit(&mut self, body: &Value) -> (u16, Value) {
        let requirements: Vec<TableRequirement> = from_value(body["requirements"].clone()).unwrap();
        assert!(matches!(
            requirements[..],
            [
                TableRequirement::RefSnapshotIdMatch { .. },
                TableRequirement::UuidMatch { .. }
            ]
        ));
        requirements
            .iter()
            .for_each(|it| it.check(self.table.as_ref()).unwrap());
        let updates: Vec<TableUpdate> = from_value(body["updates"].clone()).unwrap();
        let builder = self.table.take().unwrap().into_builder(None);
        let builder = updates
            .into_iter()
            .fold(builder, |builder, it| it.apply(builder).unwrap());
        self.table = Some(builder.build().unwrap().metadata);
        (200, Value::Null)
    }
}

#[tokio::test]
async fn each_row_is_there_once_through_conflicts_and_lost_answers() {
    use Fault::*;
    let (mock, lake) = Mock::start("");
    let faults: [&[Fault]; 3] = [
        &[LoseAnswer],
        &[Conflict, Conflict],
        &[LoseRequest, LoseAnswer],
    ];
    for (id, faults) in (0..).zip(faults) {
        mock.state().faults.extend(faults);
        lake.write([json!({"id": id})]).await;
        assert!(mock.state().faults.is_empty());
    }
    assert_eq!(
        (mock.ids().await, lake.committed(0)),
        (vec![0, 1, 2], Some(3))
    );
}

#[tokio::test]
async fn a_task_fails_when_its_commits_keep_failing_and_its_successor_repeats_nothing() {
    let (mock, lake) =
        Mock::start("iceberg.retry.timeout-ms=0 | iceberg.control.commit.interval-ms=0");
    mock.state().faults.push_back(Fault::LoseAnswer);
    lake.produce_ids(0, 0..2);
    let error = lake.failure().await;
    assert!(
        error.contains("cannot commit to the table `a.b.t`"),
        "{error}"
    );
    assert_eq!(lake.committed(0), None);
    lake.write([json!({"id": 2})]).await;
    assert_eq!(mock.ids().await, [0, 1, 2]);
}

#[tokio::test]
async fn a_table_is_not_committed_past_a_dead_letter_that_kafka_lacks() {
    let (mock, lake) = Mock::start("errors.tolerance=all");
    lake.produce(0, [json!({"id": 0}), json!({"id": "x"}), json!({"id": 1})]);
    let mut task = lake.bench.start_sink(0).await.unwrap();
    task.assign(&partition(0)).await.unwrap();
    // The task has its batch after one turn, and then waits for the catalog.
    let outage = async {
        tokio::task::yield_now().await;
        lake.bench.set_kafka_down(true);
    };
    let (count, ()) = tokio::join!(biased; task.consume(), outage);
    assert_eq!(count.unwrap(), 3);
    assert!(task.stop().await.is_err());
    assert_eq!((mock.ids().await, lake.rejections()), (vec![], vec![]));

    lake.bench.set_kafka_down(false);
    lake.write([]).await;
    assert_eq!(mock.ids().await, [0, 1]);
    lake.assert_rejections(&["field `id`"]);
}

#[tokio::test]
async fn a_token_is_renewed_when_it_is_refused_or_about_to_expire() {
    let (mock, lake) = Mock::start("");
    lake.produce_ids(0, 0..1);
    let task = lake.task(0).await;
    assert_eq!(mock.state().tokens, 1);
    mock.state().tokens = 10;
    mock.state().token_seconds = 0;
    task.stop().await.unwrap();
    // One for the load that was refused, and one for the commit.
    assert_eq!(mock.state().tokens, 12);
    assert_eq!(mock.ids().await, [0]);
}

#[tokio::test]
async fn a_refusal_shows_no_secret() {
    for settings in [
        "credential=me:SECRET",
        "credential= | iceberg.catalog.token=SECRET",
    ] {
        let (_mock, lake) = Mock::start(&format!("iceberg.catalog.{settings}"));
        let error = format!("{:?}", lake.bench.validate().await.unwrap_err());
        assert!(
            error.contains("401") && !error.contains("SECRET"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn files_are_written_with_the_credentials_that_the_catalog_vends() {
    let (mock, lake) = Mock::start(
        "iceberg.catalog.s3.access-key-id=own | iceberg.catalog.s3.secret-access-key=made-up",
    );
    let keys = |id: &str| json!({"s3.access-key-id": id, "s3.secret-access-key": "made-up", "s3.session-token": id});
    mock.state().location = "s3://bucket/t".into();
    mock.state().vended = json!({
        "config": {"s3.endpoint": mock.1, "s3.path-style-access": "true", "client.region": "eu-west-1"},
        "storage-credentials": [
            {"prefix": "s3://bucket/", "config": keys("wide")},
            {"prefix": "s3://bucket/t/", "config": keys("narrow")},
            {"prefix": "s3://bucket/other/", "config": keys("other")},
        ],
    });
    lake.write([json!({"id": 0})]).await;
    let uploads = &mock.state().uploads;
    let is_vended = |it: &String| it.contains("Credential=narrow/") && it.contains("token: narrow");
    assert!(
        uploads.len() == 3 && uploads.iter().all(is_vended),
        "{uploads:?}"
    );
}
