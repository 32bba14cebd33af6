//! A TCP proxy that knows enough of Kafka's protocol to make one client's requests fail.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

/// A kind of request, by its key in the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// Writes records.
    Produce = 0,
    /// Stores a group's offsets.
    OffsetCommit = 8,
    /// Forgets some of a group's offsets.
    OffsetDelete = 47,
}

/// What happens to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Nothing.
    None,
    /// The connection is cut before the broker has the request.
    LoseRequest,
    /// The broker carries it out, and the connection is cut in place of its answer.
    LoseAnswer,
    /// A [`Produce`](Api::Produce) writes nothing, and is answered with this error code.
    Refuse(i16),
}

/// Passes all on, but for the faults that it is told of. It accepts connections until it is dropped.
#[derive(Debug)]
pub struct Proxy {
    address: SocketAddr,
    faults: Arc<Faults>,
}

/// By client id and request key, with the next one last.
type Faults = Mutex<HashMap<(Vec<u8>, i16), Vec<Fault>>>;

impl Proxy {
    pub(crate) fn start(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("cannot listen");
        let address = listener.local_addr().expect("a listener has an address");
        let faults = Arc::new(Faults::default());
        let while_alive = Arc::downgrade(&faults);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(faults) = while_alive.upgrade() else {
                    break;
                };
                thread::spawn(move || relay(&client, server_port, &faults));
            }
        });
        Self { address, faults }
    }

    /// `HOST:PORT`.
    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// Sets what happens to the next requests of one kind from the clients with this `client.id`.
    pub fn inject(&self, client_id: &str, api: Api, faults: &[Fault]) {
        let faults = faults.iter().rev().copied().collect();
        lock(&self.faults).insert((client_id.into(), api as i16), faults);
    }

    /// How many of the injected faults have not happened yet.
    pub fn pending(&self, client_id: &str, api: Api) -> usize {
        lock(&self.faults)
            .get(&(client_id.into(), api as i16))
            .map_or(0, Vec::len)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.faults = Arc::default();
        // Wakes the thread that accepts.
        let _ = TcpStream::connect(self.address);
    }
}

fn relay(client: &TcpStream, server_port: u16, faults: &Faults) -> io::Result<()> {
    let server = &TcpStream::connect(("127.0.0.1", server_port))?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    // By correlation id.
    let awaited = Mutex::new(HashMap::new());
    let hang_up = || drop([client, server].map(|stream| stream.shutdown(Shutdown::Both)));
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = pass(server, client, |answer| {
                match lock(&awaited).remove(&answer[..4]) {
                    Some(Fault::LoseAnswer) => false,
                    Some(Fault::Refuse(code)) => {
                        set_produce_error(answer, code);
                        true
                    }
                    _ => true,
                }
            });
            hang_up();
        });
        let _ = pass(client, server, |request| {
            let number = |at: usize| i16::from_be_bytes([request[at], request[at + 1]]);
            let client_id = request[10..][..number(8).max(0) as usize].to_vec();
            let fault = lock(faults)
                .get_mut(&(client_id, number(0)))
                .and_then(Vec::pop);
            if let Some(Fault::Refuse(_)) = fault {
                assert!(
                    matches!((number(0), number(2)), (0, 9..=12)),
                    "not a Produce that is known"
                );
                // The last byte of the records, so that their checksum is wrong.
                request[request.len() - 4] ^= 1;
            }
            lock(&awaited).extend(fault.map(|fault| (request[4..8].to_vec(), fault)));
            fault != Some(Fault::LoseRequest)
        });
        hang_up();
    });
    Ok(())
}

/// Passes frames on, for as long as `edit` says so.
fn pass(
    mut from: &TcpStream,
    mut to: &TcpStream,
    edit: impl Fn(&mut [u8]) -> bool,
) -> io::Result<()> {
    loop {
        let mut size = [0; 4];
        from.read_exact(&mut size)?;
        let mut frame = vec![0; u32::from_be_bytes(size) as usize];
        from.read_exact(&mut frame)?;
        if !edit(&mut frame) {
            return Ok(());
        }
        to.write_all(&[&size[..], &frame].concat())?;
    }
}

/// librdkafka writes to one partition in a request. The topic's name must be below 127 bytes.
fn set_produce_error(answer: &mut [u8], code: i16) {
    // The correlation id, no tags, one topic, and the length of its name plus one.
    const NAME: usize = 4 + 1 + 1 + 1;
    let name_length = usize::from(answer[NAME - 1]) - 1;
    // Then one partition, and its number.
    answer[NAME + name_length + 1 + 4..][..2].copy_from_slice(&code.to_be_bytes());
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
