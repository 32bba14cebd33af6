//! Row changes to Debezium records and back.
