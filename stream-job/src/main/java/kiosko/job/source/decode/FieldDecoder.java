package kiosko.job.source.decode;

import java.util.Arrays;
import java.util.List;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.wire.AvroBinding;
import kiosko.schemas.wire.JsonReader;
import kiosko.schemas.wire.PayloadReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.schemas.wire.RecordReader;
import kiosko.spark.column.ColumnBatch;
import org.jspecify.annotations.Nullable;

/** Decodes some of a pipeline's fields into columns, and leaves the others null. */
final class FieldDecoder {
  private final ColumnBatch columns;
  private final FieldColumn[] fields;
  private final RecordReader reader;
  private final @Nullable Object[] values;
  private final int[] ofOrder;
  private final int[] ofItem;
  private final int[] unread;
  private final @Nullable Field array;
  private final int itemIndex;
  private int items;

  /** {@code wanted} are the pipeline's fields, of which some may be unread. */
  FieldDecoder(
      Pipeline pipeline,
      List<Field> wanted,
      @Nullable SchemaRegistry registry,
      ColumnBatch columns) {
    List<Conversion> conversions = pipeline.conversions();
    this.columns = columns;
    this.fields = new FieldColumn[wanted.size()];
    Arrays.setAll(fields, i -> new FieldColumn(conversions.get(i), columns.column(i)));
    this.reader = new RecordReader(pipeline, wanted, registry, new Readers(List.of(fields)));
    this.values = new Object[fields.length];
    this.ofOrder = Field.ordinals(wanted, Field::isOfOrder);
    this.ofItem = Field.ordinals(wanted, field -> field.origin() == Field.Origin.ITEM);
    this.unread = Field.ordinals(wanted, field -> field.origin() == Field.Origin.NONE);
    this.array = pipeline.items().filter(wanted::contains).orElse(null);
    this.itemIndex = pipeline.itemOrdinal();
  }

  private record Readers(List<FieldColumn> columns) implements PayloadReader.Factory {
    @Override
    public PayloadReader json(List<Field> fields, boolean direct) {
      return direct ? new JsonReader(fields, columns) : new JsonReader(fields);
    }

    @Override
    public PayloadReader avro(AvroBinding binding, int width, boolean direct) {
      return new AvroReader(binding, direct ? columns : List.of());
    }
  }

  /**
   * Sets the order's fields in that row, and each item's from that row on. Throws {@link
   * BadValueException} if one does not fit.
   */
  RecordReader.Event decode(RawRecord record, int row) {
    for (int i = 0; i < fields.length; i++) {
      fields[i].moveTo(row);
      values[i] = null;
    }
    RecordReader.Event event = reader.read(record, values);
    if (event == RecordReader.Event.NOTHING) {
      return event;
    }
    for (int i : ofOrder) {
      fields[i].finish(values[i]);
    }
    for (int i : unread) {
      columns.column(i).setNull(row);
    }
    if (array != null) {
      finishItems(array, row);
    }
    return event;
  }

  /** How many the last record had. */
  int items() {
    return items;
  }

  private void finishItems(Field from, int row) {
    List<@Nullable Object[]> read = Items.rowsIn(values[itemIndex]);
    for (items = 0; items < read.size(); items++) {
      columns.column(itemIndex).setNumber(row + items, items);
      try {
        for (int i : ofItem) {
          fields[i].moveToItem(items);
          fields[i].finish(read.get(items)[i]);
        }
      } catch (BadValueException e) {
        throw Items.failure(from, items, e);
      }
    }
  }
}
