//! Serves one case's registry at a time, on a loopback port.

use std::sync::{Arc, Mutex};
use std::{mem, thread};

use percent_encoding::percent_decode_str;
use serde_json::json;
use tiny_http::Response;
use url::Url;

use super::registry::{Registry, Request};

pub(super) struct Server {
    pub(super) url: String,
    http: Arc<tiny_http::Server>,
    registry: Arc<Mutex<Registry>>,
}

impl Server {
    pub(super) fn start() -> Self {
        let http = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let registry = Arc::<Mutex<Registry>>::default();
        let server = Self {
            url: format!("http://{}", http.server_addr()),
            http: Arc::clone(&http),
            registry: Arc::clone(&registry),
        };
        thread::spawn(move || {
            for request in http.incoming_requests() {
                respond(request, &mut registry.lock().unwrap());
            }
        });
        server
    }

    /// Serves this registry from now on, and gives the one before it.
    pub(super) fn swap(&self, registry: Registry) -> Registry {
        mem::replace(&mut self.registry.lock().unwrap(), registry)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

fn respond(mut request: tiny_http::Request, registry: &mut Registry) {
    let url = Url::parse(&format!("http://localhost{}", request.url())).unwrap();
    let decode = |segment| percent_decode_str(segment).decode_utf8().unwrap();
    let path = Vec::from_iter(url.path_segments().unwrap().map(decode));
    let answer = registry.answer(&Request {
        path: &Vec::from_iter(path.iter().map(AsRef::as_ref)),
        query: url.query_pairs().into_owned().collect(),
        posted: serde_json::from_reader(request.as_reader()).ok(),
    });
    let (status, body) = match answer {
        Ok(body) => (200, body),
        // A registry's error code begins with the status.
        Err(code) => (
            code / 100,
            json!({"error_code": code, "message": "refused"}),
        ),
    };
    let response = Response::from_string(body.to_string()).with_status_code(status);
    request.respond(response).unwrap();
}
