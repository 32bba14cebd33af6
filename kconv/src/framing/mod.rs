//! How messages follow one another in a file.

/// How messages follow one another in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Framing {
    /// One value a line; a tombstone is `null`
    Lines,
    /// One JSON object a line, with topic, key, value and headers; also what `kcat -J` prints
    Messages,
    /// Each value after its length in 4 bytes, as `kcat -f %R%s` prints it
    LengthPrefixed,
    /// Avro's object container file
    AvroFile,
}

/// The length that stands for a tombstone in [`Framing::LengthPrefixed`].
pub(crate) const NULL_LENGTH: i32 = -1;

/// The line that stands for a tombstone in [`Framing::Lines`], as Kafka's console consumer prints it.
pub(crate) const NULL_LINE: &[u8] = b"null";
