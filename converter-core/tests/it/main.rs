#![allow(clippy::unwrap_used, clippy::panic, missing_docs)]

mod caches;
mod converters;
mod data;
mod data_transfer;
mod decimals;
mod deserialize;
mod errors;
mod headers;
mod inference;
mod iso_8601;
mod json_columns;
mod limits;
mod loss;
mod mutations;
mod params;
mod readable;
mod retry;
mod schemas;
mod self_describing;
mod serialize;
mod settings;
mod sums;
mod support;
mod text;
mod times;
