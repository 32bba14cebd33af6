//! Runs source and sink tasks on Kafka, as Kafka Connect does.
