package kiosko.tables.current;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;
import static org.apache.spark.sql.functions.col;

import com.google.common.collect.Maps;
import com.google.common.collect.ObjectArrays;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;
import kiosko.core.memory.LongArray;
import kiosko.spark.row.InternalRows;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The hashes of the ids in each of a table's files, so that a fold reads only the files that its
 * changes touch. They take 8 bytes an order, in temporary files.
 */
final class IdsByFile implements AutoCloseable {
  /** Fewer are not worth a mapping, of which a process has only so many. */
  private static final long MAX_HEAP_BYTES = 16 << 10;

  private static final long ROWS_PER_SCAN = 2_000_000;

  private final Map<String, LongArray> sorted = new HashMap<>();

  /** Forgets the files that the table no longer has. */
  void retain(TableFiles table) {
    Set<String> live = table.files().stream().map(DataFile::path).collect(toSet());
    Maps.filterKeys(sorted, path -> !live.contains(path)).values().forEach(LongArray::close);
    sorted.keySet().retainAll(live);
  }

  void put(DataFile file, LongStream hashes) {
    long[] inOrder = hashes.sorted().toArray();
    LongArray kept = new LongArray(inOrder.length, MAX_HEAP_BYTES);
    for (int i = 0; i < inOrder.length; i++) {
      kept.set(i, inOrder[i]);
    }
    sorted.put(file.path(), kept);
  }

  /** Learns the files that it does not know yet. {@code rowsOf} gives the rows that count. */
  void load(TableFiles table, OrderKey key, Function<TableFiles, Dataset<Row>> rowsOf)
      throws IOException {
    for (List<DataFile> some :
        DataFile.inGroups(
            table.only(file -> !sorted.containsKey(file.path())).files(), ROWS_PER_SCAN)) {
      Map<UTF8String, LongStream.Builder> byName = new HashMap<>();
      some.forEach(file -> byName.put(nameOf(table, file), LongStream.builder()));
      InternalRows.readHere(
          rowsOf
              .apply(table.only(some))
              .select(ObjectArrays.concat(col("_metadata.file_name"), key.columns())),
          row -> {
            key.set(row, 1);
            requireNonNull(byName.get(row.getUTF8String(0))).add(key.idHash());
            return true;
          });
      some.forEach(file -> put(file, requireNonNull(byName.get(nameOf(table, file))).build()));
    }
  }

  /** The file must be known, and {@code wanted} sorted. */
  boolean mayHoldAny(DataFile file, long[] wanted) {
    LongArray held = requireNonNull(sorted.get(file.path()));
    long at = 0;
    for (int i = 0; i < wanted.length && at < held.length(); i++) {
      at = firstNotBelow(held, at, wanted[i]);
      if (at < held.length() && held.get(at) == wanted[i]) {
        return true;
      }
    }
    return false;
  }

  @Override
  public void close() {
    sorted.values().forEach(LongArray::close);
    sorted.clear();
  }

  /** A galloping search, since the next place is mostly near the last. */
  private static long firstNotBelow(LongArray held, long from, long wanted) {
    long low = from;
    long high = from;
    for (long step = 1; high < held.length() && held.get(high) < wanted; step *= 2) {
      low = high + 1;
      high = Math.min(held.length(), high + step);
    }
    while (low < high) {
      long middle = (low + high) / 2;
      if (held.get(middle) < wanted) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private static UTF8String nameOf(TableFiles table, DataFile file) {
    return UTF8String.fromString(table.pathOf(file).getName());
  }
}
