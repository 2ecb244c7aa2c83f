package kiosko.tables.current;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;
import static org.apache.spark.sql.functions.col;

import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.LongStream;
import kiosko.spark.row.InternalRows;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The hashes of the ids in each of a table's files, at 8 bytes an order, so that a fold reads only
 * the files that its changes touch.
 */
final class IdsByFile {
  private final Map<String, long[]> sorted = new HashMap<>();

  /** Forgets the files that the table no longer has. */
  void retain(TableFiles table) {
    sorted.keySet().retainAll(table.files().stream().map(DataFile::path).collect(toSet()));
  }

  void put(DataFile file, LongStream hashes) {
    sorted.put(file.path(), hashes.sorted().toArray());
  }

  /** Learns the files that it does not know yet. {@code rowsOf} gives the rows that count. */
  void load(TableFiles table, OrderKey key, Function<TableFiles, Dataset<Row>> rowsOf)
      throws IOException {
    TableFiles unknown =
        table.only(
            table.files().stream().filter(file -> !sorted.containsKey(file.path())).toList());
    if (unknown.files().isEmpty()) {
      return;
    }
    Map<UTF8String, LongStream.Builder> byName = new HashMap<>();
    unknown.files().forEach(file -> byName.put(nameOf(table, file), LongStream.builder()));
    InternalRows.readHere(
        rowsOf
            .apply(unknown)
            .select(ObjectArrays.concat(col("_metadata.file_name"), key.columns())),
        row -> {
          key.set(row, 1);
          requireNonNull(byName.get(row.getUTF8String(0))).add(key.idHash());
          return true;
        });
    unknown
        .files()
        .forEach(file -> put(file, requireNonNull(byName.get(nameOf(table, file))).build()));
  }

  /** The file must be known, and {@code wanted} sorted. */
  boolean mayHoldAny(DataFile file, long[] wanted) {
    long[] held = requireNonNull(sorted.get(file.path()));
    long[] fewer = held.length < wanted.length ? held : wanted;
    long[] more = held.length < wanted.length ? wanted : held;
    int from = 0;
    for (long hash : fewer) {
      int place = Arrays.binarySearch(more, from, more.length, hash);
      if (place >= 0) {
        return true;
      }
      from = -place - 1;
    }
    return false;
  }

  private static UTF8String nameOf(TableFiles table, DataFile file) {
    return UTF8String.fromString(table.pathOf(file).getName());
  }
}
