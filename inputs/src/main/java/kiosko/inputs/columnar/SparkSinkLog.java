package kiosko.inputs.columnar;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.schemas.wire.JsonTree;

/** Spark's file sink writes under final names, and commits a file by listing it in this log. */
public final class SparkSinkLog {
  private SparkSinkLog() {}

  /** Empty unless a Spark streaming query writes to the folder. */
  public static Optional<Path> in(Path folder) {
    return Optional.of(folder.resolve("_spark_metadata")).filter(Files::isDirectory);
  }

  /** The files that one entry commits. Its first line gives the log's version. */
  public static List<String> fileNames(Path entry) throws IOException {
    List<String> names = new ArrayList<>();
    for (String line : Iterables.skip(Files.readAllLines(entry), 1)) {
      String file = URI.create(JsonTree.MAPPER.readTree(line).path("path").asText()).getPath();
      names.add(file.substring(file.lastIndexOf('/') + 1));
    }
    return names;
  }
}
