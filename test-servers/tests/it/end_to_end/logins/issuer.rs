//! A stand-in for an OAuth issuer, or for AWS's STS.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub(super) struct Issuer {
    pub(super) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Issuer {
    /// `answer` gets a whole request, and gives a status and a body.
    pub(super) fn start(answer: impl Fn(&str) -> (u16, String) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = read(&stream) else {
                    continue;
                };
                let (status, body) = answer(&request);
                heard.lock().unwrap().push(request);
                let _ = write!(stream, "HTTP/1.0 {status} -\r\n\r\n{body}");
            }
        });
        Self { url, requests }
    }

    pub(super) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Option<String> {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while !request.ends_with("\r\n\r\n") {
        reader.read_line(&mut request).ok().filter(|&it| it > 0)?;
    }
    let length = (request.lines()).find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
    let mut body = reader.take(length.unwrap_or(0));
    body.read_to_string(&mut request).ok()?;
    Some(request)
}
