//! Apache Iceberg's sink connector for Kafka Connect, with upserts and no JVM.
