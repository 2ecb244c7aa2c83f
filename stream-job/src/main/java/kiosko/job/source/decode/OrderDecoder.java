package kiosko.job.source.decode;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import kiosko.schemas.pipeline.OrderShape;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.RawRecord;
import kiosko.schemas.wire.RecordReader.Event;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.expression.OrderCondition;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * Turns a record into its rows, and decides whether it is an order.
 *
 * <p>It first decodes every field. If that fails, it decodes only the fields that {@code where} or
 * a deletion needs, since such records may lack the others. A record that is not an order gets one
 * row, which joins nothing.
 */
final class OrderDecoder {
  /** What a record is. */
  enum Kind {
    ORDER,
    /** A valid order that {@code where} leaves out. Its row has its id. */
    LEFT_OUT,
    /** Any other record that is stored nowhere. */
    FILTERED,
    /** If orders have versions, its row has its id and its version, unless those cannot be read. */
    MALFORMED
  }

  private final Pipeline pipeline;
  private final @Nullable SchemaRegistry registry;
  private final ColumnBatch columns;
  private final IntFunction<InternalRow> rowView;
  private final FieldDecoder whole;
  private final Map<Set<String>, FieldDecoder> partial = new HashMap<>();
  private final @Nullable OrderCondition where;
  private final @Nullable OrderCondition deletes;
  private final Set<String> idAndVersion;
  private final int[] all;
  private final int[] ofItem;
  private final int[] repeated;
  private final int deleted;
  private final int[] texts;
  private final @Nullable Field array;
  private int rows;
  private @Nullable String problem;
  // Why the last attempt to read only some fields failed.
  private String partialProblem = "";

  OrderDecoder(Pipeline pipeline, @Nullable SchemaRegistry registry, ColumnBatch columns) {
    OrderShape shape = pipeline.shape();
    this.pipeline = pipeline;
    this.registry = registry;
    this.columns = columns;
    this.rowView = columns.rowView();
    this.whole = new FieldDecoder(pipeline, pipeline.fields(), registry, columns);
    this.where = shape.where() == null ? null : new OrderCondition(shape.where(), pipeline);
    this.deletes = shape.deleted() == null ? null : new OrderCondition(shape.deleted(), pipeline);
    this.idAndVersion = Set.copyOf(pipeline.idAndVersion());
    this.all = Field.ordinals(pipeline.fields(), field -> true);
    this.ofItem = Field.ordinals(pipeline.fields(), Field::isOfItem);
    this.repeated = Field.ordinals(pipeline.fields(), field -> !field.isOfItem());
    this.deleted = pipeline.deletedOrdinal();
    this.texts = Field.ordinals(pipeline.fields(), Field::isTextOfOrder);
    this.array = pipeline.items().orElse(null);
  }

  /** Sets the fields of {@link #rows} rows, from that one on. */
  Kind decode(RawRecord record, int row) {
    rows = 1;
    problem = null;
    try {
      Event event = whole.decode(record, row);
      if (event == Event.NOTHING) {
        return emptied(row, Kind.FILTERED);
      }
      if (event == Event.ORDER && where != null && !where.holdsFor(rowView.apply(row))) {
        return leftOut(row);
      }
      return event == Event.DELETE || (deletes != null && deletes.holdsFor(rowView.apply(row)))
          ? single(row, true, Kind.ORDER)
          : order(record, row);
    } catch (BadValueException e) {
      return decodePart(record, row, e);
    }
  }

  int rows() {
    return rows;
  }

  /** The size of the order's own text, which each of its rows repeats. */
  long textBytes(int row) {
    long bytes = 0;
    for (int i : texts) {
      bytes += columns.column(i).isNull(row) ? 0 : columns.column(i).length(row);
    }
    return bytes;
  }

  /** Why the last record is malformed; null if it is not. */
  @Nullable String problem() {
    return problem;
  }

  private Kind order(RawRecord record, int row) {
    if (whole.items() == 0) {
      return single(row, false, Kind.ORDER);
    }
    Items.requireRoom(requireNonNull(array), whole.items(), record.size(), () -> textBytes(row));
    rows = whole.items();
    setDeleted(row, false);
    for (int i : repeated) {
      columns.column(i).repeat(row, row + rows);
    }
    return Kind.ORDER;
  }

  private Kind decodePart(RawRecord record, int row, BadValueException cause) {
    partialProblem = "";
    boolean isLeftOut = where != null && evaluatesTo(where, false, Set.of(), record, row);
    String advice =
        partialProblem.endsWith(Conversion.NO_VALUE) && !partialProblem.equals(cause.detail())
            ? ". where could not leave it out, since "
                + partialProblem
                + ": make that field optional if other events lack it"
            : "";
    if (deletes != null && evaluatesTo(deletes, true, idAndVersion, record, row)) {
      return isLeftOut ? leftOut(row) : single(row, true, Kind.ORDER);
    }
    if (isLeftOut) {
      return emptied(row, Kind.FILTERED);
    }
    Event event = deleted < 0 ? null : tryDecode(idAndVersion, record, row);
    if (event == Event.DELETE) {
      return single(row, true, Kind.ORDER);
    }
    problem = cause.detail() + Framing.advice(record.copyOfValue(), pipeline) + advice;
    return event == null ? emptied(row, Kind.MALFORMED) : single(row, true, Kind.MALFORMED);
  }

  /**
   * False also if the record lacks a field of the condition, or one of {@code more}, or is a
   * tombstone or an envelope's delete.
   */
  private boolean evaluatesTo(
      OrderCondition condition, boolean answer, Set<String> more, RawRecord record, int row) {
    try {
      return tryDecode(Sets.union(condition.fieldsRead(), more), record, row) == Event.ORDER
          && condition.holdsFor(rowView.apply(row)) == answer;
    } catch (BadValueException e) {
      return false;
    }
  }

  private @Nullable Event tryDecode(Set<String> names, RawRecord record, int row) {
    try {
      return partial
          .computeIfAbsent(
              names,
              unused -> new FieldDecoder(pipeline, pipeline.reading(names), registry, columns))
          .decode(record, row);
    } catch (BadValueException e) {
      partialProblem = e.detail();
      return null;
    }
  }

  /** With versions, the row keeps its id, to detect a filtered change to an enriched order. */
  private Kind leftOut(int row) {
    return deleted < 0 ? emptied(row, Kind.FILTERED) : single(row, true, Kind.LEFT_OUT);
  }

  private Kind emptied(int row, Kind kind) {
    for (int i : all) {
      columns.column(i).setNull(row);
    }
    return kind;
  }

  /**
   * One row with no item. Callers also mark rows that are not enriched as deleted, so that the
   * joins skip them.
   */
  private Kind single(int row, boolean isDeleted, Kind kind) {
    for (int i : ofItem) {
      columns.column(i).setNull(row);
    }
    setDeleted(row, isDeleted);
    return kind;
  }

  private void setDeleted(int row, boolean value) {
    if (deleted >= 0) {
      columns.column(deleted).setNumber(row, value ? 1 : 0);
    }
  }
}
