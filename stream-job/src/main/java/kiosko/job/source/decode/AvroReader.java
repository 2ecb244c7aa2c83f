package kiosko.job.source.decode;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import kiosko.core.text.NameCache;
import kiosko.schemas.avro.AvroTime;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Items;
import kiosko.schemas.wire.AvroBinding;
import kiosko.schemas.wire.PayloadReader;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Reads a pipeline's fields from records of one writer's schema, which is compiled once. */
final class AvroReader implements PayloadReader {
  private interface Part {
    void read(AvroCursor cursor, @Nullable Object[] row);
  }

  private final Part root;

  /** A field's plain values go straight to its column, unless there are no {@code columns}. */
  AvroReader(AvroBinding binding, List<FieldColumn> columns) {
    this.root = compile(binding, 0, columns);
  }

  @Override
  public void read(byte[] bytes, int start, int end, @Nullable Object[] row) {
    AvroCursor cursor = new AvroCursor(bytes, start, end);
    root.read(cursor, row);
    cursor.requireEnd();
  }

  private static Part compile(AvroBinding binding, int depth, List<FieldColumn> columns) {
    if (binding instanceof AvroBinding.Value value) {
      return intoColumn(value, columns).orElseGet(() -> value(value));
    }
    if (binding instanceof AvroBinding.Members record) {
      return members(record, depth, columns);
    }
    if (binding instanceof AvroBinding.Entries map) {
      return entries(map, depth);
    }
    if (binding instanceof AvroBinding.Elements array) {
      return elements(array, depth);
    }
    if (binding instanceof AvroBinding.ScaledDecimal decimal) {
      return (cursor, row) ->
          decimal.fill(row, cursor.readInt(), cursor.readBytes(cursor.readLong()));
    }
    if (binding instanceof AvroBinding.Union union) {
      Part[] branches = compileAll(union.branches(), depth, columns);
      return (cursor, row) -> branches[cursor.readIndex(branches.length)].read(cursor, row);
    }
    if (binding instanceof AvroBinding.Unwanted unwanted) {
      return (cursor, row) -> cursor.skip(unwanted.writer(), depth);
    }
    return (cursor, row) -> {
      throw new BadValueException(((AvroBinding.Refused) binding).detail());
    };
  }

  private static Part[] compileAll(
      List<AvroBinding> bindings, int depth, List<FieldColumn> columns) {
    return bindings.stream().map(binding -> compile(binding, depth, columns)).toArray(Part[]::new);
  }

  private static Part members(AvroBinding.Members record, int depth, List<FieldColumn> columns) {
    Part[] members = compileAll(record.members(), depth + 1, columns);
    AvroBinding.Default[] defaults = record.defaults().toArray(AvroBinding.Default[]::new);
    return (cursor, row) -> {
      for (Part member : members) {
        member.read(cursor, row);
      }
      for (AvroBinding.Default absent : defaults) {
        row[absent.field()] = absent.value();
      }
    };
  }

  private static Part entries(AvroBinding.Entries map, int depth) {
    Map<String, Part> byKey =
        Map.copyOf(
            Maps.transformValues(map.byKey(), value -> compile(value, depth + 1, List.of())));
    NameCache names = new NameCache();
    return (cursor, row) -> {
      Map<String, @Nullable Object[]> entries = new HashMap<>();
      cursor.forEachItem(
          () -> {
            String key = cursor.readString();
            Part wanted = byKey.get(names.normalize(key));
            if (wanted == null) {
              cursor.skip(map.values(), depth + 1);
            } else {
              @Nullable Object[] entry = new Object[row.length];
              wanted.read(cursor, entry);
              entries.put(key, entry);
            }
          });
      map.choose(entries, row);
    };
  }

  private static Part elements(AvroBinding.Elements array, int depth) {
    Part element = compile(array.element(), depth + 1, List.of());
    return (cursor, row) -> {
      List<@Nullable Object[]> items = new ArrayList<>();
      cursor.forEachItem(
          () -> {
            Items.requireCount(array.array(), items.size() + 1L);
            @Nullable Object[] item = new Object[row.length];
            try {
              element.read(cursor, item);
            } catch (BadValueException e) {
              throw Items.failure(array.array(), items.size(), e);
            }
            items.add(item);
          });
      row[array.field()] = items;
    };
  }

  private static Optional<Part> intoColumn(AvroBinding.Value value, List<FieldColumn> columns) {
    if (columns.isEmpty() || value.targets().size() != 1) {
      return Optional.empty();
    }
    int field = value.targets().get(0).field();
    UnaryOperator<Object> meaning = value.targets().get(0).meaning();
    FieldColumn column = columns.get(field);
    Schema.Type type = value.writer().getType();
    if (type == Schema.Type.LONG && meaning instanceof AvroTime time) {
      long microsPerUnit = time.microsPerUnit();
      return Optional.of(
          (cursor, row) -> row[field] = column.time(cursor.readLong(), microsPerUnit, time));
    }
    if (meaning != null) {
      return Optional.empty();
    }
    return switch (type) {
      case STRING -> Optional.of((cursor, row) -> row[field] = cursor.readString(column));
      case INT -> Optional.of((cursor, row) -> row[field] = column.whole(cursor.readInt()));
      case LONG -> Optional.of((cursor, row) -> row[field] = column.whole(cursor.readLong()));
      case DOUBLE -> Optional.of((cursor, row) -> row[field] = column.real(cursor.readDouble()));
      default -> Optional.empty();
    };
  }

  private static Part value(AvroBinding.Value value) {
    Schema schema = value.writer();
    Schema.Type type = schema.getType();
    AvroBinding.Target[] targets = value.targets().toArray(AvroBinding.Target[]::new);
    return (cursor, row) -> {
      Object stored =
          switch (type) {
            case STRING -> cursor.readString();
            case INT -> cursor.readInt();
            case LONG -> cursor.readLong();
            case DOUBLE -> cursor.readDouble();
            case FLOAT -> cursor.readFloat();
            case BOOLEAN -> cursor.readBoolean();
            case ENUM ->
                schema.getEnumSymbols().get(cursor.readIndex(schema.getEnumSymbols().size()));
            case FIXED -> cursor.readBytes(schema.getFixedSize());
            default -> cursor.readBytes(cursor.readLong());
          };
      for (AvroBinding.Target target : targets) {
        target.fill(row, stored);
      }
    };
  }
}
