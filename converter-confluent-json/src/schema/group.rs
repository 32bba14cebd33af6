//! The several schemas that describe one value, and those that describe its members and items.

use converter_core::Result;
use foldhash::HashSet;

use super::{Draft, Node, Types};

/// Schemas of one value. All of `certain` apply to it, and `possible` ones under some condition.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Group<'d> {
    pub(crate) certain: Vec<Node<'d>>,
    pub(crate) possible: Vec<Node<'d>>,
}

/// Which keywords lead from a schema to others that describe the same value.
#[derive(Clone, Copy)]
pub(crate) enum Reach {
    /// Those of Java's mapping. Keywords beside `$ref` count from this draft on, if at all.
    Mapped { siblings_from: Option<Draft> },
    /// All of them, for a value of these types. A reference that leads nowhere is passed over.
    Whole(Types),
}

/// Gathers schemas, each once.
pub(crate) struct Gatherer<'d> {
    reach: Reach,
    seen: HashSet<Node<'d>>,
    found: Vec<Node<'d>>,
}

impl<'d> Group<'d> {
    pub(crate) fn of(schema: Node<'d>) -> Self {
        Self {
            certain: vec![schema],
            possible: Vec::new(),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Node<'d>> + Clone {
        self.certain.iter().chain(&self.possible).copied()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.certain.is_empty() && self.possible.is_empty()
    }

    /// With all that they lead to for a value of these types.
    pub(crate) fn expanded(&self, types: Types) -> Result<Self> {
        let mut gatherer = Gatherer::new(Reach::Whole(types));
        let certain = gatherer.certain(&self.certain)?;
        Ok(Self {
            possible: gatherer.possible(&certain, &self.possible)?,
            certain,
        })
    }

    /// The types that no certain schema rules out.
    pub(crate) fn types(&self) -> Types {
        self.certain
            .iter()
            .fold(Types::ALL, |types, schema| types & schema.types())
    }

    /// Of an expanded group: the schemas under `properties` of one name.
    pub(crate) fn property(&self, name: &str) -> Result<Self> {
        self.inner(|schema| {
            (
                schema.get("properties").and_then(|it| it.get(name)),
                Vec::new(),
            )
        })
    }

    /// Of an expanded group: the schemas of the members that `properties` does not name.
    pub(crate) fn other_members(&self) -> Result<Self> {
        self.inner(|schema| {
            let patterns = schema
                .get("patternProperties")
                .into_iter()
                .flat_map(Node::members);
            let mut some: Vec<_> = patterns.map(|(_, values)| values).collect();
            let mut others = schema.get("additionalProperties");
            // Beside patterns, `additionalProperties` applies only to the members that match none.
            some.extend(others.take_if(|_| !some.is_empty()));
            some.extend(schema.get("unevaluatedProperties"));
            (others, some)
        })
    }

    /// Of an expanded group: the schemas of an array's items.
    pub(crate) fn items(&self) -> Result<Self> {
        self.inner(|schema| {
            let mut some: Vec<_> = schema
                .each("prefixItems")
                .chain(schema.each("items"))
                .collect();
            let mut items = schema
                .get("items")
                .filter(|items| items.json.as_array().is_none());
            // In a tuple, the schema for the remaining items applies only to some of them.
            if !some.is_empty() {
                some.extend(items.take().or(schema.get("additionalItems")));
            }
            some.extend(schema.get("unevaluatedItems"));
            (items, some)
        })
    }

    /// The names that any of the schemas lists as required.
    pub(crate) fn required(&self) -> impl Iterator<Item = &'d str> {
        self.iter().flat_map(Node::required)
    }

