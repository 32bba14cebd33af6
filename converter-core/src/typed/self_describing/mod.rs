//! Connect data in any serde format that describes itself, such as MessagePack or CBOR.

mod read;
mod write;
