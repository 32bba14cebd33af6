import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

/** Serves a REST catalog on the loopback address. Arguments: PORT NAME=VALUE... */
public class IcebergCatalog {
    public static void main(String[] arguments) throws Exception {
        var properties = new HashMap<>(Map.of(
                "type", "jdbc",
                "uri", "jdbc:sqlite:catalog.db",
                "clients", "1",
                "io-impl", "org.apache.iceberg.aws.s3.S3FileIO"));
        for (int index = 1; index < arguments.length; index++) {
            String[] property = arguments[index].split("=", 2);
            properties.put(property[0], property[1]);
        }
        var catalog = CatalogUtil.buildIcebergCatalog("tests", properties, null);
        var context = new ServletContextHandler();
        context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
        var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
        server.setHandler(context);
        server.start();
        server.join();
    }
}
