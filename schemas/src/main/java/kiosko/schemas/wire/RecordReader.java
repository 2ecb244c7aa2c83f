package kiosko.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.List;
import kiosko.core.text.Utf8Text;
import kiosko.schemas.pipeline.Envelope;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Takes a pipeline's fields from every part of a record: value, envelope, key, headers and
 * timestamp. Not thread-safe.
 */
public final class RecordReader {
  /** What a record says has happened. */
  public enum Event {
    ORDER,
    DELETE,
    /** The tombstone that follows an envelope's delete, for Kafka's compaction. */
    NOTHING
  }

  private final List<Field> fields;
  private final boolean deletesByTombstone;
  private final PayloadReader values;
  private final @Nullable EnvelopeReader envelope;
  private final @Nullable PayloadReader keys;
  private final int[] inKey;
  private final int[] mayBeUnavailable;
  private final int[] inMetadata;

  /** {@code fields} are the pipeline's, of which some may be unread. */
  public RecordReader(
      Pipeline pipeline,
      List<Field> fields,
      @Nullable SchemaRegistry registry,
      PayloadReader.Factory readers) {
    Payloads payloads = new Payloads(pipeline, registry, readers);
    this.fields = fields;
    this.deletesByTombstone = pipeline.deletesByTombstone();
    this.envelope = pipeline.shape().envelope() ? new EnvelopeReader(payloads, fields) : null;
    // A filter on a header also leaves out the records whose values are in another format.
    boolean needsValue =
        envelope == null && (fields.isEmpty() || fields.stream().anyMatch(Field::isInValue));
    this.values = needsValue ? payloads.ofValues(fields) : (bytes, start, end, row) -> {};
    boolean isFlattened = Envelope.isFlattenedInto(pipeline.fields());
    this.mayBeUnavailable =
        Field.ordinals(fields, field -> isFlattened && field.origin() == Field.Origin.VALUE);
    this.inKey = Field.ordinals(fields, field -> field.origin() == Field.Origin.KEY);
    this.keys =
        inKey.length == 0
            ? null
            : payloads.ofKeys(
                fields.stream()
                    .map(
                        field ->
                            field.origin() == Field.Origin.KEY
                                ? field.at(Field.Origin.VALUE, field.from())
                                : field.unread())
                    .toList());
    this.inMetadata =
        Field.ordinals(
            fields,
            field ->
                field.origin() == Field.Origin.HEADER || field.origin() == Field.Origin.TIMESTAMP);
  }

  /** Fills a row of nulls with the unconverted values, or throws {@link BadValueException}. */
  public Event read(RawRecord record, @Nullable Object[] row) {
    Event event = Event.ORDER;
    if (envelope != null) {
      if (record.value() == null) {
        return Event.NOTHING;
      }
      event = envelope.read(record, row) ? Event.DELETE : Event.ORDER;
    } else if (record.value() == null && deletesByTombstone) {
      event = Event.DELETE;
    } else {
      values.read(Framing.requirePayload(record.value()), row);
      for (int i : mayBeUnavailable) {
        Envelope.requireAvailable(row[i], fields.get(i));
      }
    }
    if (keys != null) {
      readKey(keys, record, inKey, row);
    }
    for (int i : inMetadata) {
      row[i] = metadata(record, fields.get(i));
    }
    return event;
  }

  static void readKey(
      PayloadReader keys, RawRecord record, int[] ordinals, @Nullable Object[] row) {
    @Nullable Object[] values = new Object[row.length];
    try {
      if (record.key() != null) {
        keys.read(record.key(), values);
      }
    } catch (BadValueException e) {
      // A rejection that depends on the registry is known by its start.
      throw new BadValueException(
          e.detail().startsWith(SchemaRegistry.ANSWER)
              ? e.detail() + ", for the key"
              : "in the key, " + e.detail());
    }
    for (int i : ordinals) {
      row[i] = values[i];
    }
  }

  /** Of several headers with one name, the last counts. */
  private static @Nullable Object metadata(RawRecord record, Field field) {
    if (record.timestamp() == RawRecord.NOT_KEPT) {
      throw new BadValueException(
          "%s needs the record's headers or timestamp, which the release that rejected it did not keep",
          field.name());
    }
    if (field.origin() == Field.Origin.TIMESTAMP) {
      return record.timestamp() < 0
          ? null
          : field.type().isTime()
              ? Instant.ofEpochMilli(record.timestamp())
              : (Object) record.timestamp();
    }
    byte[] value = null;
    for (Header header : record.headers()) {
      value = header.key().equals(field.from().get(0)) ? header.value() : value;
    }
    if (value != null && !Utf8Text.isWellFormed(value, 0, value.length)) {
      throw new BadValueException("the header %s is not UTF-8 text", field.from().get(0));
    }
    return value == null ? null : new String(value, UTF_8);
  }
}
