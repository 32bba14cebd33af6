//! The strict check: whether a registered schema accepts all that a derived one does.

use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Error, Limits, Result};
use foldhash::{HashMap, HashSet};

use super::{Document, Draft, Index, KEYWORDS_BY_TYPE, Node, Types};

/// One level of data takes a few calls: for an optional, for a branch and for its parts.
const CALLS_PER_LEVEL: usize = 4;
const ALL_TYPES: [&str; 6] = ["null", "boolean", "number", "string", "array", "object"];
/// Keywords whose effect cannot be told from a derived schema.
const CONDITIONS: [&str; 6] = [
    "not",
    "if",
    "unevaluatedProperties",
    "unevaluatedItems",
    "$recursiveRef",
    "$dynamicRef",
];

/// What the check takes into account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// All that validation does.
    Validation,
    /// What Java's check does.
    Java,
    /// The same, but for `required` and for nulls.
    JavaIfPresent,
}

/// Fails if `registered` can refuse a value that `derived`, a text of ours, allows.
pub(crate) fn check_accepts(
    registered: &Document,
    derived: &Document,
    strictness: Strictness,
    limits: &Limits,
) -> Result<()> {
    let (registered, derived) = (Index::new(registered, limits), Index::new(derived, limits));
    let mut check = Check {
        limits,
        strictness,
        verdicts: HashMap::default(),
        calls: 0,
    };
    check
        .accepts(registered.root(), Some(derived.root()))
        .map_err(|refusal| {
            let error = match refusal {
                Refusal::Keyword {
                    node,
                    keyword,
                    problem,
                } => node.fault(keyword, problem),
                Refusal::Fault(error) => return error,
            };
            error
                .context("it does not accept all that the data's schema allows")
                .with_help(
                    "register a schema that fits, or turn off `latest.compatibility.strict` or \
             `id.compatibility.strict`",
                )
        })
}

struct Check<'d> {
    limits: &'d Limits,
    strictness: Strictness,
    /// A pair that is still being compared counts as accepted, which settles recursion.
    verdicts: HashMap<(usize, Option<usize>), Verdict<'d>>,
    calls: usize,
}

type Verdict<'d> = Result<(), Refusal<'d>>;

/// Most refusals concern a branch that is passed over, so their place is not looked up yet.
#[derive(Clone)]
enum Refusal<'d> {
    Keyword {
        node: Node<'d>,
        keyword: &'d str,
        problem: String,
    },
    Fault(Error),
}

impl From<Error> for Refusal<'_> {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

fn refuse<'d>(node: Node<'d>, keyword: &'d str, problem: impl Into<String>) -> Verdict<'d> {
    Err(Refusal::Keyword {
        node,
        keyword,
        problem: problem.into(),
    })
}

