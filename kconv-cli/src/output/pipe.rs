//! Knowing that a pipe's reader has got what was written.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};

use super::Pipe;

/// Nothing signals that a pipe has become empty.
const PAUSE_MILLIS: u8 = 2;

/// Waits until the pipe is empty or has no reader. Only Linux tells the writing
/// end how much is unread; elsewhere that is always nothing.
pub(super) fn wait_until_read(pipe: &File) -> io::Result<Pipe> {
    loop {
        let is_empty = rustix::io::ioctl_fionread(pipe)? == 0;
        // A closed pipe is reported though no event is asked for.
        let mut watched = [PollFd::new(pipe.as_fd(), PollFlags::empty())];
        match poll(&mut watched, if is_empty { 0 } else { PAUSE_MILLIS }) {
            Ok(0) if is_empty => return Ok(Pipe::Open),
            Ok(0) | Err(Errno::EINTR) => {}
            Ok(_) => return Ok(Pipe::Closed),
            Err(error) => return Err(error.into()),
        }
    }
}
