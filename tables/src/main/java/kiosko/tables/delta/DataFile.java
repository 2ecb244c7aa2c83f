package kiosko.tables.delta;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Range;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kiosko.core.failure.RefusedException;
import org.jspecify.annotations.Nullable;

/**
 * A Parquet file of a table.
 *
 * @param path relative to the table, as its log spells it
 * @param statistics Delta's JSON of row count and column bounds
 */
public record DataFile(String path, long bytes, long rows, @Nullable String statistics)
    implements Serializable {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern OWN_NAME =
      Pattern.compile("part-(\\d{10,18})-[0-9a-f-]{36}(-sorted)?\\.parquet");

  static String newName(long sequence, boolean isSorted) {
    return format(
        "part-%010d-%s%s.parquet", sequence, UUID.randomUUID(), isSorted ? "-sorted" : "");
  }

  /** Whether its rows are in the order of their time, with Bloom filters of their ids. */
  public boolean isSorted() {
    return path.endsWith("-sorted.parquet");
  }

  /**
   * The sequence number of the commit that a file was written for; empty if Kiosko did not write
   * it.
   */
  public static OptionalLong sequenceIn(String fileName) {
    Matcher name = OWN_NAME.matcher(fileName);
    return name.matches() ? OptionalLong.of(Long.parseLong(name.group(1))) : OptionalLong.empty();
  }

  /** What one of Kiosko's own columns may hold, by the statistics; without those, any count. */
  public Range<Long> bounds(String column) {
    JsonNode logged = logged();
    long least = logged.path("minValues").path(column).asLong(0);
    long greatest = logged.path("maxValues").path(column).asLong(Long.MAX_VALUE);
    if (least > greatest) {
      throw damagedStatistics();
    }
    return Range.closed(least, greatest);
  }

  /** The same for a column of timestamps, or of dates, which begin at midnight in that zone. */
  public Range<Instant> timeBounds(String column, ZoneId zone) {
    JsonNode logged = logged();
    Function<String, Instant> bound =
        side -> {
          String text = logged.path(side).path(column).asText();
          return text.contains("T")
              ? OffsetDateTime.parse(text).toInstant()
              : LocalDate.parse(text).atStartOfDay(zone).toInstant();
        };
    try {
      // Other writers cut a timestamp to the millisecond.
      return Range.closed(bound.apply("minValues"), bound.apply("maxValues").plusMillis(1));
    } catch (DateTimeParseException | IllegalArgumentException missingOrReversed) {
      return Range.all();
    }
  }

  JsonNode logged() {
    try {
      return JSON.readTree(requireNonNullElse(statistics, "{}"));
    } catch (JsonProcessingException e) {
      throw damagedStatistics();
    }
  }

  private RefusedException damagedStatistics() {
    return new RefusedException(
        "The Delta log has damaged statistics for the file %s. %s. If it is a file of current: %s.",
        path, DamagedFile.REMEDY, DamagedFile.REBUILD_CURRENT);
  }

  /** Neighbours, in groups of at most that many rows. A larger file is alone in its group. */
  public static List<List<DataFile>> inGroups(List<DataFile> files, long rows) {
    List<List<DataFile>> groups = new ArrayList<>();
    long room = -1;
    for (DataFile file : files) {
      if (file.rows > room) {
        groups.add(new ArrayList<>());
        room = rows;
      }
      groups.get(groups.size() - 1).add(file);
      room -= file.rows;
    }
    return groups;
  }

  public static long rowsIn(List<DataFile> files) {
    return files.stream().mapToLong(DataFile::rows).sum();
  }
}
