use std::hash::{BuildHasher, RandomState};

use converter_core::{Limits, LogicalType, Schema, SchemaBuilder as B, SchemaGraph, Type, Value};

use crate::support::{complaint, nested, on_a_small_stack};

fn assert_same(one: &Schema, other: &Schema) {
    let hasher = RandomState::new();
    assert_eq!(one, other);
    assert_eq!(hasher.hash_one(one), hasher.hash_one(other));
}

/// A linked list whose cycle passes through this many equal nodes.
fn list(cycle: usize, item: &B) -> Schema {
    let mut graph = SchemaGraph::new();
    let ids: Vec<_> = (0..cycle).map(|_| graph.declare()).collect();
    for (&id, &next) in ids.iter().zip(ids.iter().cycle().skip(1)) {
        let node = B::structure()
            .name("Node")
            .optional()
            .field("item", item.clone());
        graph.define(id, node.field("next", next));
    }
    graph.build(ids[0]).unwrap()
}

fn doubling(levels: usize, leaf: B) -> Schema {
    (0..levels).fold(leaf.build().unwrap(), |half, _| {
        B::structure()
            .field("left", &half)
            .field("right", &half)
            .build()
            .unwrap()
    })
}

#[test]
fn a_schema_tells_what_it_was_built_with() {
    let tags = B::map(B::string(), B::array(B::int8()));
    let builder = B::structure()
        .name("shop.Order")
        .version(2)
        .doc("An order")
        .parameter("b", "1");
    let builder = builder
        .parameter("a", "2")
        .parameter("b", "3")
        .field("tags", tags);
    let schema = builder
        .field("qty", B::int32().optional().default_value(5))
        .build()
        .unwrap();

    assert_eq!(
        schema.parameters().collect::<Vec<_>>(),
        [("b", "3"), ("a", "2")]
    );
    let qty = schema.field("qty").unwrap();
    assert_eq!(
        (qty.index(), qty.schema().default_value()),
        (1, Some(&Value::Int32(5)))
    );
    let tags = schema.field("tags").unwrap().schema();
    assert_eq!(
        tags.values().unwrap().items().unwrap().base_type(),
        Type::Int8
    );
    assert!(tags.items().is_none() && tags.field("").is_none() && tags.fields().len() == 0);
    assert_eq!(
        format!("{schema:?}"),
        r#"struct shop.Order v2 "An order" [b="3"] [a="2"] {tags: map<string, array<int8>>, qty: int32? = Int32(5)}"#
    );
    assert_same(&schema, &schema.to_builder().build().unwrap());
}

#[test]
fn every_label_counts_for_equality() {
    let builders = [
        B::float64(),
        B::float32(),
        B::float64().optional(),
        B::float64().name("a"),
        B::float64().doc("a"),
        B::float64().version(1),
        B::float64().default_value(0.0),
        B::float64().default_value(-0.0),
        B::float64().default_value(f64::NAN),
        B::float64().parameter("a", "1").parameter("b", "2"),
        B::float64().parameter("b", "2").parameter("a", "1"),
        B::structure().field("a", B::int8()).field("b", B::int8()),
        B::structure().field("b", B::int8()).field("a", B::int8()),
        B::map(B::int8(), B::string()),
        B::map(B::string(), B::int8()),
    ];
    let build = |builder: &B| B::array(builder.clone()).build().unwrap();
    for (position, one) in builders.iter().enumerate() {
        assert_same(
            &build(one),
            &B::array(one.clone().build().unwrap()).build().unwrap(),
        );
        builders[..position]
            .iter()
            .for_each(|other| assert_ne!(build(one), build(other)));
    }
}

#[test]
fn cycles_are_equal_however_they_are_unrolled() {
    let one = list(1, &B::int8());
    assert!(one.is_recursive());
    assert_same(&one, &list(3, &B::int8()));
    assert_same(&one, &one.to_builder().build().unwrap());
    assert_ne!(one, list(1, &B::int16()));
    assert_eq!(
        format!("{one:?}"),
        "struct? Node {item: int8, next: struct? Node {..}}"
    );

    let inside = |item| B::array(list(2, &item)).build().unwrap();
    assert_ne!(inside(B::int8()), inside(B::int16()));
}

