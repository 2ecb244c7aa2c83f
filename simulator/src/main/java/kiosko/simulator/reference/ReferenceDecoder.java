package kiosko.simulator.reference;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import kiosko.schemas.pipeline.OrderShape;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.wire.AvroBinding;
import kiosko.schemas.wire.AvroWalker;
import kiosko.schemas.wire.JsonTree;
import kiosko.schemas.wire.PayloadReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.schemas.wire.RecordReader;
import kiosko.schemas.wire.RecordReader.Event;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a record independently of the job. The two must agree on what each record is. Not
 * thread-safe.
 */
public final class ReferenceDecoder {
  /**
   * A record that is not malformed.
   *
   * @param rows an order's; for a record that is filtered, only the first, and only if it is a
   *     valid order
   */
  public record Decoded(boolean filtered, List<@Nullable Object[]> rows) {}

  private static final Decoded FILTERED = new Decoded(true, List.of());

  private record Readers(ValueForm form) implements PayloadReader.Factory {
    @Override
    public PayloadReader json(List<Field> fields, boolean direct) {
      JsonTree tree = new JsonTree(fields);
      return (bytes, start, end, row) ->
          System.arraycopy(
              tree.values(
                  end - start == bytes.length ? bytes : Arrays.copyOfRange(bytes, start, end)),
              0,
              row,
              0,
              fields.size());
    }

    @Override
    public PayloadReader avro(AvroBinding binding, int width, boolean direct) {
      return new AvroWalker(binding, width, (direct ? form : ValueForm.JAVA)::text);
    }
  }

  /** Reads and converts some of the order's own fields. */
  private final class Projection {
    private final RecordReader reader;
    private final Consumer<@Nullable Object[]> converter;

    Projection(List<Field> fields) {
      this.reader = new RecordReader(pipeline, fields, registry, new Readers(form));
      this.converter = form.converter(pipeline, Field.ordinals(fields, Field::isOfOrder));
    }

    Event read(RawRecord record, @Nullable Object[] order) {
      Event event = reader.read(record, order);
      if (event != Event.NOTHING) {
        converter.accept(order);
      }
      return event;
    }
  }

  private final Pipeline pipeline;
  private final @Nullable SchemaRegistry registry;
  private final ValueForm form;
  private final Projection whole;
  private final Map<Set<String>, Projection> parts = new HashMap<>();
  private final ValueForm.@Nullable Condition where;
  private final ValueForm.@Nullable Condition deletes;
  private final int[] inItem;
  private final Consumer<@Nullable Object[]> itemConverter;
  private final int itemIndex;
  private final int deleted;

  public ReferenceDecoder(Pipeline pipeline, @Nullable SchemaRegistry registry, ValueForm form) {
    OrderShape shape = pipeline.shape();
    this.pipeline = pipeline;
    this.registry = registry;
    this.form = form;
    this.where = shape.where() == null ? null : form.condition(shape.where(), pipeline);
    this.deletes = shape.deleted() == null ? null : form.condition(shape.deleted(), pipeline);
    this.inItem = Field.ordinals(pipeline.fields(), field -> field.origin() == Field.Origin.ITEM);
    this.itemConverter = form.converter(pipeline, inItem);
    this.itemIndex = pipeline.itemOrdinal();
    this.deleted = pipeline.deletedOrdinal();
    this.whole = new Projection(pipeline.fields());
  }

  /** Null if the record is malformed. */
  public @Nullable Decoded decode(RawRecord record) {
    try {
      return require(record);
    } catch (BadValueException e) {
      return null;
    }
  }

  /** The first row of an order; null for any other record. */
  public @Nullable Object @Nullable [] order(RawRecord record) {
    Decoded decoded = decode(record);
    return decoded == null || decoded.filtered ? null : decoded.rows.get(0);
  }

  /** As {@link #decode}, but throws {@link BadValueException} with the reason. */
  public Decoded require(RawRecord record) {
    try {
      return ofWhole(record);
    } catch (BadValueException e) {
      return ofParts(record).orElseThrow(() -> e);
    }
  }

  private Decoded ofWhole(RawRecord record) {
    @Nullable Object[] order = new Object[pipeline.fields().size()];
    Event event = whole.read(record, order);
    if (event == Event.NOTHING) {
      return FILTERED;
    }
    List<@Nullable Object[]> items = List.of();
    if (itemIndex >= 0) {
      items = Items.rowsIn(order[itemIndex]);
      items.forEach(itemConverter);
      order[itemIndex] = null;
    }
    if (event == Event.ORDER && where != null && !where.holds().test(order)) {
      return new Decoded(true, Collections.singletonList(order));
    }
    if (event == Event.DELETE || (deletes != null && deletes.holds().test(order))) {
      return deletion(order, false);
    }
    if (deleted >= 0) {
      order[deleted] = false;
    }
    if (!items.isEmpty()) {
      Items.requireRoom(
          pipeline.fields().get(itemIndex), items.size(), record.size(), () -> textBytes(order));
    }
    return new Decoded(
        false, items.isEmpty() ? Collections.singletonList(order) : rowsOf(order, items));
  }

  private long textBytes(@Nullable Object[] order) {
    return IntStream.of(Field.ordinals(pipeline.fields(), Field::isTextOfOrder))
        .mapToLong(i -> Objects.toString(order[i], "").getBytes(UTF_8).length)
        .sum();
  }

  private List<@Nullable Object[]> rowsOf(
      @Nullable Object[] order, List<@Nullable Object[]> items) {
    List<@Nullable Object[]> rows = new ArrayList<>(items.size());
    for (@Nullable Object[] item : items) {
      @Nullable Object[] row = order.clone();
      for (int i : inItem) {
        row[i] = item[i];
      }
      row[itemIndex] = rows.size();
      rows.add(row);
    }
    return rows;
  }

  /** A record that is not a whole order may still be one that is filtered, or a deletion. */
  private Optional<Decoded> ofParts(RawRecord record) {
    Set<String> key = Set.copyOf(pipeline.idAndVersion());
    Optional<@Nullable Object[]> deletion =
        deleted < 0 ? Optional.empty() : part(key, record, Event.DELETE, order -> true);
    if (deletion.isPresent()) {
      return deletion.map(order -> deletion(order, false));
    }
    boolean filtered =
        where != null
            && part(where.fieldsRead(), record, Event.ORDER, where.holds().negate()).isPresent();
    if (deletes != null) {
      deletion = part(Sets.union(key, deletes.fieldsRead()), record, Event.ORDER, deletes.holds());
    }
    return deletion
        .map(order -> deletion(order, filtered))
        .or(() -> Optional.of(FILTERED).filter(unused -> filtered));
  }

  private Optional<@Nullable Object[]> part(
      Set<String> names, RawRecord record, Event wanted, Predicate<@Nullable Object[]> test) {
    @Nullable Object[] order = new Object[pipeline.fields().size()];
    try {
      Event event =
          parts
              .computeIfAbsent(names, unused -> new Projection(pipeline.reading(names)))
              .read(record, order);
      return event == wanted && test.test(order) ? Optional.of(order) : Optional.empty();
    } catch (BadValueException e) {
      return Optional.empty();
    }
  }

  private Decoded deletion(@Nullable Object[] order, boolean filtered) {
    order[deleted] = true;
    return new Decoded(filtered, Collections.singletonList(order));
  }
}
