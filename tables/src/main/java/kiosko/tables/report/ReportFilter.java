package kiosko.tables.report;

import static kiosko.core.failure.Setting.SINCE;
import static kiosko.core.failure.Setting.UNTIL;
import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.lit;

import com.google.common.collect.BoundType;
import com.google.common.collect.Range;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.core.text.Durations;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.query.ReadOnlySql;
import kiosko.spark.query.RowCondition;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The rows that a report is limited to: by the order's time, and by a condition. */
final class ReportFilter {
  private final String time;
  private final ZoneId zone;
  private final @Nullable String sql;
  private final @Nullable RowCondition condition;
  private final Range<Instant> period;

  ReportFilter(
      SparkSession spark, DimensionSnapshot snapshot, Report.Request request, Instant now) {
    this.time = snapshot.pipeline().report().time();
    this.zone = snapshot.pipeline().timezone();
    this.sql = request.where();
    this.condition =
        sql == null
            ? null
            : new ReadOnlySql(spark, List.of()).condition(sql, Columns.enriched(snapshot));
    Instant since = request.since() == null ? null : parse(SINCE, request.since(), now, zone);
    Instant until = request.until() == null ? null : parse(UNTIL, request.until(), now, zone);
    if ((since != null || until != null) && snapshot.orderTime().isEmpty()) {
      throw new RefusedException("Cannot use %s or %s: %s", SINCE, UNTIL, ReportColumns.NO_TIME);
    }
    if (since != null && until != null && !since.isBefore(until)) {
      throw new RefusedException(
          "%s must be later than %s. It is the first moment that is left out, so for one day, give the next.",
          UNTIL, SINCE);
    }
    this.period =
        (since == null ? Range.<Instant>all() : Range.atLeast(since))
            .intersection(until == null ? Range.all() : Range.upTo(until, BoundType.OPEN));
  }

  /** Those whose bounds allow a row of the period. */
  TableFiles filesOf(TableFiles table) {
    return period.equals(Range.all())
        ? table
        : table.only(file -> file.timeBounds(time, zone).isConnected(period));
  }

  Column condition() {
    Column all = condition == null ? lit(true) : condition.column();
    if (period.hasLowerBound()) {
      all = all.and(SparkTypes.column(time).geq(period.lowerEndpoint()));
    }
    return period.hasUpperBound()
        ? all.and(SparkTypes.column(time).lt(period.upperEndpoint()))
        : all;
  }

  boolean readsAny(Set<String> columns) {
    return (condition != null && !Collections.disjoint(condition.columnsRead(), columns))
        || (!period.equals(Range.all()) && columns.contains(time));
  }

  /** Empty if it lets every row through. */
  Optional<String> describe(boolean matchesNothing) {
    List<String> parts = new ArrayList<>();
    if (period.hasLowerBound()) {
      parts.add(time + " from " + print(period.lowerEndpoint()));
    }
    if (period.hasUpperBound()) {
      parts.add(time + " before " + print(period.upperEndpoint()));
    }
    Optional.ofNullable(sql).ifPresent(parts::add);
    return parts.isEmpty()
        ? Optional.empty()
        : Optional.of(
            format(
                "%s %s.",
                matchesNothing ? "No row has" : "Only the rows with",
                String.join(", and ", parts)));
  }

  private String print(Instant moment) {
    return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(moment.atZone(zone));
  }

  private static Instant parse(Setting setting, String text, Instant now, ZoneId zone) {
    LocalDate today = LocalDate.ofInstant(now, zone);
    if (text.equals("today") || text.equals("yesterday")) {
      return today.minusDays(text.equals("today") ? 0 : 1).atStartOfDay(zone).toInstant();
    }
    if (text.matches("\\d{1,6}[smhd]")) {
      return now.truncatedTo(ChronoUnit.SECONDS).minus(Durations.parse(text));
    }
    try {
      return (Instant)
          new Conversion(Field.required("time", ValueType.of(ValueType.Kind.TIMESTAMP)), zone)
              .apply(text);
    } catch (BadValueException e) {
      throw new RefusedException(
          e,
          "%s takes a date such as 2026-01-31, a time, today, yesterday, or an age such as 7d, not %s.",
          setting,
          text);
    }
  }
}
