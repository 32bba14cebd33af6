# The image of `kconv worker`. docs/reference/containers.md says how to run it.

FROM rust:1.95-bookworm AS build
ARG FEATURES=kafka,iceberg,parquet,kerberos
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --locked --profile dist --package kconv-cli --features "$FEATURES" \
    && install -D --strip target/dist/kconv /out/kconv

FROM debian:bookworm-slim
# krb5-user has `kinit`, which a Kerberos login with a keytab runs.
# hadolint ignore=DL3008
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates krb5-user tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 kconv \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /data --create-home kconv
COPY --from=build /out/kconv /usr/local/bin/kconv
# Kubernetes can check `runAsNonRoot` only against a number.
USER 10001:10001
WORKDIR /data
# A published port does not reach the loopback address, where a worker listens by default.
ENV CONNECT_REST_HOST_NAME=0.0.0.0
# Whoever may post a connector can copy out all topics that the worker may read.
ENV CONNECT_REST_ALLOW_ANONYMOUS=false
EXPOSE 8083
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["kconv", "health"]
ENTRYPOINT ["kconv"]
CMD ["worker"]
