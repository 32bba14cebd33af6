//! MirrorMaker 2's connectors for Kafka Connect, with no JVM.
