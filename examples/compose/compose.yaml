# A worker with a broker, a schema registry and PostgreSQL, to try things on one machine.
# Only the database has a password, so the ports are open to this machine alone.
name: kconv

services:
  worker:
    build: ../..
    env_file: worker.env
    ports:
      - 127.0.0.1:8083:8083
    depends_on:
      kafka:
        condition: service_healthy
      registry:
        condition: service_healthy
      postgres:
        condition: service_healthy

  kafka:
    image: apache/kafka:4.3.0
    environment: &broker
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      # Distributed workers need transactions, which by default need three brokers.
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports:
      - 127.0.0.1:9092:9092
    healthcheck: &broker-health
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:19092"]
      interval: 10s
      start_period: 60s

  # A second cluster, to mirror to. It starts only when it is named.
  kafka-b:
    profiles: [mirror]
    image: apache/kafka:4.3.0
    environment:
      <<: *broker
      CLUSTER_ID: c2Vjb25kLWNsdXN0ZXItMQ
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka-b:19092,OUTSIDE://127.0.0.1:9192
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-b:9093
    ports:
      - 127.0.0.1:9192:9092
    healthcheck: *broker-health

  registry:
    image: confluentinc/cp-schema-registry:8.3.1
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:19092
    ports:
      - 127.0.0.1:8081:8081
    depends_on:
      kafka:
        condition: service_healthy
    healthcheck:
      # The image's own start script needs bash, but it need not have curl.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8081"]
      interval: 5s
      start_period: 60s

  postgres:
    image: postgres:17
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_PASSWORD: example
    volumes:
      - ./shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
    ports:
      - 127.0.0.1:5432:5432
    healthcheck:
      # Over TCP, since the server that runs shop.sql listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      start_period: 30s
