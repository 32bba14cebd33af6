import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;

/**
 * Reads replies of the REST API into Kafka's own classes, as tools in Java do, and prints each again
 * on a line. Each argument is a class of the package below; its reply is in the file CLASS.json.
 */
public class ParseReplies {
    private static final String PACKAGE = "org.apache.kafka.connect.runtime.rest.entities.";

    public static void main(String[] classes) throws Exception {
        var mapper = new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        for (String name : classes) {
            Object reply = mapper.readValue(new File(name + ".json"), Class.forName(PACKAGE + name));
            System.out.println(mapper.writeValueAsString(reply));
        }
    }
}
