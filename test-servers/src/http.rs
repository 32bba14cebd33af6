//! Asking a server's REST API.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use crate::server::PATIENCE;

/// A client of the HTTP server at a port of the loopback address.
#[derive(Clone, Copy, Debug)]
pub struct Http {
    /// The server's port.
    pub port: u16,
}

impl Http {
    /// `http://HOST:PORT`.
    pub fn url(self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// `request` is a method and a path, and `body` is JSON or empty. Gives the status and the body.
    #[track_caller]
    pub fn call(self, request: &str, body: &str) -> (u16, String) {
        match self.try_call(request, body) {
            Ok(answer) => answer,
            Err(error) => panic!("{request}: {error}"),
        }
    }

    /// Whether the server is there, and answers a `GET` with 200.
    pub fn serves(self, path: &str) -> bool {
        matches!(self.try_call(&format!("GET {path}"), ""), Ok((200, _)))
    }

    // Under HTTP/1.0 an answer is never chunked, and ends with its connection.
    fn try_call(self, request: &str, body: &str) -> io::Result<(u16, String)> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let message = format!(
            "{request} HTTP/1.0\r\nHost: 127.0.0.1:{}\r\nContent-Type: application/json\r\n\
             Content-Length: {}\r\n\r\n{body}",
            self.port,
            body.len()
        );
        stream.write_all(message.as_bytes())?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        let parse = || {
            let (head, body) = answer.split_once("\r\n\r\n")?;
            Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned()))
        };
        parse().ok_or_else(|| io::Error::other(format!("{answer:?} is not HTTP")))
    }
}
