//! What a probe says about the messages of Apicurio's and Glue's converters.

use super::{Finding, Probe, REGISTRY_URL, describe};
use crate::text::hide_url_passwords;
use crate::vendor_framing::VendorFraming;
use crate::{Data, DecodeContext, Message, Params, Result, Role};

const EIGHT_BYTES: &str = "io.apicurio.registry.serde.Legacy8ByteIdHandler";

impl Probe {
    pub(super) fn vendor_framing(&self, message: &Message<'_>) -> Option<VendorFraming> {
        VendorFraming::of(self.bytes(message)?, self.side, &message.headers)
    }

    /// There is a sample only if the named registry is Apicurio's. AWS is never asked unbidden.
    pub(super) async fn examine_vendors(
        &self,
        framing: VendorFraming,
        message: &Message<'_>,
    ) -> Finding {
        let url = self
            .apicurio_url()
            .filter(|_| !matches!(framing, VendorFraming::Glue { .. }));
        let placeholder = match framing {
            VendorFraming::Glue { .. } => "REGION",
            _ => "URL",
        };
        let own = own_settings(framing, url.as_deref().unwrap_or(placeholder));
        let mut lines = vec![format!("probably {framing}")];
        if url.is_some() {
            lines.extend(describe(
                self.decode_with(framing.class(), &own, message).await,
            ));
        }
        let side = self.side;
        let settings = own
            .iter()
            .map(|(name, value)| format!("{side}.converter.{name}={}", hide_url_passwords(value)));
        let class = format!("{side}.converter={}", framing.class());
        Finding {
            format: None,
            lines,
            settings: [class].into_iter().chain(settings).collect(),
        }
    }

    /// The URL of Apicurio's own API, if the named registry is that or Apicurio's copy of Confluent's.
    fn apicurio_url(&self) -> Option<String> {
        let url = self.client.get(REGISTRY_URL)?.split(',').next()?.trim();
        match url.split_once("/apis/ccompat/") {
            Some((server, _)) => Some(format!("{server}/apis/registry/v2")),
            None => url.contains("/apis/registry/").then(|| url.to_owned()),
        }
    }

    async fn decode_with(&self, class: &str, own: &Params, message: &Message<'_>) -> Result<Data> {
        let mut client = self.client.clone();
        client.retain(|name| name != REGISTRY_URL);
        let plugin = self.plugins.find(Role::Converter, class)?;
        let converter = plugin.build_converter(self.side, &own.over(&client))?;
        let mut headers = message.headers.clone();
        let mut cx = DecodeContext::new(&message.topic, &mut headers);
        converter.decode(&mut cx, self.bytes(message)).await
    }
}

/// The converter's settings, which hold under either version's defaults. `registry` is a URL or a
/// region.
fn own_settings(framing: VendorFraming, registry: &str) -> Params {
    let params = Params::new().with(framing.registry_setting(), registry);
    match framing {
        VendorFraming::ApicurioHeader { kind, .. } => params
            .with("apicurio.registry.headers.enabled", "true")
            .with("apicurio.registry.use-id", kind),
        // Eight bytes are the default of version 2, and so are global ids.
        VendorFraming::ApicurioPrefix(_) if registry.trim_end_matches('/').ends_with("/v3") => {
            params
                .with("apicurio.registry.id-handler", EIGHT_BYTES)
                .with("apicurio.registry.use-id", "globalId")
        }
        _ => params,
    }
}