impl<'d> Check<'d> {
    /// Whether `theirs` accepts every value of `ours`. `None` stands for any value at all.
    fn accepts(&mut self, theirs: Node<'d>, ours: Option<Node<'d>>) -> Verdict<'d> {
        if self.strictness == Strictness::Validation {
            theirs.resolved()?;
            let mut chain = std::iter::successors(Some(theirs), |it| it.target().ok().flatten());
            let has_siblings = |it: &Node<'_>| it.has("$ref") && it.members().len() > 1;
            if let Some(schema) = chain.find(|it| it.draft() > Draft::V7 && has_siblings(it)) {
                return refuse(schema, "$ref", "has other keywords beside it");
            }
        }
        let (theirs, ours) = (theirs.resolved()?, ours.map(Node::resolved).transpose()?);
        let our_type = ours.and_then(|ours| ours.text("type"));
        if self.strictness == Strictness::JavaIfPresent && our_type == Some("null") {
            return Ok(());
        }
        let pair = (theirs.address(), ours.map(Node::address));
        if let Some(verdict) = self.verdicts.get(&pair) {
            return verdict.clone();
        }
        self.verdicts.insert(pair, Ok(()));
        self.limits.check_nesting(self.calls / CALLS_PER_LEVEL)?;
        self.calls += 1;
        let verdict = match ours.map(|ours| ours.list("oneOf")).transpose()?.flatten() {
            Some(branches) => branches
                .into_iter()
                .try_for_each(|ours| self.accepts(theirs, Some(ours))),
            None => self
                .combinations(theirs, ours)
                .and_then(|()| self.values(theirs, ours)),
        };
        self.calls -= 1;
        self.verdicts.insert(pair, verdict.clone());
        verdict
    }

    fn combinations(&mut self, theirs: Node<'d>, ours: Option<Node<'d>>) -> Verdict<'d> {
        if theirs.allows_nothing() {
            return refuse(theirs, "false", "allows no value");
        }
        if let Some(keyword) = CONDITIONS.into_iter().find(|keyword| theirs.has(keyword)) {
            return refuse(theirs, keyword, "may refuse some values");
        }
        for part in theirs.list("allOf")?.unwrap_or_default() {
            self.accepts(part, ours)?;
        }
        for keyword in ["oneOf", "anyOf"] {
            let Some(branches) = theirs.list(keyword)? else {
                continue;
            };
            let our_types = ours.map_or(Types::ALL, Node::types) & !Types::NULL;
            let overlapping = branches
                .iter()
                .filter(|branch| branch.types().meets(our_types))
                .count();
            // `oneOf` refuses a value that matches two branches.
            if self.strictness == Strictness::Validation && keyword == "oneOf" && overlapping > 1 {
                return refuse(theirs, keyword, "has branches that may overlap");
            }
            let mut verdict = refuse(theirs, keyword, "has no branch");
            for branch in branches {
                verdict = self.accepts(branch, ours);
                if !matches!(verdict, Err(Refusal::Keyword { .. })) {
                    break;
                }
            }
            verdict?;
        }
        Ok(())
    }

    fn values(&mut self, theirs: Node<'d>, ours: Option<Node<'d>>) -> Verdict<'d> {
        let symbols = ours.map(Node::symbols).transpose()?.flatten();
        let types = match ours.and_then(|ours| ours.text("type")) {
            Some(name) => vec![name],
            None if symbols.is_some() => vec!["string"],
            None => ALL_TYPES.into(),
        };
        if let Some(allowed) = theirs.symbols()? {
            let allowed: HashSet<_> = allowed.iter().map(|symbol| symbol.json).collect();
            let fits = match &symbols {
                Some(symbols) => symbols.iter().all(|symbol| allowed.contains(symbol.json)),
                None => types == ["null"] && allowed.contains(&Json::Null),
            };
            if !fits {
                let keyword = if theirs.has("enum") { "enum" } else { "const" };
                return refuse(theirs, keyword, "lacks values that the data may have");
            }
        }
        types.into_iter().try_for_each(|name| {
            check_type(theirs, name, self.strictness)?;
            match (name, theirs.get("items")) {
                ("array", Some(items)) => {
                    self.accepts(items, ours.and_then(|ours| ours.get("items")))
                }
                ("object", _) => self.members(theirs, ours),
                _ => Ok(()),
            }
        })
    }

    fn members(&mut self, theirs: Node<'d>, ours: Option<Node<'d>>) -> Verdict<'d> {
        let property = |object: Node<'d>, name| object.get("properties")?.get(name);
        let their_others = theirs.get("additionalProperties");
        for (name, field) in ours.map(Node::properties).transpose()?.unwrap_or_default() {
            if let Some(place) = property(theirs, name).or(their_others) {
                self.accepts(place, Some(field))?;
            }
        }
        if ours.is_some_and(|ours| ours.is_false("additionalProperties")) {
            return Ok(());
        }
        // An open object may have any further member, so their other properties must accept it.
        let our_others = ours.and_then(|ours| ours.get("additionalProperties"));
        for (name, place) in theirs.properties()? {
            let is_further = ours.and_then(|ours| property(ours, name)).is_none();
            if is_further && self.accepts(place, our_others).is_err() {
                let problem = format!("has {}, which the data's open object lacks", Quoted(name));
                return refuse(theirs, "properties", problem);
            }
        }
        their_others.map_or(Ok(()), |others| self.accepts(others, our_others))
    }
}

/// Checks that a schema allows a type, and puts no bound on it.
fn check_type<'d>(theirs: Node<'d>, name: &str, strictness: Strictness) -> Verdict<'d> {
    // `number` includes the integers, and its keywords apply to them.
    let family = if name == "integer" { "number" } else { name };
    if let Some(allowed) = theirs.get("type") {
        let mut names = allowed
            .items()
            .chain([allowed])
            .filter_map(|allowed| allowed.json.as_str());
        if !names.any(|allowed| allowed == name || allowed == family) {
            return refuse(theirs, "type", format!("does not allow the type {name}"));
        }
    }
    let keywords = KEYWORDS_BY_TYPE
        .iter()
        .filter(|(owner, _)| *owner == family);
    let mut keywords = keywords
        .flat_map(|(_, keywords)| *keywords)
        .filter(|&&it| match it {
            "format" => strictness == Strictness::Validation && theirs.draft() <= Draft::V7,
            "required" => strictness != Strictness::JavaIfPresent,
            _ => true,
        });
    match keywords.find(|keyword| {
        theirs
            .get(keyword)
            .is_some_and(|it| is_bound(keyword, it.json))
    }) {
        Some(keyword) => refuse(
            theirs,
            keyword,
            "is a constraint that the data's schema lacks",
        ),
        None => Ok(()),
    }
}

fn is_bound(keyword: &str, value: &Json) -> bool {
    match (keyword, value) {
        ("items", tuple) => tuple.as_array().is_some(),
        ("properties" | "additionalProperties", _) => false,
        ("minItems" | "minLength" | "minProperties", least) => least.as_number() != Some(0),
        (_, Json::Boolean(is_on)) => *is_on || keyword != "uniqueItems",
        (_, Json::Array(items)) => !items.is_empty(),
        (_, Json::Object(members)) => !members.is_empty() || keyword == "contains",
        _ => true,
    }
}
