//! The replication stream, with version 1 of pgoutput's messages.
//!
//! PostgreSQL's manual has the formats, under "Streaming Replication Protocol" and "Logical
//! Replication Message Formats".

use kconv::Result;
use kconv::debezium::Operation;

use super::cursor::{Cursor, malformed};
use super::{EPOCH_MICROS, Lsn, RowFormat, Values};

/// The body of one `CopyData` from the server.
#[derive(Debug)]
pub(crate) enum Packet<'a> {
    Data {
        lsn: Lsn,
        message: Message<'a>,
    },
    /// Every transaction that commits before `lsn` has been sent.
    Keepalive {
        lsn: Lsn,
        wants_reply: bool,
    },
}

/// Times are microseconds since 1970.
#[derive(Debug)]
pub(crate) enum Message<'a> {
    Begin {
        commit_lsn: Lsn,
        time: i64,
        xid: u32,
    },
    Commit {
        end_lsn: Lsn,
    },
    Origin {
        lsn: Lsn,
        name: &'a str,
    },
    Relation(Relation<'a>),
    /// For a domain, the names are those of its base. `pg_catalog` is the empty schema.
    Type {
        oid: u32,
        schema: &'a str,
        name: &'a str,
    },
    Change(Change<'a>),
    Truncate {
        relations: Vec<u32>,
    },
    Logical {
        is_transactional: bool,
        prefix: &'a str,
        content: &'a [u8],
    },
}

/// A table, as it was when the changes that follow were made.
#[derive(Debug)]
pub(crate) struct Relation<'a> {
    pub(crate) oid: u32,
    pub(crate) schema: &'a str,
    pub(crate) name: &'a str,
    /// `pg_class.relreplident`.
    pub(crate) identity: u8,
    pub(crate) columns: Vec<RelationColumn<'a>>,
}

#[derive(Debug)]
pub(crate) struct RelationColumn<'a> {
    pub(crate) is_in_identity: bool,
    pub(crate) name: &'a str,
    pub(crate) type_oid: u32,
    pub(crate) modifier: i32,
}

/// An insert, an update or a delete.
#[derive(Debug)]
pub(crate) struct Change<'a> {
    pub(crate) relation: u32,
    pub(crate) operation: Operation,
    pub(crate) old: Option<Tuple<'a>>,
    pub(crate) new: Option<Tuple<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuple<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) format: RowFormat,
}

impl<'a> Packet<'a> {
    pub(crate) fn parse(body: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor(body);
        let (tag, lsn) = (cursor.u8()?, Lsn(cursor.u64()?));
        match tag {
            b'w' => {
                let _end_of_log_and_clock = cursor.array::<16>()?;
                let message = Message::parse(cursor)?;
                Ok(Self::Data { lsn, message })
            }
            b'k' => {
                let _clock = cursor.u64()?;
                let wants_reply = cursor.u8()? != 0;
                Ok(Self::Keepalive { lsn, wants_reply })
            }
            _ => Err(unknown(tag)),
        }
    }
}

impl<'a> Message<'a> {
    fn parse(mut cursor: Cursor<'a>) -> Result<Self> {
        // The fields of each struct below are read in the order in which they are written.
        Ok(match cursor.u8()? {
            b'I' => Self::Change(Change::parse(cursor, Operation::Create)?),
            b'U' => Self::Change(Change::parse(cursor, Operation::Update)?),
            b'D' => Self::Change(Change::parse(cursor, Operation::Delete)?),
            b'B' => Self::Begin {
                commit_lsn: Lsn(cursor.u64()?),
                time: cursor.u64()?.cast_signed().saturating_add(EPOCH_MICROS),
                xid: cursor.u32()?,
            },
            b'C' => {
                let _flags_and_start = cursor.array::<9>()?;
                Self::Commit {
                    end_lsn: Lsn(cursor.u64()?),
                }
            }
            b'O' => Self::Origin {
                lsn: Lsn(cursor.u64()?),
                name: cursor.text()?,
            },
            b'R' => Self::Relation(Relation::parse(cursor)?),
            b'Y' => Self::Type {
                oid: cursor.u32()?,
                schema: cursor.text()?,
                name: cursor.text()?,
            },
            b'T' => {
                let (count, _options) = (cursor.u32()?, cursor.u8()?);
                let relations = (0..count).map(|_| cursor.u32()).collect::<Result<_>>()?;
                Self::Truncate { relations }
            }
            b'M' => {
                let (flags, _lsn) = (cursor.u8()?, cursor.u64()?);
                let (prefix, length) = (cursor.text()?, cursor.u32()?);
                Self::Logical {
                    is_transactional: flags & 1 != 0,
                    prefix,
                    content: cursor.bytes(length)?,
                }
            }
            tag => return Err(unknown(tag)),
        })
    }
}

impl<'a> Relation<'a> {
    fn parse(mut cursor: Cursor<'a>) -> Result<Self> {
        let (oid, schema, name) = (cursor.u32()?, cursor.text()?, cursor.text()?);
        let (identity, count) = (cursor.u8()?, cursor.u16()?);
        let column = |_| {
            Ok(RelationColumn {
                is_in_identity: cursor.u8()? & 1 != 0,
                name: cursor.text()?,
                type_oid: cursor.u32()?,
                modifier: cursor.u32()?.cast_signed(),
            })
        };
        let columns = (0..count).map(column).collect::<Result<_>>()?;
        Ok(Self {
            oid,
            schema,
            name,
            identity,
            columns,
        })
    }
}

impl<'a> Change<'a> {
    #[inline]
    fn parse(mut cursor: Cursor<'a>, operation: Operation) -> Result<Self> {
        let relation = cursor.u32()?;
        let old = match cursor.0.first() {
            Some(b'K') => Some(Tuple::parse(&mut cursor, RowFormat::IdentityOnly)?),
            Some(b'O') => Some(Tuple::parse(&mut cursor, RowFormat::Logged)?),
            _ => None,
        };
        let new = match cursor.0.first() {
            Some(b'N') => Some(Tuple::parse(&mut cursor, RowFormat::Logged)?),
            _ => None,
        };
        match (operation, old, new) {
            (Operation::Create, None, Some(_))
            | (Operation::Update, _, Some(_))
            | (Operation::Delete, Some(_), None) => Ok(Self {
                relation,
                operation,
                old,
                new,
            }),
            _ => Err(malformed("a change has other rows than its kind should")),
        }
    }
}

impl<'a> Tuple<'a> {
    #[inline]
    fn parse(cursor: &mut Cursor<'a>, format: RowFormat) -> Result<Self> {
        let _kind = cursor.u8()?;
        let rest = Values::new(cursor.0, format)?.skip_all()?;
        let bytes = &cursor.0[..cursor.0.len() - rest.len()];
        cursor.0 = rest;
        Ok(Self { bytes, format })
    }
}

#[cold]
fn unknown(tag: u8) -> kconv::Error {
    malformed(format_args!("it is of the unknown kind {tag:#04x}"))
}
