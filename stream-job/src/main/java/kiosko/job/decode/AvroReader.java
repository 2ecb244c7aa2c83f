package kiosko.job.decode;

import static kiosko.schemas.text.Text.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import kiosko.schemas.text.Names;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.AvroResolution;
import kiosko.schemas.wire.AvroSchemas;
import kiosko.schemas.wire.AvroTime;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Reads a pipeline's fields from records of one writer's schema, by steps that are worked out once.
 */
final class AvroReader {
  private interface Step {
    void read(AvroCursor cursor, @Nullable Object[] row);
  }

  private record Wanted(Slot slot, List<Set<String>> names) {}

  private final Step root;
  private final List<Consumer<@Nullable Object[]>> defaults = new ArrayList<>();

  AvroReader(Schema writer, Schema reader, List<Slot> slots) {
    this.root =
        step(
            writer,
            slots.stream()
                .map(slot -> new Wanted(slot, AvroResolution.namesAlong(reader, slot.field())))
                .toList(),
            0);
    for (Slot slot : slots) {
      Object value = AvroResolution.defaultIfAbsent(writer, reader, slot.field());
      if (value != null) {
        defaults.add(row -> slot.set(row, value));
      }
    }
  }

  void read(byte[] value, int start, @Nullable Object[] row) {
    AvroCursor cursor = new AvroCursor(value, start);
    root.read(cursor, row);
    cursor.requireEnd();
    for (int i = 0; i < defaults.size(); i++) {
      defaults.get(i).accept(row);
    }
  }

  private static Step step(Schema schema, List<Wanted> wanted, int depth) {
    if (wanted.isEmpty() || schema.getType() == Schema.Type.NULL) {
      return (cursor, row) -> cursor.skip(schema, depth);
    }
    if (schema.isUnion()) {
      Step[] branches =
          schema.getTypes().stream()
              .map(branch -> step(branch, wanted, depth))
              .toArray(Step[]::new);
      return (cursor, row) -> branches[cursor.readIndex(branches.length)].read(cursor, row);
    }
    String name = wanted.get(0).slot().field().name();
    if (schema.getType() == Schema.Type.ARRAY) {
      return refusal(AvroSchemas.arrayRefusal(name));
    }
    boolean isRecord = schema.getType() == Schema.Type.RECORD;
    if (schema.getType() == Schema.Type.MAP
        || wanted.stream().anyMatch(each -> each.names().size() > depth != isRecord)) {
      return refusal(
          format(
              "the writer's schema has a %s where the pipeline looks for %s",
              schema.getType().getName(), name));
    }
    return isRecord
        ? record(schema, wanted, depth)
        : leaf(schema, wanted.stream().map(Wanted::slot).toArray(Slot[]::new));
  }

  private static Step record(Schema schema, List<Wanted> wanted, int depth) {
    Step[] members =
        schema.getFields().stream()
            .map(
                member ->
                    step(
                        member.schema(),
                        wanted.stream()
                            .filter(
                                each ->
                                    each.names()
                                        .get(depth)
                                        .contains(Names.normalize(member.name())))
                            .toList(),
                        depth + 1))
            .toArray(Step[]::new);
    return (cursor, row) -> {
      for (Step member : members) {
        member.read(cursor, row);
      }
    };
  }

  private static Step leaf(Schema schema, Slot[] slots) {
    Schema.Type type = schema.getType();
    AvroTime time = AvroTime.of(schema).orElse(null);
    return (cursor, row) -> {
      Object value =
          switch (type) {
            case STRING -> cursor.readString();
            case INT -> time == null ? (Object) cursor.readInt() : time.read(cursor.readInt());
            case LONG -> time == null ? (Object) cursor.readLong() : time.read(cursor.readLong());
            case DOUBLE -> cursor.readDouble();
            case FLOAT -> cursor.readFloat();
            case BOOLEAN -> cursor.readBoolean();
            case ENUM ->
                schema.getEnumSymbols().get(cursor.readIndex(schema.getEnumSymbols().size()));
            case FIXED -> AvroResolution.logical(schema, cursor.readBytes(schema.getFixedSize()));
            default -> AvroResolution.logical(schema, cursor.readBytes(cursor.readLong()));
          };
      for (Slot slot : slots) {
        slot.set(row, value);
      }
    };
  }

  private static Step refusal(String detail) {
    return (cursor, row) -> {
      throw new BadValueException(detail);
    };
  }
}
