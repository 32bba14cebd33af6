//! Connect's schemas as Protobuf's, and back.

mod from_connect;
pub(crate) mod marks;
mod shape;
mod to_connect;

pub(crate) use from_connect::{Claim, Claims, Generated, STRUCT_SUFFIX, from_connect, root_name};
pub(crate) use shape::{Element, Member, Shape, Shapes, narrowing};
pub(crate) use to_connect::to_connect;
