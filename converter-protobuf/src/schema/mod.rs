//! Protobuf's own schemas: one file as it is spelled, and files linked into a pool of types.

pub(crate) mod built_in;
mod descriptor;
mod editions;
mod link;
pub(crate) mod names;
mod options;
mod parse;
mod pool;
mod print;
mod scalar;
mod source;
mod text;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

pub(crate) use pool::{
    EnumId, EnumType, FieldType, LinkedField, MessageId, MessageType, Pool, WellKnown,
};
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
    pub(crate) extensions: Vec<Extension>,
    pub(crate) comments: Comments,
}

/// What is printed above a top-level type, by its name, and above its members, by `Type.member`.
pub(crate) type Comments = BTreeMap<String, String>;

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
    pub(crate) extensions: Vec<Extension>,
    /// The ranges for extensions are among these.
    pub(crate) reserved: Reserved,
    /// The entry of a `map<>`, and no message that only looks like one.
    pub(crate) is_map: bool,
    /// The entry behind a `map<>` in a text, which message indexes do not count.
    pub(crate) is_implied: bool,
}

/// Numbers that no field or constant may take.
pub(crate) type Reserved = Vec<RangeInclusive<i32>>;

/// A field of an `extend` block.
#[derive(Debug, PartialEq)]
pub(crate) struct Extension {
    pub(crate) extendee: String,
    pub(crate) field: Field<TypeName>,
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
    /// Whether a message lies between two tags, and not behind its length.
    pub(crate) is_group: bool,
    pub(crate) is_extension: bool,
    /// As a descriptor spells it.
    pub(crate) default: Option<String>,
    pub(crate) params: Params,
}

impl<T> Field<T> {
    /// A field of proto3 without options.
    pub(crate) fn new(name: String, number: u32, label: Label, of_type: T) -> Self {
        Self {
            name,
            number,
            label,
            of_type,
            is_packed: true,
            is_group: false,
            is_extension: false,
            default: None,
            params: Params::default(),
        }
    }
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
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Enum {
    pub(crate) name: String,
    pub(crate) constants: Vec<(String, i32)>,
    pub(crate) reserved: Reserved,
    /// Whether a number that it lacks is an unknown field, as in proto2.
    pub(crate) is_closed: bool,
}

impl Enum {
    /// Moves the constant 0 to the front, since proto3 leaves a zero out and reads an absent field
    /// as the first constant. If there is none, one is added, named `name` if that is given.
    pub(crate) fn put_zero_first(&mut self, name: Option<&str>) {
        match self.constants.iter().position(|&(_, number)| number == 0) {
            Some(zero) => self.constants[..=zero].rotate_right(1),
            None => {
                let unspecified = || format!("{}_UNSPECIFIED", self.name.to_ascii_uppercase());
                self.constants
                    .insert(0, (name.map_or_else(unspecified, str::to_owned), 0));
            }
        }
    }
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
        self.0
            .iter()
            .map(|(key, value)| key.len() + value.len())
            .sum()
    }

    /// The value of `key`. The params are a Protobuf map, so the last entry with a key wins.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0
            .iter()
            .rfind(|(known, _)| known == key)
            .map(|(_, value)| value.as_str())
    }
}
