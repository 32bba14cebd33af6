//! The closed lists of values.

macro_rules! modes {
    ($(
        $(#[$doc:meta])* $mode:ident {
            $(#[$first_doc:meta])* $first:ident = $first_word:literal,
            $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)*
        }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $mode {
            $(#[$first_doc])*
            #[default]
            $first,
            $($(#[$variant_doc])* $variant,)*
        }

        impl $mode {
            pub(super) const WORDS: &[&str] = &[$first_word, $($word),*];

            /// The value as it is spelled in settings.
            pub const fn as_str(self) -> &'static str {
                match self {
                    Self::$first => $first_word,
                    $(Self::$variant => $word,)*
                }
            }

            /// The variant for a word that has passed validation. An empty word gives the default.
            pub(super) fn of(word: &str) -> Self {
                match word {
                    $($word => Self::$variant,)*
                    _ => Self::$first,
                }
            }
        }
    )*};
}

modes! {
    /// What becomes of a column whose type has no mapping.
    UnknownTypes {
        /// The table's first change is a data error.
        Fail = "fail",
        /// The column is left out.
        Skip = "skip",
        /// The column is a string that holds the database's text.
        ToString = "to_string",
    }

    /// The kind of database that changes come from.
    SourceType {
        /// None in particular. An empty value means the same.
        Common = "common",
        /// PostgreSQL.
        Postgres = "pg",
        /// MySQL.
        MySql = "mysql",
        /// YDB.
        Ydb = "ydb",
    }

    /// How dates, times and timestamps without a zone are written.
    TimePrecision {
        /// In milliseconds or microseconds, by the column's precision.
        Adaptive = "adaptive",
        /// As [`Adaptive`](Self::Adaptive), but times of day always in microseconds.
        AdaptiveTimeMicroseconds = "adaptive_time_microseconds",
        /// As Connect's Date, Time and Timestamp, which end at milliseconds.
        Connect = "connect",
        /// In microseconds.
        Microseconds = "microseconds",
        /// In nanoseconds.
        Nanoseconds = "nanoseconds",
        /// As ISO 8601 text.
        IsoString = "isostring",
    }

    /// How exact numbers are written.
    DecimalMode {
        /// As the unscaled bytes, with the scale.
        Precise = "precise",
        /// As the nearest double.
        Double = "double",
        /// As the digits.
        String = "string",
    }

    /// How PostgreSQL's `hstore` is written.
    HstoreMode {
        /// As the text of a JSON object.
        Json = "json",
        /// As a map.
        Map = "map",
    }

    /// How PostgreSQL's `interval` is written.
    IntervalMode {
        /// In microseconds, a month counting 30.4375 days.
        Numeric = "numeric",
        /// As ISO 8601 text.
        String = "string",
    }

    /// How binary columns are written.
    BinaryMode {
        /// As bytes.
        Bytes = "bytes",
        /// As a string of base64.
        Base64 = "base64",
        /// As a string of base64 with `-` and `_`.
        Base64UrlSafe = "base64-url-safe",
        /// As a string of lower-case hexadecimal digits.
        Hex = "hex",
    }
}
