import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.ResolvingFileIO;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.ByteBuffers;

/**
 * Prints a line of JSON for each table: its columns, its rows with every value as text, and the
 * number of rows in each partition. Arguments: NAME=VALUE... -- METADATA_FILE...
 */
public class ReadIceberg {
    public static void main(String[] arguments) throws Exception {
        List<String> all = List.of(arguments);
        int separator = all.indexOf("--");
        var properties = new HashMap<String, String>();
        for (String property : all.subList(0, separator)) {
            properties.put(property.split("=", 2)[0], property.split("=", 2)[1]);
        }
        var storage = new ResolvingFileIO();
        storage.setConf(new Configuration());
        storage.initialize(properties);
        for (String file : all.subList(separator + 1, all.size())) {
            Table table = new BaseTable(new StaticTableOperations(file, storage), file);
            var rows = new ArrayList<>();
            IcebergGenerics.read(table).build().forEach(row -> rows.add(plain(row)));
            var contents = Map.of("columns", columns(table), "rows", rows, "partitions", partitions(table));
            System.out.println(new ObjectMapper().writeValueAsString(contents));
        }
        System.exit(0);
    }

    static Map<String, String> columns(Table table) {
        var columns = new TreeMap<String, String>();
        TypeUtil.indexNameById(table.schema().asStruct()).forEach((id, name) -> {
            var column = table.schema().findField(id);
            Object type = column.type().isPrimitiveType() ? column.type() : column.type().typeId();
            columns.put(name, type + (column.isOptional() ? "?" : ""));
        });
        return columns;
    }

    static Map<String, Long> partitions(Table table) {
        var partitions = new TreeMap<String, Long>();
        table.newScan().planFiles().forEach(task -> partitions.merge(
                task.spec().partitionToPath(task.file().partition()), task.file().recordCount(), Long::sum));
        return partitions;
    }

    static Object plain(Object value) {
        var members = new TreeMap<String, Object>();
        if (value instanceof Record row) {
            row.struct().fields().forEach(it -> members.put(it.name(), plain(row.getField(it.name()))));
            return members;
        } else if (value instanceof Map<?, ?> map) {
            map.forEach((key, item) -> members.put(key.toString(), plain(item)));
            return members;
        } else if (value instanceof List<?> list) {
            return list.stream().map(ReadIceberg::plain).toList();
        } else if (value instanceof ByteBuffer bytes) {
            return HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes));
        }
        return value == null ? null : value.toString();
    }
}
