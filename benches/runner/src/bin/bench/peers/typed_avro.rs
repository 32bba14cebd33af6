//! serde_avro_fast, with structs that borrow their strings from the message.

use kconv_benches::{Peer, Result, Sample};
use serde::{Deserialize, Serialize};
use serde_avro_fast::ser::SerializerConfig;

use super::rows::{Envelope, Order, Wide};
use super::{ID_LENGTH, forever};

pub fn peer<'a>(sample: &'a Sample<'a>) -> Result<Peer<'a>> {
    match sample.workload.name {
        "orders" => typed::<Envelope<'a, Order<'a>>>(sample),
        "wide" => typed::<Envelope<'a, Wide<'a>>>(sample),
        _ => typed::<Order<'a>>(sample),
    }
}

fn typed<'a, T: Serialize + Deserialize<'a> + 'a>(sample: &'a Sample<'a>) -> Result<Peer<'a>> {
    // Without their logical type, decimals stay bytes, which spares the peer some work.
    let text = sample
        .registered_schema()?
        .replace(r#""logicalType":"decimal""#, r#""unused":0"#);
    let schema = forever(text.parse::<serde_avro_fast::Schema>()?);
    let mut config = SerializerConfig::new(schema);
    Peer::new(
        "serde_avro_fast",
        sample,
        ID_LENGTH,
        |bytes| Ok(serde_avro_fast::from_datum_slice::<T>(bytes, schema)?),
        move |value, out| Ok(serde_avro_fast::to_datum(&*value, out, &mut config).map(drop)?),
    )
}
