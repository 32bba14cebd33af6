//! Settings that are written as calls of methods.

/// Declares a type whose methods write [`Params`](crate::Params), each with a Rust type.
///
/// A method only writes a value, as it prints, under the name of a [`Setting`](crate::Setting).
/// Names, defaults and checks therefore stay in the table of settings. The type dereferences to
/// `Params`, so it goes wherever `&Params` does, and converts from and into them.
///
/// ```
/// use converter_core::{Setting, Settings, typed_settings};
///
/// const WIDTH: Setting = Setting::integer("line.width", "The longest line.").with_default("80");
///
/// typed_settings! {
///     /// The settings of a converter of text.
///     pub struct TextConfig;
///
///     /// `line.width`: the longest line.
///     pub fn line_width(width: u16) { WIDTH = width }
/// }
///
/// let settings = Settings::read(&TextConfig::new().line_width(72), &[WIDTH])?;
/// assert_eq!(settings.size(&WIDTH), 72);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[macro_export]
macro_rules! typed_settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident;

        $(
            $(#[$method_attribute:meta])*
            pub fn $method:ident($argument:ident: $type:ty) { $($setting:path = $value:expr),+ $(,)? }
        )*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default)]
        #[must_use]
        pub struct $name($crate::Params);

        impl $name {
            /// Every setting at its default. To start from other settings, convert their `Params`.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[$method_attribute])*
                pub fn $method(mut self, $argument: $type) -> Self {
                    $(self.0.insert($setting.name(), $value.to_string());)+
                    self
                }
            )*
        }

        impl ::std::ops::Deref for $name {
            type Target = $crate::Params;

            fn deref(&self) -> &$crate::Params {
                &self.0
            }
        }

        impl From<$crate::Params> for $name {
            fn from(params: $crate::Params) -> Self {
                Self(params)
            }
        }

        impl From<$name> for $crate::Params {
            fn from(config: $name) -> Self {
                config.0
            }
        }
    };
}
