//! Reading a consumed message, whatever its headers hold.

use kconv::{Error, Header, Message, Result};
use rdkafka::message::BorrowedMessage;

use super::native::{self, RawHeader};
use crate::conversions::{unreadable, without_headers};

/// All of a message that can be read, and a data error unless that is the whole. As in Java, a
/// header's name gets U+FFFD for what is not UTF-8.
pub(crate) fn read<'a>(consumed: &'a BorrowedMessage<'_>) -> (Message<'a>, Result<()>) {
    let (mut message, mut problem) = (without_headers(consumed), None);
    let listed = native::headers(
        consumed,
        |RawHeader {
             name,
             name_has_nul,
             value,
         }| {
            let text = String::from_utf8_lossy(name);
            message
                .headers
                .push(Header::new(&*text, value.map(<[u8]>::to_vec)));
            if name_has_nul || text.as_bytes() != name {
                let fault = if name_has_nul {
                    "holds a NUL"
                } else {
                    "is not UTF-8"
                };
                problem.get_or_insert(format!(
                    "the name of header {} {fault}",
                    message.headers.len()
                ));
            }
        },
    );
    if listed.is_err() {
        problem = Some("its headers are damaged, or more than 100,000".to_owned());
    }
    let readable = problem.map_or(Ok(()), |it| Err(unreadable(Error::data(it), &message)));
    (message, readable)
}
