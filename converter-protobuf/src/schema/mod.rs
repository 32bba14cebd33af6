//! Protobuf's own schemas: one file as it is spelled, and files linked into a pool of types.

pub(crate) mod built_in;
mod descriptor;
mod link;
pub(crate) mod names;
mod options;
mod parse;
mod pool;
mod print;
mod scalar;
mod source;
mod text;

pub(crate) use pool::{EnumId, FieldType, LinkedField, MessageId, MessageType, Pool, WellKnown};
pub(crate) use scalar::Scalar;
pub(crate) use source::unescape;

/// The highest number that a field can have.
pub(crate) const MAX_FIELD_NUMBER: u32 = (1 << 29) - 1;

/// A `.proto` file, less all that means nothing to Connect.
#[derive(Debug, Default)]
pub(crate) struct File {
    pub(crate) is_proto2: bool,
    /// Empty if there is none.
    pub(crate) package: String,
    pub(crate) imports: Vec<Import>,
    pub(crate) messages: Vec<Message>,
    pub(crate) enums: Vec<Enum>,
}

#[derive(Debug)]
pub(crate) struct Import {
    pub(crate) path: String,
    pub(crate) is_public: bool,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Message {
    pub(crate) name: String,
    /// In the order of the text, the members of oneofs among them.
    pub(crate) fields: Vec<Field<TypeName>>,
    pub(crate) oneofs: Vec<String>,
    pub(crate) messages: Vec<Message>,
    pub(crate) enums: Vec<Enum>,
    /// The entry behind a `map<>` in a text, which message indexes do not count.
    pub(crate) is_implied: bool,
}

/// A field, whose type is a [`TypeName`] until it is linked.
#[derive(Debug, PartialEq)]
pub(crate) struct Field<T> {
    pub(crate) name: String,
    pub(crate) number: u32,
    pub(crate) label: Label,
    pub(crate) of_type: T,
    /// Whether a list of numbers is written as one run.
    pub(crate) is_packed: bool,
    /// As a descriptor spells it.
    pub(crate) default: Option<String>,
    pub(crate) params: Params,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    /// proto3's field without a label, whose zero is not written.
    Plain,
    Optional,
    Required,
    Repeated,
    /// A member of the message's oneof at this position.
    Member(usize),
}

#[derive(Debug, PartialEq)]
pub(crate) enum TypeName {
    Scalar(Scalar),
    Named(String),
    Group,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Enum {
    pub(crate) name: String,
    pub(crate) constants: Vec<(String, i32)>,
}

/// The `params` of a field's option `(confluent.field_meta)`, in order.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Params(Vec<(String, String)>);

impl Params {
    pub(crate) const CONNECT_TYPE: &str = "connect.type";
    pub(crate) const CONNECT_NAME: &str = "connect.name";
    pub(crate) const PRECISION: &str = "precision";
    pub(crate) const SCALE: &str = "scale";

    pub(crate) fn push(&mut self, key: &str, value: impl Into<String>) {
        self.0.push((key.to_owned(), value.into()));
    }

    pub(crate) fn text_size(&self) -> usize {
        self.0.iter().map(|(key, value)| key.len() + value.len()).sum()
    }

    /// They are a map, so the last of a key counts.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }
}
