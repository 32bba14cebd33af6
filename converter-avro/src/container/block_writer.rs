//! Putting the bytes of values into a file's blocks.

use std::fmt;

use converter_core::{Limits, Params, Result, Setting, Settings};

use super::compression::{self, Codec};
use super::{CODEC_KEY, MAGIC, SCHEMA_KEY, SyncMarker};
use crate::binary::{write_bytes, write_size};

/// `avro.codec`, which chooses a file's compression. Confluent's storage connectors have it too.
pub const CODEC: Setting = Setting::choice(
    CODEC_KEY,
    compression::NAMES,
    "How a container file is compressed.",
)
.with_default("null");

/// The size that a block stays within, unless one value is larger.
const BLOCK_SIZE: usize = 64 << 10;

/// Makes the bytes of a container file, and leaves writing them to the caller.
pub struct BlockWriter {
    codec: Codec,
    block_size: usize,
    sync_marker: SyncMarker,
    block: Vec<u8>,
    values: usize,
    ready: Vec<u8>,
}

impl BlockWriter {
    /// Reads `avro.codec` and the limits, and lets other settings pass.
    ///
    /// # Errors
    ///
    /// A configuration error for a bad setting.
    pub fn new(params: &Params) -> Result<Self> {
        let settings = Settings::read_among_others(params, &[&[CODEC], Limits::SETTINGS].concat())?;
        Ok(Self {
            codec: Codec::named(settings.choice(&CODEC))?,
            // A reader with the same limits must take the blocks.
            block_size: Limits::from_settings(&settings)
                .message_bytes()
                .min(BLOCK_SIZE),
            sync_marker: fastrand::u128(..).to_le_bytes(),
            block: Vec::new(),
            values: 0,
            ready: Vec::new(),
        })
    }

    /// Adds the header, with the Avro schema of the values. Call it once, before the first value.
    pub fn start(&mut self, schema_text: &str) {
        let entries = [[SCHEMA_KEY, schema_text], [CODEC_KEY, self.codec.name()]];
        self.ready.extend(MAGIC);
        write_size(&mut self.ready, entries.len());
        for text in entries.as_flattened() {
            write_bytes(&mut self.ready, text.as_bytes());
        }
        self.ready.push(0);
        self.ready.extend(self.sync_marker);
    }

    /// Adds one value in Avro's binary encoding, which is not checked against the schema.
    ///
    /// # Errors
    ///
    /// The codec's, if the value starts a new block.
    pub fn push(&mut self, value: &[u8]) -> Result<()> {
        if self.block.len() + value.len() > self.block_size {
            self.end_block()?;
        }
        self.block.extend_from_slice(value);
        self.values += 1;
        Ok(())
    }

    /// Ends the open block, so that [`take_ready`](Self::take_ready) gives all the values so far.
    ///
    /// # Errors
    ///
    /// The codec's.
    pub fn end_block(&mut self) -> Result<()> {
        if self.values > 0 {
            let packed = self.codec.pack(&self.block)?;
            write_size(&mut self.ready, std::mem::take(&mut self.values));
            write_bytes(&mut self.ready, &packed);
            self.ready.extend(self.sync_marker);
            self.block.clear();
        }
        Ok(())
    }

    /// The file's next bytes: the header and the ended blocks that have not been taken yet.
    pub fn take_ready(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.ready)
    }
}

impl fmt::Debug for BlockWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockWriter")
            .field("codec", &self.codec)
            .finish_non_exhaustive()
    }
}
