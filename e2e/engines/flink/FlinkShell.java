import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.util.ExceptionUtils;

/** Runs each line of standard input as Flink SQL, in batch mode. */
public final class FlinkShell {
  private FlinkShell() {}

  public static void main(String[] args) throws IOException {
    Map<String, String> settings =
        Map.of(
            "execution.runtime-mode", "batch",
            "parallelism.default", "1",
            "jobmanager.bind-host", "127.0.0.1",
            "taskmanager.bind-host", "127.0.0.1",
            "taskmanager.host", "127.0.0.1",
            "rest.bind-address", "127.0.0.1");
    TableEnvironment flink = TableEnvironment.create(Configuration.fromMap(settings));
    ObjectMapper json = new ObjectMapper();
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String statement = in.readLine(); statement != null; statement = in.readLine()) {
      try {
        TableResult result = flink.executeSql(statement);
        List<Object[]> rows = new ArrayList<>();
        result
            .collect()
            .forEachRemaining(
                row -> rows.add(IntStream.range(0, row.getArity()).mapToObj(row::getField).toArray()));
        out.println("rows " + json.writeValueAsString(rows));
      } catch (RuntimeException error) {
        out.println("error " + json.writeValueAsString(ExceptionUtils.stringifyException(error)));
      }
    }
    System.exit(0);
  }
}
