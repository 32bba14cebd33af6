//! Debezium's PostgreSQL connector for Kafka Connect, with no JVM.
