//! The files of a `FileDescriptorSet`, each as a registry takes it: its descriptor in base64.
//!
//! The bytes are filtered and not decoded, since `prost_types` would drop custom options.

use converter_core::text::{Quoted, base64, closest};
use converter_core::{Error, Limits, Result};
use prost::Message as _;
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};

use crate::decode::Input;
use crate::schema::{built_in, names};
use crate::wire::WireType;

pub(super) struct Files {
    /// The file that defines the message.
    pub(super) own: String,
    /// The paths and the texts of the others. A registry knows the built-in ones.
    pub(super) others: Vec<(String, String)>,
}

#[derive(prost::Message)]
struct DescriptorSet {
    #[prost(bytes = "vec", repeated, tag = 1)]
    files: Vec<Vec<u8>>,
}

/// The descriptors that have something to leave out.
#[derive(Clone, Copy)]
enum Described {
    File,
    Message,
    Field,
}

impl Files {
    pub(super) fn read(set: &[u8], full_name: &str, limits: &Limits) -> Result<Self> {
        let (mut own, mut others, mut known) = (None, Vec::new(), Vec::new());
        for bytes in DescriptorSet::decode(set).map_err(not_a_set)?.files {
            // Decoding also bounds the depth of the messages, for the recursions below.
            let file = FileDescriptorProto::decode(&*bytes).map_err(not_a_set)?;
            let text = base64::encode(&as_registered(Described::File, &bytes, limits)?);
            let first = known.len();
            add_names(file.package(), &file.message_type, &mut known);
            if known[first..].iter().any(|name| name == full_name) {
                own = Some(text);
            } else if built_in::text(file.name()).is_none() {
                others.push((file.name().to_owned(), text));
            }
        }
        let own = own.ok_or_else(|| no_message(full_name, &known))?;
        Ok(Self { own, others })
    }
}

fn add_names(scope: &str, messages: &[DescriptorProto], known: &mut Vec<String>) {
    for message in messages {
        let name = names::join(scope, message.name());
        add_names(&name, &message.nested_type, known);
        known.push(name);
    }
}

/// Leaves out the comments and positions, and each `json_name` that the compiler has filled in. With
/// them, a registry would take the file for another schema than its `.proto` text.
fn as_registered(described: Described, bytes: &[u8], limits: &Limits) -> Result<Vec<u8>> {
    use Described::{Field, File, Message};
    let (mut input, mut out) = (Input(bytes), Vec::new());
    while !input.is_empty() {
        let start = input.0;
        let tag = input.tag()?;
        let (mut contents, after_tag) = (input, input.0);
        input = input.skip(tag, 0, limits)?;
        let is_delimited = WireType::of_tag(tag) == Some(WireType::Delimited);
        // The numbers are those of `descriptor.proto`.
        let part = match (described, tag >> 3) {
            (File, 9) => continue,
            (Field, 10) if has_default_json_name(bytes) => continue,
            (File, 4) | (Message, 3) if is_delimited => Message,
            (File, 7) | (Message, 2 | 6) if is_delimited => Field,
            _ => {
                out.extend(&start[..start.len() - input.0.len()]);
                continue;
            }
        };
        let part = as_registered(part, contents.delimited()?, limits)?;
        out.extend(&start[..start.len() - after_tag.len()]);
        prost::encode_length_delimiter(part.len(), &mut out).map_err(not_a_set)?;
        out.extend(part);
    }
    Ok(out)
}

/// The default is the field's name in camel case.
fn has_default_json_name(field: &[u8]) -> bool {
    let field = FieldDescriptorProto::decode(field).unwrap_or_default();
    let mut words = field.name().split('_');
    let mut default = words.next().unwrap_or_default().to_owned();
    for mut letters in words.map(str::chars) {
        default.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        default.extend(letters);
    }
    field.json_name() == default
}

fn not_a_set(error: impl std::error::Error) -> Error {
    Error::data(format!("the bytes are no descriptor set: {error}"))
        .with_help("give the file that `prost_build::Config::file_descriptor_set_path` names")
}

fn no_message(full_name: &str, known: &[String]) -> Error {
    let error = Error::data(format!(
        "the descriptor set has no message {}",
        Quoted(full_name)
    ));
    let known = || known.iter().map(String::as_str);
    let in_a_package = known().find(|name| names::short(name) == names::short(full_name));
    match in_a_package.or_else(|| closest(full_name, known())) {
        Some(meant) => error.with_help(format!("did you mean {}?", Quoted(meant))),
        None => error,
    }
}
