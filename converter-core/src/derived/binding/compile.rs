//! Matching a type's shapes with a schema's parts.

use std::collections::HashMap;

use super::{Binding, Member, Op, Slot, Struct, Types};
use crate::derived::describe::{Body, Record, Scalar, Shape};
use crate::derived::{Dialect, Mapping, Skipped, Style};
use crate::typed::unions::is_union;
use crate::typed::{is_temporal, is_unsigned, stand_in};
use crate::variant::is_variant;
use crate::{Kind, Schema, SchemaRef};

/// No schema makes the compiler go deeper than this. A recursive one could have no end of wrappers.
const MOST_WRAPPERS: usize = 8;

impl Binding {
    /// Binds the type of `mapping` to a schema. Whether they fit shows only with each value.
    pub fn new(mapping: &Mapping, schema: &Schema) -> Self {
        let mut compiler = Compiler {
            mapping,
            wanted: Vec::new(),
            positions: HashMap::new(),
        };
        let root = compiler.slot(&mapping.model.root, schema.as_ref());
        let mut structs = Vec::new();
        // Compiling a struct appends those inside it, so this is a work queue.
        while let Some(&(own, wire)) = compiler.wanted.get(structs.len()) {
            structs.push(compiler.structure(own, wire));
        }
        Self { root, structs }
    }
}

struct Compiler<'a> {
    mapping: &'a Mapping,
    wanted: Vec<(&'a Record, SchemaRef<'a>)>,
    positions: HashMap<(*const Record, usize), usize>,
}

impl<'a> Compiler<'a> {
    fn slot(&mut self, own: &'a Shape, wire: SchemaRef<'a>) -> Slot {
        let (mut unwrapped, mut wrappers) = (wire, 0);
        while let Some(inner) = self.mapping.unwrap(own, unwrapped) {
            if wrappers == MOST_WRAPPERS {
                return Slot::general(Some(own), wire);
            }
            (unwrapped, wrappers) = (inner, wrappers + 1);
            // An option has one wrapper. Any further one belongs to what it holds.
            if matches!(own, Shape::Option(_)) {
                break;
            }
        }
        match self.op(own, unwrapped) {
            Op::General => Slot::general(Some(own), wire),
            op => Slot {
                op,
                wrappers,
                types: Types::new(Some(own), wire),
            },
        }
    }

    fn op(&mut self, own: &'a Shape, wire: SchemaRef<'a>) -> Op {
        let body = |shape| self.mapping.model.definition(shape).map(|it| &it.body);
        match (own, body(own), wire.items()) {
            _ if is_union(wire) || is_variant(wire) => Op::General,
            (&Shape::Scalar(own), ..) => scalar(own, wire),
            // In Protobuf, an enum's constant 0 may stand for `None`.
            (Shape::Option(inner), ..)
                if self.mapping.dialect == Dialect::Protobuf
                    && matches!(body(inner), Some(Body::Enum(_))) =>
            {
                Op::General
            }
            (Shape::Option(inner), ..) => Op::Option {
                inner: Box::new(self.slot(inner, wire)),
                takes_null: wire.is_optional(),
            },
            (Shape::List(own), _, Some(items)) => Op::List(Box::new(self.slot(own, items))),
            (_, Some(Body::Record(record)), _)
                if record.style == Style::Named && Kind::of(wire) == Kind::Struct =>
            {
                Op::Struct(self.position_of(record, wire))
            }
            _ => Op::General,
        }
    }

    fn position_of(&mut self, own: &'a Record, wire: SchemaRef<'a>) -> usize {
        let key = (std::ptr::from_ref(own), wire.node_id());
        *self.positions.entry(key).or_insert_with(|| {
            self.wanted.push((own, wire));
            self.wanted.len() - 1
        })
    }

    fn structure(&mut self, record: &'a Record, wire: SchemaRef<'a>) -> Struct {
        let mut plan = Struct::default();
        for member in wire.fields() {
            let own = record.field_for(member);
            plan.members.push(Member {
                name: own.map_or(member.name(), |own| own.info.name).into(),
                position: member.index(),
                is_none_if_skipped: own.is_some_and(|own| own.info.skipped == Skipped::None),
                slot: match own {
                    Some(own) => self.slot(own.shape(), member.schema()),
                    None => Slot::general(None, member.schema()),
                },
            });
            plan.defaulted.extend(
                own.filter(|own| own.is_missing_if_null())
                    .map(|_| member.index()),
            );
        }
        if let Some(ranks) = ranks(record, wire) {
            plan.own_count = Some(record.fields.len());
            plan.members.sort_by_key(|member| ranks[member.position]);
        }
        plan
    }
}

/// For each member, its field's place in the type, or `usize::MAX` if it is left over. `None` unless
/// each field has a member, and those that are left over can stay null.
fn ranks(record: &Record, wire: SchemaRef<'_>) -> Option<Vec<usize>> {
    let mut ranks = vec![usize::MAX; wire.fields().len()];
    for (rank, own) in record.fields.iter().enumerate() {
        // The member's slot is that of the field which it is read into.
        let is_own = |it: &_| {
            record
                .field_for(*it)
                .is_some_and(|it| std::ptr::eq(it, own))
        };
        ranks[own.member_of(wire).filter(is_own)?.index()] = rank;
    }
    let mut left_over = wire.fields().filter(|it| ranks[it.index()] == usize::MAX);
    left_over
        .all(|it| stand_in(it.schema()).is_some_and(|value| value.is_null()))
        .then_some(ranks)
}

fn scalar(own: Scalar, wire: SchemaRef<'_>) -> Op {
    match (own, Kind::of(wire)) {
        (Scalar::Boolean, Kind::Boolean) => Op::Boolean,
        (Scalar::Integer(_), kind) => Op::Integer {
            kind,
            is_unsigned: is_unsigned(wire),
        },
        (Scalar::Float32, Kind::Float32) => Op::Float32,
        (Scalar::Float64, Kind::Float64) => Op::Float64,
        (Scalar::String | Scalar::Uuid, Kind::String) => Op::String {
            is_time: is_temporal(wire),
        },
        (Scalar::Bytes, Kind::Bytes) => Op::Bytes,
        _ => Op::General,
    }
}

impl Slot {
    fn general(own: Option<&Shape>, wire: SchemaRef<'_>) -> Self {
        Self {
            op: Op::General,
            wrappers: 0,
            types: Types::new(own, wire),
        }
    }
}

impl Types {
    fn new(own: Option<&Shape>, wire: SchemaRef<'_>) -> Box<Self> {
        Box::new(Self {
            own: own.cloned(),
            wire: wire.to_schema(),
        })
    }
}
