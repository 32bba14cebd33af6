//! Schema registry clients and the steps that registry converters share.
