//! Typed messages from `prost-build`'s code and descriptor set, which are those of the example.

use converter_core::text::base64;
use converter_core::{Converter, Data, DecodeContext, EncodeContext, Encoded, ErrorKind, Result};
use converter_protobuf::prost_0_14::TypedConverter;
use pollster::block_on;
use prost::Message as _;
use prost_types::FileDescriptorProto;

use crate::{LATEST, Pairs, Topic, message, row};

#[allow(unreachable_pub)]
mod shop {
    include!("../../examples/shop/shop.rs");
}

use shop::Order;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shop");
const DESCRIPTORS: &[u8] = include_bytes!("../../examples/shop/descriptors.binpb");
const ORDER: &str = include_str!("../../examples/shop/order.proto");
const MONEY: &str = include_str!("../../examples/shop/money.proto");

/// Compiles as `prost-build` has `protoc` do it.
fn compiled(with_imports: bool) -> protox::Compiler {
    let mut compiler = protox::Compiler::new([FOLDER]).unwrap();
    compiler
        .include_imports(with_imports)
        .include_source_info(true);
    compiler.open_file("order.proto").unwrap();
    compiler
}

#[test]
fn the_generated_files_are_current() {
    let compiler = compiled(true);
    let module = prost_build::Module::from_protobuf_package_name;
    let files = compiler.file_descriptor_set().file.into_iter();
    let requests = files.map(|file| (module(file.package()), file)).collect();
    let code = prost_build::Config::new().generate(requests).unwrap();
    for (name, bytes) in [
        ("shop.rs", code[&module("shop")].as_bytes()),
        ("descriptors.binpb", &compiler.encode_file_descriptor_set()),
    ] {
        let path = format!("{FOLDER}/{name}");
        if std::env::var_os("KCONV_UPDATE_DOCS").is_some() {
            std::fs::write(&path, bytes).unwrap();
        }
        let is_current = std::fs::read(&path).unwrap() == bytes;
        assert!(
            is_current,
            "run this test with KCONV_UPDATE_DOCS=1 to rewrite {name}"
        );
    }
}

fn orders(topic: &Topic, settings: Pairs<'_>) -> TypedConverter<Order> {
    let converter = Topic::on(topic.registry.clone(), settings).converter;
    TypedConverter::from_descriptor_set(converter, "shop.Order", DESCRIPTORS).unwrap()
}

fn order() -> Order {
    Order {
        id: u64::MAX,
        // A later version may have this one.
        state: 9,
        total: Some(shop::Money {
            currency: "EUR".to_owned(),
            cents: -1,
        }),
        placed_at: Some(prost_types::Timestamp {
            seconds: 1_700_000_000,
            nanos: 123_456_789,
        }),
        quantities: [("tea".to_owned(), 0)].into(),
        note: Some(String::new()),
        contact: Some(shop::order::Contact::Phone(String::new())),
    }
}

fn encode(orders: &TypedConverter<Order>, order: &Order) -> Result<Vec<u8>> {
    let (mut headers, mut out) = (Vec::new(), Vec::new());
    block_on(orders.encode(&mut EncodeContext::new("t", &mut headers), order, &mut out))?;
    Ok(out)
}

fn write(converter: &dyn Converter, data: &Data) -> Result<Option<Vec<u8>>> {
    let (mut headers, mut out) = (Vec::new(), Vec::new());
    let mut cx = EncodeContext::new("t", &mut headers);
    let encoded = block_on(converter.encode(&mut cx, data, &mut out))?;
    Ok((encoded == Encoded::Bytes).then_some(out))
}

fn read(converter: &dyn Converter, bytes: Option<&[u8]>) -> Result<Data> {
    block_on(converter.decode(&mut DecodeContext::new("t", &mut Vec::new()), bytes))
}

