# shellcheck shell=bash
# A real Kafka broker and Java's Connect worker, on loopback, for the scripts that source this file.
#
# Sourcing it moves into a scratch folder. On exit, all that `spawn` started is killed, the ends of
# the logs are shown if the script failed, and the folder is removed.

KAFKA_VERSION=4.3.0
ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
KAFKA_JARS=${KAFKA_JARS:-$ROOT/target/kafka-$KAFKA_VERSION}
TLS=$ROOT/converter-registry/tests/fixtures/tls
WORK=$(mktemp -d)
declare -A PIDS
# Servers that live for a minute start sooner without the optimising compiler.
JAVA_OPTIONS=(-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC)

clean_up() {
    local status=$? name
    for name in "${!PIDS[@]}"; do
        stop "$name" KILL || true
    done
    ((status == 0)) || tail -n 20 "$WORK"/*.log | cut -c -400 >&2 || true
    rm -rf "$WORK"
}
trap clean_up EXIT
cd "$WORK" || exit

fail() {
    echo "failed: $*" >&2
    exit 1
}

passed() {
    echo "ok, after $SECONDS s: $*"
}

# spawn NAME COMMAND...: runs it in the background, and appends its output to NAME.log.
spawn() {
    "${@:2}" >>"$1.log" 2>&1 </dev/null &
    PIDS[$1]=$!
}

# stop NAME [SIGNAL]: waits for its end, and gives its exit status.
stop() {
    local pid=${PIDS[$1]}
    unset "PIDS[$1]"
    kill "-${2:-TERM}" "$pid"
    wait "$pid"
} 2>/dev/null

# await WHAT COMMAND...: repeats the command until it succeeds, for at most PATIENCE seconds.
await() {
    local deadline=$((SECONDS + ${PATIENCE:-120}))
    until "${@:2}" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "waited in vain for $1"
        sleep "${AWAIT_STEP:-0.2}"
    done
}

# has_lines FILE COUNT: whether it has at least so many.
has_lines() {
    [[ -f $1 ]] && (($(wc -l <"$1") >= $2))
}

# A port that nothing uses, below those that the system hands out.
free_port() {
    local port
    while port=$((20000 + SRANDOM % 12000)); grep -qs ":$(printf %04X "$port") " /proc/net/tcp{,6} "$WORK/ports"; do :; done
    printf ':%04X \n' "$port" >>"$WORK/ports"
    echo "$port"
}

# Installs Java and Maven if they are missing, and fetches Kafka once.
install_kafka() {
    if ! hash java mvn curl 2>/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
            default-jre-headless maven curl >/dev/null
    fi
    printf '%s\n' rootLogger.level=WARN rootLogger.appenderRef.e.ref=E appender.e.type=Console \
        appender.e.name=E >log4j2.properties
    [[ ! -d $KAFKA_JARS ]] || return 0
    local artifact dependency='<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>'
    # shellcheck disable=SC2059
    {
        echo '<project><modelVersion>4.0.0</modelVersion>'
        echo '<groupId>kconv</groupId><artifactId>servers</artifactId><version>1</version><dependencies>'
        for artifact in kafka_2.13 connect-runtime connect-file kafka-tools; do
            printf "$dependency" org.apache.kafka "$artifact" "$KAFKA_VERSION"
        done
        printf "$dependency" org.apache.logging.log4j log4j-slf4j-impl 2.25.4
        echo '</dependencies></project>'
    } >pom.xml
    mvn --batch-mode --quiet dependency:copy-dependencies -DoutputDirectory=jars
    mkdir -p "$(dirname "$KAFKA_JARS")"
    mv jars "$KAFKA_JARS"
}

# Meant for `spawn`: it replaces the shell that it runs in.
kafka_java() {
    exec java "${JAVA_OPTIONS[@]}" -Dlog4j2.configurationFile=log4j2.properties -cp "$KAFKA_JARS/*" "$@"
}

# Prepares a broker at BROKER (plain), TLS_BROKER (mutual TLS) and SASL_BROKER (SASL over TLS).
# Its users are ann with pw1 for PLAIN, and bob with pw2 for SCRAM.
format_broker() {
    local controller login=org.apache.kafka.common.security
    BROKER=127.0.0.1:$(free_port) TLS_BROKER=127.0.0.1:$(free_port) SASL_BROKER=127.0.0.1:$(free_port)
    controller=127.0.0.1:$(free_port)
    cat >broker.properties <<END
process.roles=broker,controller
node.id=1
log.dirs=data
controller.listener.names=CONTROLLER
controller.quorum.voters=1@$controller
listeners=PLAINTEXT://$BROKER,CONTROLLER://$controller,SSL://$TLS_BROKER,SASL_SSL://$SASL_BROKER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
group.initial.rebalance.delay.ms=0
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
ssl.keystore.type=PEM
ssl.keystore.location=$TLS/server.pem
ssl.truststore.type=PEM
ssl.truststore.location=$TLS/ca.pem
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=$login.plain.PlainLoginModule required user_ann="pw1";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=$login.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=$login.scram.ScramLoginModule required;
END
    (kafka_java kafka.tools.StorageTool format -t AAAAAAAAAAAAAAAAAAAAAQ -c broker.properties \
        --add-scram 'SCRAM-SHA-256=[name=bob,password=pw2]' \
        --add-scram 'SCRAM-SHA-512=[name=bob,password=pw2]') >format.log 2>&1
}

# Starts the broker, or starts it again, and waits until KCONV can write to it.
start_broker() {
    spawn broker kafka_java kafka.Kafka broker.properties
    await "the broker" broker_takes_a_message
}

broker_takes_a_message() {
    echo ready | "$KCONV" produce -b "$BROKER" -t ready --from string --to string -X delivery.timeout.ms=5000
}

# worker_settings SETTING...: what Java's worker and ours both take, with a REST port of its own.
worker_settings() {
    printf '%s\n' "bootstrap.servers=$BROKER" "listeners=http://127.0.0.1:$(free_port)" \
        key.converter=org.apache.kafka.connect.json.JsonConverter \
        value.converter=org.apache.kafka.connect.json.JsonConverter \
        plugin.discovery=service_load offset.flush.interval.ms=1000 "$@"
}

# rest_url WORKER_FILE
rest_url() {
    sed -n 's/^listeners=//p' "$1" | tail -n 1
}

# start_java_worker NAME Standalone|Distributed WORKER_FILE [CONNECTOR_FILE...]
start_java_worker() {
    spawn "$1" kafka_java "org.apache.kafka.connect.cli.Connect$2" "${@:3}"
    await "Java's worker" curl --silent --fail "$(rest_url "$3")/health"
}

# connector NAME CLASS SETTING...: writes NAME.properties.
connector() {
    printf '%s\n' "name=$1" "connector.class=$2" "${@:3}" >"$1.properties"
}

# numbered_lines FIRST LAST: lines of 100 bytes, in sorted order.
numbered_lines() {
    seq -f "%08.0f $(printf 'x%.0s' {1..90})" "$1" "$2"
}
