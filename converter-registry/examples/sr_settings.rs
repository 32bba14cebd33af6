//! Asks a registry through the `SrSettings` that an application already has.
//!
//! ```text
//! cargo run -p converter-registry --features schema_registry_converter-6 --example sr_settings URL
//! ```
#![expect(clippy::print_stdout, reason = "an example shows its result")]

use converter_registry::{Version, VersionRequest, schema_registry_converter_6};
use schema_registry_converter::async_impl::schema_registry::SrSettings;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("give the registry's URL")?;

    // An application has this from the TLS feature of schema_registry_converter that it chose.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let settings = SrSettings::new_builder(url)
        .add_header("X-Application", "shop")
        .build()?;

    // A converter takes this too: `AvroConverter::with_registry(Side::Value, &params, registry)`.
    let registry = schema_registry_converter_6::registry(settings);

    for subject in registry.subjects().await? {
        let request = VersionRequest::new(&subject, &Version::Latest);
        if let Some(latest) = registry.by_version(&request).await? {
            println!("{subject}: {}", latest.schema.text);
        }
    }
    Ok(())
}