    /// `parts` gives a schema's part for every inner value, and those for some of them.
    fn inner(&self, parts: impl Fn(Node<'d>) -> (Option<Node<'d>>, Vec<Node<'d>>)) -> Result<Self> {
        let mut inner = Self::default();
        for (position, schema) in self.iter().enumerate() {
            schema.visit()?;
            let (every, some) = parts(schema);
            match position < self.certain.len() {
                true => inner.certain.extend(every),
                false => inner.possible.extend(every),
            }
            inner.possible.extend(some);
        }
        let mut seen = HashSet::default();
        for schemas in [&mut inner.certain, &mut inner.possible] {
            for schema in schemas.iter_mut() {
                schema.visit()?;
                // Naming the target lets a recursive schema come back to an equal group, which ends
                // the walk.
                if !schema.has_structure_besides("$ref") {
                    *schema = schema.target().ok().flatten().unwrap_or(*schema);
                }
            }
            schemas.retain(|&schema| seen.insert(schema));
        }
        Ok(inner)
    }
}

impl<'d> Gatherer<'d> {
    pub(crate) fn new(reach: Reach) -> Self {
        Self {
            reach,
            seen: HashSet::default(),
            found: Vec::new(),
        }
    }

    /// The schemas and what they lead to unconditionally, each after its own parts.
    pub(crate) fn certain(&mut self, schemas: &[Node<'d>]) -> Result<Vec<Node<'d>>> {
        schemas
            .iter()
            .try_for_each(|&schema| self.add(schema, false, 1))?;
        Ok(std::mem::take(&mut self.found))
    }

    /// The branches of the certain ones, and `others`, with all that they lead to.
    pub(crate) fn possible(
        mut self,
        certain: &[Node<'d>],
        others: &[Node<'d>],
    ) -> Result<Vec<Node<'d>>> {
        certain
            .iter()
            .try_for_each(|&schema| self.add_branches(schema, 1))?;
        others
            .iter()
            .try_for_each(|&schema| self.add(schema, true, 1))?;
        Ok(self.found)
    }

    fn add(&mut self, schema: Node<'d>, with_branches: bool, level: usize) -> Result<()> {
        schema.visit()?;
        if with_branches && !self.may_apply(schema) || !self.seen.insert(schema) {
            return Ok(());
        }
        schema.limits().check_nesting(level.div_ceil(2))?;
        let (target, has_siblings) = match self.reach {
            Reach::Mapped { siblings_from } => (
                schema.target()?,
                siblings_from.is_some_and(|first| schema.draft() >= first),
            ),
            Reach::Whole(_) => (schema.target().ok().flatten(), true),
        };
        if let Some(target) = target {
            self.add(target, with_branches, level + 1)?;
            if !has_siblings {
                return Ok(());
            }
        }
        for part in schema.each("allOf").chain(self.only_branches(schema)) {
            self.add(part, with_branches, level + 1)?;
        }
        self.found.push(schema);
        if with_branches {
            self.add_branches(schema, level)
        } else {
            Ok(())
        }
    }

    fn add_branches(&mut self, schema: Node<'d>, level: usize) -> Result<()> {
        let lists = schema.each("oneOf").chain(schema.each("anyOf"));
        let mut branches: Vec<_> = lists
            .chain(schema.get("then"))
            .chain(schema.get("else"))
            .collect();
        if let Reach::Whole(_) = self.reach {
            let named = ["dependencies", "dependentSchemas"].map(|keyword| schema.get(keyword));
            let dependent = named.into_iter().flatten().flat_map(Node::members);
            branches.extend(dependent.map(|(_, it)| it).chain(schema.get("if")));
        }
        branches
            .into_iter()
            .try_for_each(|branch| self.add(branch, true, level + 1))
    }

    /// The branches that are alone in allowing the value's type, as beside `null`.
    fn only_branches(&self, schema: Node<'d>) -> Vec<Node<'d>> {
        let Reach::Whole(_) = self.reach else {
            return Vec::new();
        };
        let only = |keyword| {
            let mut branches = schema
                .each(keyword)
                .filter(|&branch| self.may_apply(branch));
            branches.next().filter(|_| branches.next().is_none())
        };
        ["oneOf", "anyOf"].into_iter().filter_map(only).collect()
    }

    fn may_apply(&self, schema: Node<'d>) -> bool {
        match self.reach {
            Reach::Mapped { .. } => true,
            Reach::Whole(types) => schema.types().meets(types),
        }
    }
}
