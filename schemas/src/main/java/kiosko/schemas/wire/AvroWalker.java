package kiosko.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import kiosko.core.Limits;
import kiosko.core.text.NameCache;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Items;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * Reads Avro with the library's own decoder, which is slower than the job's decoder of orders, and
 * simpler.
 */
public final class AvroWalker implements PayloadReader {
  private final AvroBinding root;
  private final int width;
  private final Function<byte[], Object> texts;
  private final NameCache names = new NameCache();
  private BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(new byte[0], null);

  /** {@code width} is the number of fields that were bound. */
  public AvroWalker(AvroBinding root, int width) {
    this(root, width, bytes -> new String(bytes, UTF_8));
  }

  /** {@code texts} makes a value of valid UTF-8. */
  public AvroWalker(AvroBinding root, int width, Function<byte[], Object> texts) {
    this.root = root;
    this.width = width;
    this.texts = texts;
  }

  /** Each field's value, unconverted, from a record that may go on past the schema. */
  public @Nullable Object[] leadingValues(byte[] record, int start) {
    @Nullable Object[] values = new Object[width];
    read(record, start, record.length, true, values);
    return values;
  }

  @Override
  public void read(byte[] bytes, int start, int end, @Nullable Object[] row) {
    read(bytes, start, end, false, row);
  }

  private void read(
      byte[] record, int start, int end, boolean allowRest, @Nullable Object[] values) {
    decoder = DecoderFactory.get().binaryDecoder(record, start, end - start, decoder);
    try {
      walk(root, 0, values);
      require(allowRest || decoder.isEnd());
    } catch (IOException
        | IndexOutOfBoundsException
        | ArithmeticException
        | AvroRuntimeException e) {
      throw notAvro();
    }
  }

  private void walk(AvroBinding binding, int depth, @Nullable Object[] values) throws IOException {
    if (binding instanceof AvroBinding.Value value) {
      fill(value, values);
    } else if (binding instanceof AvroBinding.Members record) {
      for (int i = 0; i < record.members().size(); i++) {
        if (record.members().get(i) instanceof AvroBinding.Value value) {
          fill(value, values);
        } else {
          walk(record.members().get(i), depth + 1, values);
        }
      }
      for (int i = 0; i < record.defaults().size(); i++) {
        values[record.defaults().get(i).field()] = record.defaults().get(i).value();
      }
    } else if (binding instanceof AvroBinding.Union union) {
      walk(union.branches().get(index()), depth, values);
    } else if (binding instanceof AvroBinding.Entries map) {
      map.choose(entries(map, depth), values);
    } else if (binding instanceof AvroBinding.Elements array) {
      values[array.field()] = items(array, depth);
    } else if (binding instanceof AvroBinding.ScaledDecimal decimal) {
      decimal.fill(values, index(), bytes(decoder.readLong()));
    } else if (binding instanceof AvroBinding.Unwanted unwanted) {
      skip(unwanted.writer(), depth);
    } else {
      throw new BadValueException(((AvroBinding.Refused) binding).detail());
    }
  }

  private void fill(AvroBinding.Value value, @Nullable Object[] values) throws IOException {
    Object stored =
        value.writer().getType() == Schema.Type.STRING ? text() : scalar(value.writer());
    for (int i = 0; i < value.targets().size(); i++) {
      value.targets().get(i).fill(values, stored);
    }
  }

  private Map<String, @Nullable Object[]> entries(AvroBinding.Entries map, int depth)
      throws IOException {
    Map<String, @Nullable Object[]> entries = new HashMap<>();
    for (int left = block(); left > 0; left = left == 1 ? block() : left - 1) {
      String key = text().toString();
      AvroBinding wanted = map.byKey().get(names.normalize(key));
      if (wanted == null) {
        skip(map.values(), depth + 1);
      } else {
        @Nullable Object[] entry = new Object[width];
        walk(wanted, depth + 1, entry);
        entries.put(key, entry);
      }
    }
    return entries;
  }

  private List<@Nullable Object[]> items(AvroBinding.Elements array, int depth) throws IOException {
    List<@Nullable Object[]> items = new ArrayList<>();
    for (int left = block(); left > 0; left = left == 1 ? block() : left - 1) {
      Items.requireCount(array.array(), (long) items.size() + left);
      items.add(new Object[width]);
      walk(array.element(), depth + 1, items.get(items.size() - 1));
    }
    return items;
  }

  private void skip(Schema schema, int depth) throws IOException {
    require(depth <= Limits.MAX_NESTING);
    switch (schema.getType()) {
      case NULL -> {}
      case UNION -> skip(schema.getTypes().get(index()), depth);
      case RECORD -> {
        for (Schema.Field member : schema.getFields()) {
          skip(member.schema(), depth + 1);
        }
      }
      case ARRAY, MAP -> {
        for (int count = block(); count > 0; count = block()) {
          skipBlock(schema, count, depth);
        }
      }
      default -> scalar(schema);
    }
  }

  private void skipBlock(Schema collection, int count, int depth) throws IOException {
    boolean isMap = collection.getType() == Schema.Type.MAP;
    int before = decoder.inputStream().available();
    for (int i = 0; i < count; i++) {
      if (isMap) {
        bytes(decoder.readLong());
      }
      skip(isMap ? collection.getValueType() : collection.getElementType(), depth + 1);
      // Items of no bytes, such as nulls, are all alike, and a record can declare billions.
      if (i == 0 && decoder.inputStream().available() == before) {
        return;
      }
    }
  }

  /** How many items the next block of an array or a map has. */
  private int block() throws IOException {
    long count = decoder.readLong();
    if (count < 0) {
      decoder.readLong();
    }
    return checked(Math.absExact(count));
  }

  private int index() throws IOException {
    return Math.toIntExact(decoder.readLong());
  }

  private Object scalar(Schema schema) throws IOException {
    return switch (schema.getType()) {
      case BOOLEAN -> List.of(false, true).get(bytes(1)[0]);
      case FLOAT -> decoder.readFloat();
      case DOUBLE -> decoder.readDouble();
      case ENUM -> schema.getEnumSymbols().get(index());
      case INT -> Math.toIntExact(decoder.readLong());
      case LONG -> decoder.readLong();
      case FIXED -> bytes(schema.getFixedSize());
      default -> bytes(decoder.readLong());
    };
  }

  private Object text() throws IOException {
    byte[] bytes = bytes(decoder.readLong());
    require(Utf8.isWellFormed(bytes));
    return texts.apply(bytes);
  }

  private byte[] bytes(long length) throws IOException {
    byte[] bytes = new byte[checked(length)];
    decoder.readFixed(bytes);
    return bytes;
  }

  private int checked(long length) throws IOException {
    require(length >= 0 && length <= decoder.inputStream().available());
    return (int) length;
  }

  private static void require(boolean condition) {
    if (!condition) {
      throw notAvro();
    }
  }

  private static BadValueException notAvro() {
    return new BadValueException("not a record of the schema");
  }
}
