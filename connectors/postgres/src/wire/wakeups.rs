//! Keeping a socket from waking the runtime for each packet.
//!
//! The server sends each change by itself. The runtime's thread would wake for every one, though
//! nobody is reading yet, and that took an eighth of a busy stream's processor time.

use kconv::Result;
use socket2::{SockRef, Socket};
use tokio::net::TcpStream;

use super::frames::lost;

/// So many bytes wake the runtime even while wake-ups are held.
const MOST_HELD_BYTES: i32 = 32 << 10;

/// A second handle on a connection's socket.
pub(crate) struct Wakeups(Socket);

impl Wakeups {
    pub(super) fn of(socket: &TcpStream) -> Result<Self> {
        SockRef::from(socket).try_clone().map(Self).map_err(lost)
    }

    /// Until [`resume`](Self::resume), a read may wait though some bytes have come.
    pub(crate) fn hold(&self) {
        self.set_low_water_mark(MOST_HELD_BYTES);
    }

    /// The system reports at once any bytes that have come meanwhile.
    pub(crate) fn resume(&self) {
        self.set_low_water_mark(1);
    }

    /// A system that refuses this only wakes the runtime more often.
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "no crate of ours sets `SO_RCVLOWAT`")]
    fn set_low_water_mark(&self, bytes: i32) {
        use std::os::fd::AsRawFd;
        let (level, name) = (libc::SOL_SOCKET, libc::SO_RCVLOWAT);
        let (value, size) = ((&raw const bytes).cast(), size_of_val(&bytes) as _);
        // SAFETY: the socket is open, and the value is an `int` that outlives the call.
        unsafe { libc::setsockopt(self.0.as_raw_fd(), level, name, value, size) };
    }

    /// Only Linux is known to report the bytes that were held.
    #[cfg(not(target_os = "linux"))]
    fn set_low_water_mark(&self, _: i32) {
        let _ = &self.0;
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::time::Duration;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;
    use tokio::time::timeout;

    use super::*;

    #[tokio::test]
    async fn bytes_that_were_held_are_read_with_no_further_packet() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let mut client = TcpStream::connect(address).await.unwrap();
        let (mut server, _) = listener.accept().await.unwrap();
        let wakeups = Wakeups::of(&client).unwrap();

        wakeups.hold();
        server.write_u8(7).await.unwrap();
        let early = timeout(Duration::from_millis(100), client.read_u8()).await;
        assert!(early.is_err());

        wakeups.resume();
        let read = timeout(Duration::from_secs(60), client.read_u8()).await;
        assert_eq!(read.unwrap().unwrap(), 7);
    }
}
