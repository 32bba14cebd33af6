//! Navigating a schema: its keywords, `$ref`, and the location for an error message.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::hash::{Hash, Hasher};

use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Error, Limits, Result};
use foldhash::HashMap;
use percent_encoding::percent_decode_str;

use super::resources::{Resource, Resources};
use super::{Document, Draft, Holds, Source, Types};

/// Up to this many members, searching an object is quicker than hashing.
const FEW_MEMBERS: usize = 16;
/// What one visit to a node counts against the limit on a schema's size, in bytes.
const VISIT_COST: usize = 16;
/// A longer run of schemas that each just stand for another is taken for a loop.
pub(crate) const LONGEST_CHAIN: usize = 256;
/// Stands for a draft's meta-schema, which validators know without a reference. What it describes
/// is a schema, and so is held as free-form JSON.
static ANY_VALUE: Json = Json::Boolean(true);

/// One walk over a [`Document`]: where `$ref` leads, and how much work the walk has cost.
pub(crate) struct Index<'d> {
    document: &'d Document,
    limits: &'d Limits,
    resources: Resources<'d>,
    /// By its address, the resource of each schema that lies in one with an id of its own.
    nested: HashMap<usize, Resource<'d>>,
    has_indexes: bool,
    /// What [`Node::types`] has worked out.
    types: RefCell<HashMap<usize, Types>>,
    /// The members of large objects, by the object's address.
    members: HashMap<(usize, &'d str), &'d Json>,
    spent: Cell<usize>,
}

/// A schema, or any other JSON value in a [`Document`].
#[derive(Clone, Copy)]
pub(crate) struct Node<'d> {
    pub(crate) json: &'d Json,
    source: usize,
    index: &'d Index<'d>,
}

impl<'d> Index<'d> {
    pub(crate) fn new(document: &'d Document, limits: &'d Limits) -> Self {
        let mut index = Self {
            document,
            limits,
            resources: Resources::new(document),
            nested: HashMap::default(),
            has_indexes: false,
            types: RefCell::default(),
            members: HashMap::default(),
            spent: Cell::new(0),
        };
        for (position, source) in document.sources.iter().enumerate() {
            index.add(
                index.resources.source(position),
                &source.json,
                Holds::Schemas,
            );
        }
        index
    }

    pub(crate) fn root(&'d self) -> Node<'d> {
        Node {
            json: self.document.json(),
            source: 0,
            index: self,
        }
    }

    /// Counts work, in bytes of the schema with its reuse written out.
    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        self.limits.check_schema_bytes(self.spent.get())
    }

    pub(crate) fn spent(&self) -> usize {
        self.spent.get()
    }

    /// Starts the count anew, for another walk.
    pub(crate) fn forget_spent(&self) {
        self.spent.set(0);
    }

    fn add(&mut self, mut resource: Resource<'d>, json: &'d Json, holds: Holds) {
        for item in json.as_array().unwrap_or_default() {
            self.add(resource, item, holds);
        }
        let (members, source) = (
            json.as_object().unwrap_or_default(),
            &self.document.sources[resource.source],
        );
        if holds == Holds::Schemas && !members.is_empty() {
            resource = self.resources.enter(json, resource, source.draft);
            self.has_indexes |= json.get("connect.index").is_some();
            if !std::ptr::eq(resource.json, &source.json) {
                self.nested.insert(address(json), resource);
            }
        }
        for (name, value) in members {
            if members.len() > FEW_MEMBERS {
                self.members.insert((address(json), name), value);
            }
            let inner = match holds {
                Holds::Schemas => Holds::of(name),
                Holds::NamedSchemas => Holds::Schemas,
                Holds::Data => Holds::Data,
            };
            self.add(resource, value, inner);
        }
    }
}

impl<'d> Node<'d> {
    /// Identifies the node during a walk.
    pub(crate) fn address(self) -> usize {
        address(self.json)
    }

    pub(crate) fn draft(self) -> Draft {
        self.own_source().draft
    }

