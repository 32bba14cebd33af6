//! Signs requests to AWS with Signature Version 4 and the usual chain of credentials.
//!
//! The first of these that has credentials is used: the variables `AWS_ACCESS_KEY_ID` and
//! `AWS_SECRET_ACCESS_KEY`; the profile in `~/.aws`, with its role or single sign-on; a web
//! identity token, as on EKS; the profile's `credential_process`; the container's credentials, as
//! on ECS; and EC2's instance metadata, unless `AWS_EC2_METADATA_DISABLED` is `true`.
//!
//! Only the environment of the process steers that chain, unless [`Signer::with_profile`] names a
//! profile. Nothing in this API names a file or a command. No credential appears in an error or in
//! `Debug` output.
//!
//! ```no_run
//! use converter_aws::{Region, Signer};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let region: Region = "eu-west-1".parse()?;
//! let signer = Signer::new("glue", &region);
//!
//! let mut request = http::Request::post(region.endpoint("glue")).body("{}")?;
//! signer.sign(&mut request).await?;
//! assert!(request.headers().contains_key("authorization"));
//! # Ok(())
//! # }
//! ```

mod context;
mod presign;
mod region;
mod role;
mod signer;

pub use presign::PresignedUrl;
pub use region::Region;
pub use role::Role;
pub use signer::Signer;