#[test]
fn a_struct_used_in_itself_under_many_labels_is_one_cycle() {
    let mut graph = SchemaGraph::new();
    let tree = graph.declare();
    let fields = (0..2000).fold(B::structure(), |fields, tag| {
        let child = B::structure()
            .optional()
            .parameter("tag", tag.to_string())
            .fields_of(tree);
        fields.field(format!("child{tag}"), child)
    });
    graph.define(tree, fields);
    let tree = graph.build(tree).unwrap();

    Limits::default().check_schema(tree.as_ref()).unwrap();
    let child = tree.field("child7").unwrap().schema();
    assert!(child.is_recursive());
    assert_eq!(
        child.field("child9").unwrap().schema().parameter("tag"),
        Some("9")
    );
}

#[test]
fn borrowed_fields_equal_fields_that_are_written_out() {
    let mut graph = SchemaGraph::new();
    let point = graph.add(B::structure().field("x", B::int8()));
    let root = graph.add(B::structure().optional().fields_of(point));
    let borrowed = graph.build(root).unwrap();
    assert!(!borrowed.is_recursive());
    assert_same(
        &borrowed,
        &B::structure()
            .optional()
            .field("x", B::int8())
            .build()
            .unwrap(),
    );
}

#[test]
fn a_schema_that_doubles_at_each_level_costs_little() {
    let schema = doubling(100, B::int8());
    assert_same(&schema, &doubling(100, B::int8()));
    assert_ne!(schema, doubling(100, B::int16()));
    assert!(format!("{schema:?}").len() < 10_000);
    assert_eq!(
        complaint(Limits::default().check_schema(schema.as_ref())),
        "more than 16777216 bytes in one schema, written out"
    );
}

#[test]
fn the_deepest_schema_and_value_fit_a_small_stack() {
    on_a_small_stack(|| {
        let ((schema, value), (twin, _)) = (nested(1024), nested(1024));
        assert_same(&schema, &twin);
        assert!(format!("{schema:?}").contains("<..>"));
        assert_eq!(value, value.clone());
        assert_eq!(format!("{value:?}").matches("Array").count(), 1024);
        assert_eq!(
            complaint(B::array(schema).build()),
            "the schema is nested more than 1024 levels deep"
        );
    });
}

#[test]
fn a_part_outlives_the_schema_that_it_came_from() {
    let next = list(2, &B::int8())
        .field("next")
        .unwrap()
        .schema()
        .to_schema();
    assert_eq!(next.field("item").unwrap().schema().base_type(), Type::Int8);
}

#[test]
fn faulty_schemas_are_refused() {
    let cases = [
        (
            B::structure().field("", B::int8()),
            "a field's name is empty",
        ),
        (
            B::structure().field("a", B::int8()).field("a", B::int8()),
            "two fields are named `a`",
        ),
        (
            B::int8().field("a", B::int8()),
            "a schema of type int8 has 0 parts, not 1",
        ),
        (B::new(Type::Map), "a schema of type map has 2 parts, not 0"),
        (
            B::int8().default_value(1),
            "invalid default: expected an int8, found an int32",
        ),
        (
            B::decimal(2).parameter("scale", "two"),
            "a Decimal's schema needs an integer as its parameter `scale`",
        ),
    ];
    for (builder, expected) in cases {
        assert_eq!(complaint(builder.build()), expected);
    }

    let mut graph = SchemaGraph::new();
    let undefined = graph.declare();
    assert!(complaint(graph.build(undefined)).contains("not defined"));

    let mut graph = SchemaGraph::new();
    let circular = graph.declare();
    graph.define(circular, B::structure().fields_of(circular));
    assert!(complaint(graph.build(circular)).contains("`fields_of`"));
}

#[test]
fn a_logical_name_counts_only_on_its_base_type() {
    let name = LogicalType::MicroTime.name();
    assert_eq!(
        B::int64().name(name).build().unwrap().logical_type(),
        Some(LogicalType::MicroTime)
    );
    let other = B::string().name(name).build().unwrap();
    assert_eq!((other.logical_type(), other.name()), (None, Some(name)));
}
