import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerExtensionsValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler;
import software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler;

/**
 * A broker that takes two kinds of token: unsigned JWTs that have not expired, and those that AWS's
 * own library has made with the credentials in this process's environment.
 */
public class TokenBroker {
    /** A token depends on the second in which it is made, so the library is asked in each. */
    static final Map<String, OAuthBearerToken> OF_AWS = new ConcurrentHashMap<>();

    public static void main(String[] arguments) throws Exception {
        var library = new IAMOAuthBearerLoginCallbackHandler();
        library.configure(Map.of(), "OAUTHBEARER", List.of());
        var signer = new Thread(() -> {
            try {
                while (true) {
                    var callback = new OAuthBearerTokenCallback();
                    library.handle(new Callback[] {callback});
                    OF_AWS.put(withoutUserAgent(callback.token().value()), callback.token());
                    Thread.sleep(100);
                }
            } catch (Exception error) {
                error.printStackTrace();
                System.exit(1);
            }
        });
        signer.setDaemon(true);
        signer.start();
        // So that Kafka finds the classes of this file.
        Thread.currentThread().setContextClassLoader(TokenBroker.class.getClassLoader());
        kafka.Kafka.main(arguments);
    }

    /** The URL in a token, with its query sorted. */
    static String withoutUserAgent(String token) {
        var url = URI.create(new String(Base64.getUrlDecoder().decode(token), StandardCharsets.UTF_8));
        Set<String> fields = new TreeSet<>(List.of(url.getRawQuery().split("&")));
        if (token.contains("=") || !fields.removeIf(field -> field.startsWith("User-Agent="))) {
            throw new IllegalArgumentException("it is padded, or has no User-Agent");
        }
        return url.getScheme() + "://" + url.getHost() + fields;
    }

    public static class Validator extends OAuthBearerUnsecuredValidatorCallbackHandler {
        @Override
        public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
            if (callbacks[0] instanceof OAuthBearerValidatorCallback asked && !asked.tokenValue().contains(".")) {
                var token = OF_AWS.get(withoutUserAgent(asked.tokenValue()));
                if (token == null) {
                    asked.error("not_of_aws", null, null);
                } else {
                    asked.token(token);
                }
            } else if (callbacks[0] instanceof OAuthBearerExtensionsValidatorCallback asked
                    && asked.token().principalName().equals("pooled")
                    && !"lkc-1".equals(asked.inputExtensions().map().get("logicalCluster"))) {
                asked.error("logicalCluster", "it must be lkc-1");
            } else {
                super.handle(callbacks);
            }
        }
    }
}
