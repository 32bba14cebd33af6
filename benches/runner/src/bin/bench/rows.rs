//! The workloads as Rust structs, whose strings are of the type `S`.
//!
//! Decimals and bytes are the base64 text that Debezium's JSON has, so that no library converts them.

use std::borrow::Cow;

use kconv::{Codec, ConnectSchema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

mod generated {
    include!(concat!(env!("OUT_DIR"), "/rows.rs"));
}

/// A workload's struct that owns its strings, and the other forms of it.
pub trait Row: ConnectSchema + Serialize + DeserializeOwned + 'static {
    /// With `&str`.
    type Borrowed<'a>: ConnectSchema + Serialize + Deserialize<'a>;
    /// With [`Unescaped`] strings, for the JSON peers.
    type Unescaped<'a>: Serialize + Deserialize<'a>;
    /// What `prost-build` makes of `rows.proto`.
    type Generated: prost::Message + Default;

    /// The same codec for a shorter borrow. Rust allows that only where it knows the struct.
    fn shorten<'a>(codec: &'a Codec<Self::Borrowed<'static>>) -> &'a Codec<Self::Borrowed<'a>>;
}

impl Row for OrderEnvelope<String> {
    type Borrowed<'a> = OrderEnvelope<&'a str>;
    type Unescaped<'a> = OrderEnvelope<Unescaped<'a>>;
    type Generated = generated::OrderEnvelope;

    fn shorten<'a>(
        codec: &'a Codec<OrderEnvelope<&'static str>>,
    ) -> &'a Codec<OrderEnvelope<&'a str>> {
        codec
    }
}

impl Row for WideEnvelope<String> {
    type Borrowed<'a> = WideEnvelope<&'a str>;
    type Unescaped<'a> = WideEnvelope<Unescaped<'a>>;
    type Generated = generated::WideEnvelope;

    fn shorten<'a>(
        codec: &'a Codec<WideEnvelope<&'static str>>,
    ) -> &'a Codec<WideEnvelope<&'a str>> {
        codec
    }
}

impl Row for Order<String> {
    type Borrowed<'a> = Order<&'a str>;
    type Unescaped<'a> = Order<Unescaped<'a>>;
    type Generated = generated::Order;

    fn shorten<'a>(codec: &'a Codec<Order<&'static str>>) -> &'a Codec<Order<&'a str>> {
        codec
    }
}

/// A string that is borrowed from the JSON text unless it has an escape.
#[derive(Deserialize, Serialize)]
#[serde(transparent)]
pub struct Unescaped<'a>(#[serde(borrow)] Cow<'a, str>);

pub type OrderEnvelope<S> = Envelope<Order<S>, S>;
pub type WideEnvelope<S> = Envelope<Wide<S>, S>;

#[derive(ConnectSchema, Deserialize, Serialize)]
pub struct Envelope<R, S> {
    before: Option<R>,
    after: Option<R>,
    source: Source<S>,
    transaction: Option<Transaction<S>>,
    op: S,
    ts_ms: Option<i64>,
    ts_us: Option<i64>,
    ts_ns: Option<i64>,
}

#[derive(ConnectSchema, Deserialize, Serialize)]
pub struct Source<S> {
    version: S,
    connector: S,
    name: S,
    ts_ms: i64,
    snapshot: Option<S>,
    db: S,
    sequence: Option<S>,
    ts_us: Option<i64>,
    ts_ns: Option<i64>,
    schema: S,
    table: S,
    #[serde(rename = "txId")]
    tx_id: Option<i64>,
    lsn: Option<i64>,
    xmin: Option<i64>,
    origin: Option<S>,
    origin_lsn: Option<i64>,
}

#[derive(ConnectSchema, Deserialize, Serialize)]
pub struct Transaction<S> {
    id: S,
    total_order: i64,
    data_collection_order: i64,
}

#[derive(ConnectSchema, Deserialize, Serialize)]
pub struct Order<S> {
    id: i64,
    reference: S,
    customer_id: i32,
    customer_name: S,
    status: S,
    total: S,
    is_gift: bool,
    deliver_on: Option<i32>,
    shipping: Option<S>,
    note: Option<S>,
    placed_at: S,
    updated_at: Option<i64>,
}

#[derive(ConnectSchema, Deserialize, Serialize)]
pub struct VariableScaleDecimal<S> {
    scale: i32,
    value: S,
}

#[derive(ConnectSchema, Deserialize, Serialize)]
pub struct Wide<S> {
    id: i64,
    count_1: Option<i32>,
    ref_1: Option<i64>,
    rank_1: Option<i32>,
    flag_1: Option<bool>,
    score_1: Option<f64>,
    weight_1: Option<f32>,
    price_1: Option<S>,
    rate_1: Option<VariableScaleDecimal<S>>,
    name_1: Option<S>,
    remark_1: Option<S>,
    token_1: Option<S>,
    day_1: Option<i32>,
    clock_1: Option<i64>,
    seen_1: Option<i64>,
    at_1: Option<S>,
    wait_1: Option<i64>,
    detail_1: Option<S>,
    digest_1: Option<S>,
    tags_1: Option<Vec<Option<S>>>,
    parts_1: Option<Vec<Option<i32>>>,
    count_2: Option<i32>,
    ref_2: Option<i64>,
    rank_2: Option<i32>,
    flag_2: Option<bool>,
    score_2: Option<f64>,
    weight_2: Option<f32>,
    price_2: Option<S>,
    rate_2: Option<VariableScaleDecimal<S>>,
    name_2: Option<S>,
    remark_2: Option<S>,
    token_2: Option<S>,
    day_2: Option<i32>,
    clock_2: Option<i64>,
    seen_2: Option<i64>,
    at_2: Option<S>,
    wait_2: Option<i64>,
    detail_2: Option<S>,
    digest_2: Option<S>,
    tags_2: Option<Vec<Option<S>>>,
    parts_2: Option<Vec<Option<i32>>>,
    count_3: Option<i32>,
    ref_3: Option<i64>,
    rank_3: Option<i32>,
    flag_3: Option<bool>,
    score_3: Option<f64>,
    weight_3: Option<f32>,
    price_3: Option<S>,
    rate_3: Option<VariableScaleDecimal<S>>,
    name_3: Option<S>,
    remark_3: Option<S>,
    token_3: Option<S>,
    day_3: Option<i32>,
    clock_3: Option<i64>,
    seen_3: Option<i64>,
    at_3: Option<S>,
    wait_3: Option<i64>,
    detail_3: Option<S>,
    digest_3: Option<S>,
    tags_3: Option<Vec<Option<S>>>,
}