    pub(crate) fn limits(self) -> &'d Limits {
        self.index.limits
    }

    /// Counts one visit to the node as work.
    pub(crate) fn visit(self) -> Result<()> {
        self.spend(VISIT_COST)
    }

    /// See [`Index::spend`].
    pub(crate) fn spend(self, bytes: usize) -> Result<()> {
        self.index.spend(bytes)
    }

    pub(super) fn known_types(self) -> &'d RefCell<HashMap<usize, Types>> {
        &self.index.types
    }

    /// Whether a converter wrote this property. It gives each an index, but for a reference.
    pub(crate) fn is_from_connect_field(self) -> bool {
        self.has("connect.index") || self.index.has_indexes && self.has("$ref")
    }

    /// A keyword's value, or any object's member.
    pub(crate) fn get(self, name: &str) -> Option<Self> {
        let json = match self.json.as_object()?.len() {
            ..=FEW_MEMBERS => self.json.get(name)?,
            _ => self.index.members.get(&(self.address(), name))?,
        };
        Some(Self { json, ..self })
    }

    pub(crate) fn has(self, keyword: &str) -> bool {
        self.get(keyword).is_some()
    }

    pub(crate) fn text(self, keyword: &str) -> Option<&'d str> {
        self.get(keyword)?.json.as_str()
    }

    pub(crate) fn is_false(self, keyword: &str) -> bool {
        self.get(keyword)
            .is_some_and(|value| value.json.as_bool() == Some(false))
    }

    /// An array's items.
    pub(crate) fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.json
            .as_array()
            .unwrap_or_default()
            .iter()
            .map(move |json| Self { json, ..self })
    }

    /// An object's members.
    pub(crate) fn members(self) -> impl ExactSizeIterator<Item = (&'d str, Self)> + Clone {
        let members = self.json.as_object().unwrap_or_default().iter();
        members.map(move |(name, json)| (&**name, Self { json, ..self }))
    }

    /// The items under a keyword such as `oneOf`, if it is there.
    pub(crate) fn list(self, keyword: &str) -> Result<Option<Vec<Self>>> {
        let Some(list) = self.get(keyword) else {
            return Ok(None);
        };
        list.json
            .as_array()
            .ok_or_else(|| self.fault(keyword, "must be an array"))?;
        self.index.spend(list.items().len())?;
        Ok(Some(list.items().collect()))
    }

    /// The items under a keyword, of which there are none unless it holds an array.
    pub(crate) fn each(self, keyword: &str) -> impl Iterator<Item = Self> + use<'d> {
        self.get(keyword).into_iter().flat_map(Self::items)
    }

    /// Where `$ref` leads, if there is one.
    pub(crate) fn target(self) -> Result<Option<Self>> {
        self.get("$ref").map(|_| self.follow("$ref")).transpose()
    }

    /// The first schema on the way through `$ref` that has none.
    pub(crate) fn resolved(self) -> Result<Self> {
        self.settle(self, |node| node.target())
    }

    /// Takes `step` from `start` until it gives nothing, or has run in a circle.
    pub(crate) fn settle<T>(
        self,
        start: T,
        mut step: impl FnMut(&T) -> Result<Option<T>>,
    ) -> Result<T> {
        let mut current = start;
        for _ in 0..LONGEST_CHAIN {
            self.visit()?;
            match step(&current)? {
                Some(next) => current = next,
                None => return Ok(current),
            }
        }
        Err(self.fault("$ref", "leads in a circle, and never to a type"))
    }

    /// Where the reference under a keyword leads. Nothing is ever fetched.
    pub(crate) fn follow(self, keyword: &str) -> Result<Self> {
        let reference = self
            .text(keyword)
            .ok_or_else(|| self.fault(keyword, "must be a string"))?;
        self.index.spend(reference.len())?;
        let (name, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let Index {
            resources, nested, ..
        } = self.index;
        let from = nested
            .get(&self.address())
            .copied()
            .unwrap_or(resources.source(self.source));
        let candidates = resources.named(name, from);
        if candidates.is_empty() && Draft::at(reference).is_some() {
            return Ok(Self {
                json: &ANY_VALUE,
                ..self
            });
        }
        if candidates.is_empty() {
            let problem = format_args!("names {}, which the registry did not supply", Quoted(name));
            let help = "register that schema, and list it under this name among the references";
            return Err(self.fault(keyword, problem).with_help(help));
        }
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let target = candidates.into_iter().find_map(|resource| {
            let root = Self {
                json: resource.json,
                source: resource.source,
                ..self
            };
            match fragment.strip_prefix('/') {
                _ if fragment.is_empty() => Some(root),
                Some(pointer) => pointer.split('/').try_fold(root, Self::step),
                None => resources
                    .anchor(resource, &fragment)
                    .map(|json| Self { json, ..root }),
            }
        });
        target.ok_or_else(|| {
            self.fault(
                keyword,
                format_args!("finds nothing at {}", Quoted(reference)),
            )
        })
    }

    /// A data error that names a keyword of this schema, and where that stands.
    #[cold]
    pub(crate) fn fault(self, keyword: &str, problem: impl fmt::Display) -> Error {
        Error::data(format!("{} at {} {problem}", Quoted(keyword), self.place()))
    }

    /// The node's JSON pointer, in backticks.
    pub(crate) fn place(self) -> String {
        let Source { name, json, .. } = self.own_source();
        let mut steps = Vec::new();
        find(json, self.json, &mut steps);
        Quoted(&steps.iter().rfold(format!("{name}#"), |pointer, step| {
            format!("{pointer}/{step}")
        }))
        .to_string()
    }

    fn own_source(self) -> &'d Source {
        &self.index.document.sources[self.source]
    }

    fn step(self, token: &str) -> Option<Self> {
        // RFC 6901 unescapes `~1` first, so that `~01` becomes `~1` and not `/`.
        match &*token.replace("~1", "/").replace("~0", "~") {
            // Real schemas point to `#/$defs/x` but spell the keyword `definitions`, and Java
            // accepts that.
            "$defs" => self.get("$defs").or(self.get("definitions")),
            name => self.get(name).or_else(|| {
                let json = self.json.as_array()?.get(name.parse::<usize>().ok()?)?;
                Some(Self { json, ..self })
            }),
        }
    }
}

/// Nodes are equal if they stand in the same place.
impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

fn address(json: &Json) -> usize {
    std::ptr::from_ref(json).addr()
}

/// Collects the steps from `json` to `wanted`, last first, and says whether there are any.
fn find(json: &Json, wanted: &Json, steps: &mut Vec<String>) -> bool {
    let step = match json {
        _ if std::ptr::eq(json, wanted) => return true,
        Json::Array(items) => items
            .iter()
            .position(|item| find(item, wanted, steps))
            .map(|at| at.to_string()),
        Json::Object(members) => (members.iter().find(|(_, value)| find(value, wanted, steps)))
            .map(|(name, _)| name.replace('~', "~0").replace('/', "~1")),
        _ => None,
    };
    step.map(|step| steps.push(step)).is_some()
}
