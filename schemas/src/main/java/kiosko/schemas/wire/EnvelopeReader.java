package kiosko.schemas.wire;

import com.google.common.base.Suppliers;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.text.Text;
import kiosko.schemas.pipeline.Envelope;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** Takes an order from one of Debezium's change events. Not thread-safe. */
public final class EnvelopeReader {
  /** The detail of the event that says that a table was emptied. */
  public static final String TRUNCATE =
      "the record says that the table was truncated, and names no order";

  private final List<Field> fields;
  private final PayloadReader after;
  private final Supplier<PayloadReader> before;
  private final Supplier<PayloadReader> key;
  private final int[] inOrder;
  private final int[] id;

  EnvelopeReader(Payloads payloads, List<Field> fields) {
    Predicate<Field> isId =
        field ->
            field.origin() == Field.Origin.VALUE && payloads.pipeline().id().contains(field.name());
    Stream<Field> operation = Stream.of(Field.optional(Envelope.OPERATION, ValueType.STRING));
    this.fields = fields;
    this.after =
        payloads.ofValues(
            Stream.concat(fields.stream().map(Envelope::inAfter), operation).toList());
    this.before =
        Suppliers.memoize(
            () -> payloads.ofValues(fields.stream().map(Envelope::inBefore).toList()));
    this.key =
        Suppliers.memoize(
            () ->
                payloads.ofKeys(
                    fields.stream()
                        .map(field -> isId.test(field) ? field : field.unread())
                        .toList()));
    this.inOrder = Field.ordinals(fields, field -> field.origin() == Field.Origin.VALUE);
    this.id = Field.ordinals(fields, isId);
  }

  /** Returns whether it is a delete. */
  boolean read(RawRecord record, @Nullable Object[] row) {
    ByteBuffer value = Framing.requirePayload(record.value());
    @Nullable Object[] event = new Object[fields.size() + 1];
    after.read(value, event);
    System.arraycopy(event, 0, row, 0, fields.size());
    Object operation = event[fields.size()];
    if (operation == null) {
      throw new BadValueException(
          "the record has no op, so it is not an envelope of Debezium's. If a transform has unwrapped it, remove envelope");
    }
    switch (operation.toString()) {
      case "c", "r", "u" -> {
        requireAvailable(row);
        return false;
      }
      case "d" -> {
        readDeleted(record, value, row);
        return true;
      }
      case "t" -> throw new BadValueException(TRUNCATE);
      default ->
          throw new BadValueException(
              "op is %s, and a change to an order is c, r, u or d", Text.quoted(operation));
    }
  }

  private void readDeleted(RawRecord record, ByteBuffer value, @Nullable Object[] row) {
    @Nullable Object[] last = new Object[fields.size()];
    before.get().read(value, last);
    for (int i : inOrder) {
      row[i] = last[i];
    }
    if (IntStream.of(id).anyMatch(i -> row[i] == null)) {
      RecordReader.readKey(key.get(), record, id, row);
    }
    requireAvailable(row);
  }

  private void requireAvailable(@Nullable Object[] row) {
    for (int i : inOrder) {
      Envelope.requireAvailable(row[i], fields.get(i));
    }
  }
}
