import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.storage.Converter;

/**
 * Times one converter: {@code Measure FOLDER SECONDS TOPIC CLASS NAME=VALUE,...}.
 *
 * <p>Reads JSON envelopes from the folder's {@code input}. Writes the messages to {@code encoded},
 * their values as plain JSON to {@code decoded}, and the fastest passes to {@code nanos}.
 */
public class Measure {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    /** Keeps the compiler from dropping the work. */
    static Object sink;

    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]);
        String topic = args[2];
        Converter converter = (Converter) Class.forName(args[3]).getConstructor().newInstance();
        Map<String, String> settings = new HashMap<>();
        for (String setting : args[4].split(",")) {
            String[] parts = setting.split("=", 2);
            settings.put(parts[0], parts[1]);
        }
        converter.configure(settings, false);

        Converter envelopes = json(true);
        List<SchemaAndValue> values =
                read(folder.resolve("input")).stream().map(m -> envelopes.toConnectData(topic, m)).toList();
        List<byte[]> messages =
                values.stream().map(v -> converter.fromConnectData(topic, v.schema(), v.value())).toList();

        long encode = Long.MAX_VALUE, decode = Long.MAX_VALUE;
        long end = System.nanoTime() + Long.parseLong(args[1]) * 1_000_000_000;
        while (System.nanoTime() < end) {
            encode = Math.min(encode, encodeAll(converter, topic, values));
            decode = Math.min(decode, decodeAll(converter, topic, messages));
        }
        double count = values.size();
        Files.writeString(folder.resolve("nanos"), List.of(encode / count, decode / count).toString());

        Converter plain = json(false);
        write(folder.resolve("encoded"), messages);
        write(folder.resolve("decoded"), messages.stream()
                .map(m -> converter.toConnectData(topic, m))
                .map(v -> plain.fromConnectData(topic, v.schema(), v.value()))
                .toList());
    }

    private static long encodeAll(Converter converter, String topic, List<SchemaAndValue> values) {
        long start = THREADS.getCurrentThreadCpuTime();
        for (SchemaAndValue value : values) {
            sink = converter.fromConnectData(topic, value.schema(), value.value());
        }
        return THREADS.getCurrentThreadCpuTime() - start;
    }

    private static long decodeAll(Converter converter, String topic, List<byte[]> messages) {
        long start = THREADS.getCurrentThreadCpuTime();
        for (byte[] message : messages) {
            sink = converter.toConnectData(topic, message);
        }
        return THREADS.getCurrentThreadCpuTime() - start;
    }

    private static Converter json(boolean withEnvelope) {
        Converter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", withEnvelope), false);
        return converter;
    }

    private static List<byte[]> read(Path file) throws IOException {
        List<byte[]> messages = new ArrayList<>();
        for (ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)); bytes.hasRemaining(); ) {
            byte[] message = new byte[bytes.getInt()];
            bytes.get(message);
            messages.add(message);
        }
        return messages;
    }

    private static void write(Path file, List<byte[]> messages) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        for (byte[] message : messages) {
            out.writeInt(message.length);
            out.write(message);
        }
        Files.write(file, bytes.toByteArray());
    }
}
