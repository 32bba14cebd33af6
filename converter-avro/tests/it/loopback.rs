//! Just enough of a registry's HTTP interface, for the one subject `t-value`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

/// Starts it for the rest of the process, and gives its URL.
pub(crate) fn start() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut schemas = Vec::new();
        listener
            .incoming()
            .for_each(|stream| serve(&stream.unwrap(), &mut schemas));
    });
    url
}

fn serve(mut stream: &TcpStream, schemas: &mut Vec<Value>) {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head: Vec<_> = lines
        .take_while(|line| !line.is_empty())
        .map(|it| it.to_lowercase())
        .collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();

    let path = head[0].split([' ', '?']).nth(1).unwrap();
    let sent = serde_json::from_slice::<Value>(&body).unwrap_or_default()["schema"].take();
    let (status, answer) = match find(path, &sent, schemas) {
        Some(id) => {
            let schema = &schemas[id - 1];
            (
                200,
                json!({"subject": "t-value", "id": id, "version": id, "schema": schema}),
            )
        }
        None => (
            404,
            json!({"error_code": 404, "message": "HTTP 404 Not Found"}),
        ),
    };
    let (answer, headers) = (
        answer.to_string(),
        "content-type: application/json\r\nconnection: close",
    );
    let length = answer.len();
    write!(
        stream,
        "HTTP/1.1 {status} X\r\n{headers}\r\ncontent-length: {length}\r\n\r\n{answer}"
    )
    .unwrap();
}

/// The id, which is also the version.
fn find(path: &str, sent: &Value, schemas: &mut Vec<Value>) -> Option<usize> {
    if path == "/subjects/t-value/versions" && !schemas.contains(sent) {
        schemas.push(sent.clone());
    }
    match path {
        "/subjects/t-value" | "/subjects/t-value/versions" => schemas
            .iter()
            .position(|known| known == sent)
            .map(|index| index + 1),
        "/subjects/t-value/versions/latest" => Some(schemas.len()),
        _ => path.strip_prefix("/schemas/ids/")?.parse().ok(),
    }
}
