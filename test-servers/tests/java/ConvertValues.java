import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.storage.Converter;

/**
 * Converts the values of files of messages with Java's converters, as a worker would call them.
 *
 * <p>Each four arguments are the settings to read with, those to write with, the input and the output.
 */
public class ConvertValues {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String PREFIX = "value.converter.";

    public static void main(String[] arguments) throws Exception {
        for (int at = 0; at < arguments.length; at += 4) {
            Converter from = converter(arguments[at]);
            Converter to = converter(arguments[at + 1]);
            List<String> converted = new ArrayList<>();
            for (String line : Files.readAllLines(Path.of(arguments[at + 2]))) {
                converted.add(convert(JSON.readTree(line), from, to).toString());
            }
            Files.write(Path.of(arguments[at + 3]), converted);
        }
        // The clients of the registries leave threads behind.
        System.exit(0);
    }

    private static Converter converter(String file) throws Exception {
        Map<String, String> all = Utils.propsToStringMap(Utils.loadProps(file));
        Converter converter = Utils.newInstance(all.get("value.converter"), Converter.class);
        converter.configure(new HashMap<>(Utils.entriesWithPrefix(all, PREFIX)), false);
        return converter;
    }

    private static JsonNode convert(JsonNode message, Converter from, Converter to) throws Exception {
        String topic = message.get("topic").asText();
        Headers read = new RecordHeaders();
        for (JsonNode header : message.path("headers")) {
            read.add(header.get(0).asText(), bytes(header.get(1)));
        }
        byte[] given = bytes(message.get("value"));
        // Java's `ExtJsonConverter` throws on a tombstone.
        SchemaAndValue data = given == null ? SchemaAndValue.NULL : from.toConnectData(topic, read, given);
        // Apicurio's converter gives no schema to a value that is not a record.
        if (data.schema() == null && data.value() instanceof ByteBuffer) {
            data = new SchemaAndValue(Schema.BYTES_SCHEMA, data.value());
        }

        Headers written = new RecordHeaders();
        byte[] value = to.fromConnectData(topic, written, data.schema(), data.value());
        ObjectNode result = JSON.createObjectNode().put("topic", topic);
        result.putNull("key").set("value", base64(value));
        ArrayNode headers = result.putArray("headers");
        for (Header header : written) {
            headers.addArray().add(header.key()).add(base64(header.value()));
        }
        return result;
    }

    private static byte[] bytes(JsonNode node) throws Exception {
        if (node.isNull()) {
            return null;
        }
        return node.isTextual()
                ? node.asText().getBytes(StandardCharsets.UTF_8)
                : node.get("base64").binaryValue();
    }

    private static JsonNode base64(byte[] bytes) {
        return bytes == null ? JSON.nullNode() : JSON.createObjectNode().put("base64", bytes);
    }
}