#[test]
fn the_file_and_its_own_imports_are_registered_as_their_text_would_be() {
    let topic = Topic::new(&[]);
    let bytes = encode(&orders(&topic, &[]), &order()).unwrap();
    let subjects = block_on(topic.registry.subjects()).unwrap();
    assert_eq!(subjects, ["money.proto", "t-value"]);

    let registered = topic.latest("t-value");
    assert_eq!(registered.references[0].name, "money.proto");
    let file = base64::decode(registered.text.as_bytes()).unwrap();
    let file = FileDescriptorProto::decode(&*file).unwrap();
    let fields = file.message_type[0].field.iter();
    let json_names: Vec<_> = fields.filter_map(|it| it.json_name.as_deref()).collect();
    assert_eq!(
        (json_names, &file.source_code_info),
        (vec!["remark"], &None)
    );

    let data = topic.decode(&bytes).unwrap();
    let cents = data.field("total").unwrap().field("cents").unwrap();
    assert_eq!(cents.as_i64().unwrap(), -1);
}

#[test]
fn a_subject_that_has_the_text_takes_the_generated_type() {
    let topic = Topic::new(&[]);
    let prefix = topic.register(ORDER, &[("money.proto", MONEY)]);
    let bytes = encode(&orders(&topic, LATEST), &order()).unwrap();
    assert!(bytes.starts_with(&prefix));
}

#[test]
fn as_a_converter_it_keeps_the_message_and_its_schema() {
    let topic = Topic::new(&[]);
    let orders = orders(&topic, &[]);
    for order in [order(), Order::default()] {
        let (bytes, data) = (
            encode(&orders, &order).unwrap(),
            orders.to_data(&order).unwrap(),
        );
        let written = write(&orders, &data).unwrap().unwrap();
        assert_eq!(written[..6], bytes[..6]);
        assert_eq!(Order::decode(&written[6..]).unwrap(), order);
        assert_eq!(read(&orders, Some(&bytes)).unwrap(), data);
        for data in [data, topic.decode(&bytes).unwrap()] {
            assert_eq!(orders.to_message(&data).unwrap().as_ref(), Some(&order));
        }
    }
    assert_eq!(write(&orders, &Data::NULL).unwrap(), None);
    assert_eq!(
        orders.to_message(&read(&orders, None).unwrap()).unwrap(),
        None
    );
}

#[test]
fn other_data_goes_by_name_and_other_versions_by_number() {
    let topic = Topic::new(&[]);
    let orders = orders(&topic, &[]);
    let noted = row(r#"{"field":"note","type":"string"}"#, r#"{"note":"x"}"#);
    assert_eq!(orders.to_message(&noted).unwrap().unwrap().note(), "x");
    let extra = row(r#"{"field":"colour","type":"string"}"#, r#"{"colour":"x"}"#);
    assert!(
        write(&orders, &extra)
            .unwrap_err()
            .to_string()
            .contains("colour")
    );

    let later = "syntax = 'proto3'; package shop; message Order { uint64 key = 1; bool gift = 9; }
        message Other {}";
    let prefix = topic.register(later, &[]);
    let data = read(&orders, Some(&[&prefix[..], &[0, 8, 7, 72, 1]].concat())).unwrap();
    assert_eq!(orders.to_message(&data).unwrap().unwrap().id, 7);
    assert_eq!(
        message(read(&orders, Some(&[&prefix[..], &[2, 2]].concat()))),
        "expected the message `shop.Order`, found `shop.Other`"
    );
}

#[test]
fn a_set_that_cannot_serve_is_a_configuration_error() {
    let without_imports = compiled(false).encode_file_descriptor_set();
    for (name, set, problem) in [
        ("Order", DESCRIPTORS, "did you mean `shop.Order`?"),
        ("shop.Order", ORDER.as_bytes(), "no descriptor set"),
        ("shop.Order", &DESCRIPTORS[..99], "no descriptor set"),
        ("shop.Order", &without_imports, "`money.proto` is not given"),
    ] {
        let converter = Topic::new(&[]).converter;
        let error = TypedConverter::<Order>::from_descriptor_set(converter, name, set).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(error.to_string().contains(problem), "{error}");
    }
}
