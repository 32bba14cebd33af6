//! The workloads as Rust structs.

use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a, Row: Deserialize<'de>"))]
pub struct Envelope<'a, Row> {
    before: Option<Row>,
    after: Option<Row>,
    source: Source<'a>,
    transaction: Option<Transaction<'a>>,
    op: &'a str,
    ts_ms: Option<i64>,
    ts_us: Option<i64>,
    ts_ns: Option<i64>,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Source<'a> {
    version: &'a str,
    connector: &'a str,
    name: &'a str,
    ts_ms: i64,
    snapshot: Option<&'a str>,
    db: &'a str,
    sequence: Option<&'a str>,
    ts_us: Option<i64>,
    ts_ns: Option<i64>,
    schema: &'a str,
    table: &'a str,
    #[serde(rename = "txId")]
    tx_id: Option<i64>,
    lsn: Option<i64>,
    xmin: Option<i64>,
    origin: Option<&'a str>,
    origin_lsn: Option<i64>,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Transaction<'a> {
    id: &'a str,
    total_order: i64,
    data_collection_order: i64,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Order<'a> {
    id: i64,
    reference: &'a str,
    customer_id: i32,
    customer_name: &'a str,
    status: &'a str,
    total: &'a Bytes,
    is_gift: bool,
    deliver_on: Option<i32>,
    shipping: Option<&'a str>,
    note: Option<&'a str>,
    placed_at: &'a str,
    updated_at: Option<i64>,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct VariableScaleDecimal<'a> {
    scale: i32,
    value: &'a Bytes,
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Wide<'a> {
    id: i64,
    count_1: Option<i32>,
    ref_1: Option<i64>,
    rank_1: Option<i32>,
    flag_1: Option<bool>,
    score_1: Option<f64>,
    weight_1: Option<f32>,
    price_1: Option<&'a Bytes>,
    rate_1: Option<VariableScaleDecimal<'a>>,
    name_1: Option<&'a str>,
    remark_1: Option<&'a str>,
    token_1: Option<&'a str>,
    day_1: Option<i32>,
    clock_1: Option<i64>,
    seen_1: Option<i64>,
    at_1: Option<&'a str>,
    wait_1: Option<i64>,
    detail_1: Option<&'a str>,
    digest_1: Option<&'a Bytes>,
    tags_1: Option<Vec<Option<&'a str>>>,
    parts_1: Option<Vec<Option<i32>>>,
    count_2: Option<i32>,
    ref_2: Option<i64>,
    rank_2: Option<i32>,
    flag_2: Option<bool>,
    score_2: Option<f64>,
    weight_2: Option<f32>,
    price_2: Option<&'a Bytes>,
    rate_2: Option<VariableScaleDecimal<'a>>,
    name_2: Option<&'a str>,
    remark_2: Option<&'a str>,
    token_2: Option<&'a str>,
    day_2: Option<i32>,
    clock_2: Option<i64>,
    seen_2: Option<i64>,
    at_2: Option<&'a str>,
    wait_2: Option<i64>,
    detail_2: Option<&'a str>,
    digest_2: Option<&'a Bytes>,
    tags_2: Option<Vec<Option<&'a str>>>,
    parts_2: Option<Vec<Option<i32>>>,
    count_3: Option<i32>,
    ref_3: Option<i64>,
    rank_3: Option<i32>,
    flag_3: Option<bool>,
    score_3: Option<f64>,
    weight_3: Option<f32>,
    price_3: Option<&'a Bytes>,
    rate_3: Option<VariableScaleDecimal<'a>>,
    name_3: Option<&'a str>,
    remark_3: Option<&'a str>,
    token_3: Option<&'a str>,
    day_3: Option<i32>,
    clock_3: Option<i64>,
    seen_3: Option<i64>,
    at_3: Option<&'a str>,
    wait_3: Option<i64>,
    detail_3: Option<&'a str>,
    digest_3: Option<&'a Bytes>,
    tags_3: Option<Vec<Option<&'a str>>>,
}
