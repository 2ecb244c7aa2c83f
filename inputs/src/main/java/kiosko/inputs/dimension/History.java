package kiosko.inputs.dimension;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.pipeline.DimensionSpec.Validity;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** Checks the periods of a dimension with history, and makes the end of each exclusive. */
final class History {
  private final RowFile file;
  private final Validity valid;
  private final List<Field> keys;
  private final ZoneId zone;
  private final int from;
  private final int to;

  History(RowFile file, Validity valid, List<Field> keys, ZoneId zone) {
    this.file = file;
    this.valid = valid;
    this.keys = keys;
    this.zone = requireNonNullElse(valid.timezone(), zone);
    this.from = keys.size();
    this.to = from + 1;
  }

  /** Replaces an infinite bound by null, in a row that is not yet typed. */
  Line openInfiniteEnds(Line line) {
    openIf(line, from, RowFile.MINUS_INFINITY);
    openIf(line, to, RowFile.INFINITY);
    return line;
  }

  private static void openIf(Line line, int end, String word) {
    if (line.values()[end] instanceof String text && text.equalsIgnoreCase(word)) {
      line.values()[end] = null;
    }
  }

  void makeEndExclusive(Line line) {
    if (Boolean.TRUE.equals(valid.toInclusive())) {
      line.values()[to] = justAfter(line.values()[to]);
    }
  }

  void requireDisjoint(List<Line> ofKey) {
    Line before = null;
    for (Line line : ofKey.stream().sorted(comparing(this::start)).toList()) {
      if (before != null) {
        requireOrdered(before, line);
      }
      before = line;
      if (!start(line).isBefore(end(line))) {
        throw file.mistake(
            line.number(),
            "%s is not after %s. If the day in %s still counts, set to_inclusive: true under valid",
            valid.to(),
            valid.from(),
            valid.to());
      }
    }
  }

  private void requireOrdered(Line before, Line after) {
    if (end(before).isAfter(start(after))) {
      String key = DimensionReader.describeKey(after, keys);
      throw new RefusedException(
          "Cannot load %s: the periods of %s on %s overlap, so an order could match both. End one where the other starts.",
          file.name(), key, file.locateBoth(before.number(), after.number()));
    }
    if (valid.toInclusive() == null
        && instant(justAfter(before.values()[to]), Instant.MAX).equals(start(after))) {
      throw file.mistake(
          before.number(),
          "this period ends just before the one on %s starts, so %s may be its last day or the first day after it."
              + " Under valid, set to_inclusive: true or to_inclusive: false",
          file.locate(after.number()),
          valid.to());
    }
  }

  /** The next day after a date or a midnight, and the next second after any other time. */
  private @Nullable Object justAfter(@Nullable Object end) {
    if (end instanceof Instant instant) {
      return startsADay(instant, zone)
          ? LocalDate.ofInstant(instant, zone).plusDays(1).atStartOfDay(zone).toInstant()
          : instant.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
    }
    return end instanceof LocalDate date ? date.plusDays(1) : null;
  }

  /** Where clocks go forward at midnight, a day starts at 01:00. */
  static boolean startsADay(Instant instant, ZoneId zone) {
    return LocalDate.ofInstant(instant, zone).atStartOfDay(zone).toInstant().equals(instant);
  }

  private Instant start(Line line) {
    return instant(line.values()[from], Instant.MIN);
  }

  private Instant end(Line line) {
    return instant(line.values()[to], Instant.MAX);
  }

  private Instant instant(@Nullable Object bound, Instant open) {
    if (bound instanceof LocalDate date) {
      return date.atStartOfDay(zone).toInstant();
    }
    return bound instanceof Instant instant ? instant : open;
  }
}
