//! From a registry format to the same one, where only the schema's id has to change.

use converter_core::{Params, Side};

use crate::settings::TRANSFORMS;
use crate::{Format, Plugins};

/// The registry converters' setting.
pub(crate) const KEEP_BODIES: &str = "keep.bodies";

impl Plugins {
    /// Turns `keep.bodies` on in a decoder's and an encoder's settings, wherever it applies.
    ///
    /// That is for the keys or the values, if both sides have the same registry format, no
    /// transform, no setting that chooses or shapes the schema, and no `allow.loss=schema`. Each
    /// body is then checked and copied, and its schema is registered as it is, with its references.
    ///
    /// [`Pipeline::new`](crate::Pipeline::new) does this by itself. Call it for a decoder whose
    /// records go straight to an encoder: they hold the bodies' bytes, and no fields.
    pub fn keep_bodies(&self, from: &mut Params, to: &mut Params) {
        let has_transforms = |params: &Params| {
            let list = params.get(TRANSFORMS.name());
            list.is_some_and(|list| !list.trim().is_empty())
        };
        if has_transforms(from) || has_transforms(to) {
            return;
        }
        for side in [Side::Key, Side::Value] {
            let format = self.format_to_keep(side, from);
            if format.is_some() && format == self.format_to_keep(side, to) {
                let name = format!("{side}.converter.{KEEP_BODIES}");
                from.insert(&name, "true");
                to.insert(name, "true");
            }
        }
    }

    /// A side's format, if its converter could keep bodies.
    #[cfg(feature = "registry-base")]
    fn format_to_keep(&self, side: Side, params: &Params) -> Option<Format> {
        let (plugin, own) = self.converter_params(side, params).ok()?;
        let can_keep = converter_registry::internal::can_keep_bodies(plugin.settings(), &own);
        Format::of(plugin.class(), &own).filter(|_| can_keep)
    }

    #[cfg(not(feature = "registry-base"))]
    fn format_to_keep(&self, _: Side, _: &Params) -> Option<Format> {
        None
    }
}
