package kiosko.tables.delta;

import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A Parquet file of a table.
 *
 * @param path relative to the table, as its log spells it
 * @param statistics Delta's JSON of row count and column bounds
 */
public record DataFile(String path, long bytes, long rows, @Nullable String statistics)
    implements Serializable {
  private static final Pattern OWN_NAME =
      Pattern.compile("part-(\\d{10,18})-[0-9a-f-]{36}\\.parquet");

  static String newName(long sequence) {
    return format("part-%010d-%s.parquet", sequence, UUID.randomUUID());
  }

  /**
   * The sequence number of the commit that a file was written for; empty if Kiosko did not write
   * it.
   */
  public static OptionalLong sequenceIn(String fileName) {
    Matcher name = OWN_NAME.matcher(fileName);
    return name.matches() ? OptionalLong.of(Long.parseLong(name.group(1))) : OptionalLong.empty();
  }

  public static long rowsIn(List<DataFile> files) {
    return files.stream().mapToLong(DataFile::rows).sum();
  }
}
