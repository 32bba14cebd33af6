//! Casts fields, or the whole operand, to a primitive type.

mod target;

use converter_core::{Plugin, Record, Result, Setting, Settings, Side, Transform, Type};
use indexmap::IndexMap;
use target::CastTo;

use crate::editor::Editor;
use crate::settings::{REPLACE_NULL, items, malformed};
use crate::{operand, plugin};

const CLASS: &str = "org.apache.kafka.connect.transforms.Cast";

const SPEC: Setting = Setting::list(
    "spec",
    "Items of `field:type`, or one type for the whole: int8, int16, int32, int64, float32, float64, boolean or string.",
)
.required();

const TARGETS: [Type; 8] = [
    Type::Int8,
    Type::Int16,
    Type::Int32,
    Type::Int64,
    Type::Float32,
    Type::Float64,
    Type::Boolean,
    Type::String,
];

pub(super) fn plugins() -> Vec<Plugin> {
    plugin::for_each_side(CLASS, &[SPEC, REPLACE_NULL], Cast::new)
}

#[derive(Debug)]
struct Cast {
    side: Side,
    editor: Editor<CastTo>,
}

impl Cast {
    fn new(side: Side, settings: &Settings) -> Result<Self> {
        let invalid = || malformed(settings, &SPEC, "`field:type`").with_help(SPEC.doc());
        let to = |name: &str| {
            let is_named = |target: &Type| target.to_string().eq_ignore_ascii_case(name.trim());
            let target = TARGETS.into_iter().find(is_named).ok_or_else(invalid);
            target.map(|target| CastTo {
                target,
                allowed: settings.allowed_loss(),
            })
        };
        let of_field = |item: &str| {
            let (field, target) = item.split_once(':').ok_or_else(invalid)?;
            Ok((field.trim().to_owned(), to(target)?))
        };
        let editor = match items(settings, &SPEC)?[..] {
            [whole] if !whole.contains(':') => Editor::of_whole(to(whole)?),
            ref items => {
                // Of two casts of one field the last wins, as in Java's map.
                let casts = items
                    .iter()
                    .copied()
                    .map(of_field)
                    .collect::<Result<IndexMap<_, _>>>();
                Editor::of_fields(casts?.into_iter().collect(), settings)
            }
        };
        Ok(Self { side, editor })
    }
}

impl Transform for Cast {
    fn apply(&self, record: Record) -> Result<Option<Record>> {
        operand::change_unless_null(record, self.side, |data| self.editor.apply(data))
    }
}
