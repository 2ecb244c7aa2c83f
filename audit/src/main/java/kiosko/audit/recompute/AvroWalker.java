package kiosko.audit.recompute;

import java.io.IOException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import kiosko.schemas.Limits;
import kiosko.schemas.text.Names;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.AvroTime;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Reads Avro with the library's decoder, straight from the schema: slower than the job, and
 * simpler.
 */
public final class AvroWalker {
  /** The fields that are wanted at or below one place in a record. */
  private final class Place {
    final int depth;
    final int[] fields;
    final IdentityHashMap<Schema, Place[]> members = new IdentityHashMap<>();

    Place(int depth, int[] fields) {
      this.depth = depth;
      this.fields = fields;
    }

    Place[] membersOf(Schema record) {
      return members.computeIfAbsent(
          record, unused -> record.getFields().stream().map(this::member).toArray(Place[]::new));
    }

    private Place member(Schema.Field member) {
      String name = Names.normalize(member.name());
      return new Place(
          depth + 1,
          IntStream.of(fields)
              .filter(field -> names.get(field).get(depth).contains(name))
              .toArray());
    }
  }

  private final Schema writer;
  private final List<List<Set<String>>> names;
  private final @Nullable Object[] defaults;
  private final Place root;
  private final Place nowhere = new Place(0, new int[0]);
  private final IdentityHashMap<Schema, Optional<AvroTime>> times = new IdentityHashMap<>();
  private BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(new byte[0], null);

  public AvroWalker(Schema writer, Schema reader, List<Field> fields) {
    this.writer = writer;
    this.names = fields.stream().map(field -> AvroResolution.namesAlong(reader, field)).toList();
    this.defaults =
        fields.stream()
            .map(field -> AvroResolution.defaultIfAbsent(writer, reader, field))
            .toArray();
    this.root = new Place(0, IntStream.range(0, fields.size()).toArray());
  }

  /** Each field's value as the record holds it. */
  @Nullable Object[] values(byte[] record, int start) {
    return read(record, start, false);
  }

  /** As {@link #values}, of a record that may go on after the schema's last field. */
  public @Nullable Object[] leadingValues(byte[] record, int start) {
    return read(record, start, true);
  }

  private @Nullable Object[] read(byte[] record, int start, boolean mayGoOn) {
    @Nullable Object[] values = defaults.clone();
    decoder = DecoderFactory.get().binaryDecoder(record, start, record.length - start, decoder);
    try {
      walk(writer, root, 0, values);
      require(mayGoOn || decoder.isEnd());
    } catch (IOException
        | IndexOutOfBoundsException
        | ArithmeticException
        | AvroRuntimeException e) {
      throw notAvro();
    }
    return values;
  }

  private void walk(Schema schema, Place place, int depth, @Nullable Object[] values)
      throws IOException {
    require(depth <= Limits.NESTING);
    boolean wanted = place.fields.length > 0;
    switch (schema.getType()) {
      case NULL -> {}
      case UNION ->
          walk(schema.getTypes().get(Math.toIntExact(decoder.readLong())), place, depth, values);
      case RECORD -> {
        for (int field : place.fields) {
          require(names.get(field).size() > depth);
        }
        Place[] members = wanted ? place.membersOf(schema) : null;
        for (Schema.Field member : schema.getFields()) {
          walk(
              member.schema(),
              members == null ? nowhere : members[member.pos()],
              depth + 1,
              values);
        }
      }
      case ARRAY, MAP -> {
        require(!wanted);
        walkItems(schema, depth, values);
      }
      default -> {
        Object value = scalar(schema, wanted);
        for (int field : place.fields) {
          require(names.get(field).size() == depth);
          values[field] = value;
        }
      }
    }
  }

  private void walkItems(Schema schema, int depth, @Nullable Object[] values) throws IOException {
    for (long count = decoder.readLong(); count != 0; count = decoder.readLong()) {
      if (count < 0) {
        decoder.readLong();
      }
      for (long left = checked(Math.absExact(count)); left > 0; left--) {
        if (schema.getType() == Schema.Type.MAP) {
          bytes(decoder.readLong());
        }
        walk(
            schema.getType() == Schema.Type.MAP ? schema.getValueType() : schema.getElementType(),
            nowhere,
            depth + 1,
            values);
      }
    }
  }

  private Object scalar(Schema schema, boolean wanted) throws IOException {
    return switch (schema.getType()) {
      case BOOLEAN -> List.of(false, true).get(bytes(1)[0]);
      case FLOAT -> decoder.readFloat();
      case DOUBLE -> decoder.readDouble();
      case ENUM -> schema.getEnumSymbols().get(Math.toIntExact(decoder.readLong()));
      case INT, LONG -> {
        long number = decoder.readLong();
        Optional<AvroTime> time =
            schema.getLogicalType() == null
                ? Optional.empty()
                : times.computeIfAbsent(schema, AvroTime::of);
        Object plain =
            schema.getType() == Schema.Type.INT
                ? (Object) Math.toIntExact(number)
                : (Object) number;
        yield wanted && time.isPresent() ? time.get().read(number) : plain;
      }
      case STRING -> {
        UTF8String text = UTF8String.fromBytes(bytes(decoder.readLong()));
        require(!wanted || text.isValid());
        yield text;
      }
      default -> {
        byte[] bytes =
            bytes(
                schema.getType() == Schema.Type.FIXED ? schema.getFixedSize() : decoder.readLong());
        yield wanted ? AvroResolution.logical(schema, bytes) : bytes;
      }
    };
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
