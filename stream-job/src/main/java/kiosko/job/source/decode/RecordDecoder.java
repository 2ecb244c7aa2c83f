package kiosko.job.source.decode;

import java.io.Serializable;
import java.util.Arrays;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.Framing;
import kiosko.spark.row.RowConversion;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.tree.Expressions;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a record's value strictly: into all of the pipeline's fields, or into the reason why not.
 * Each Spark task has its own copy.
 */
public final class RecordDecoder implements Serializable {
  /** The column, after the fields, that says why a record is malformed. */
  public static final String PROBLEM = "decoding problem";

  private final Pipeline pipeline;
  private final @Nullable SchemaRegistry registry;
  private transient @Nullable RowConversion conversion;
  private transient @Nullable ValueReader reader;

  public RecordDecoder(Pipeline pipeline, @Nullable SchemaRegistry registry) {
    this.pipeline = pipeline;
    this.registry = registry;
  }

  public Column applyTo(Column value) {
    StructType result =
        SparkTypes.struct(pipeline.fields()).asNullable().add(PROBLEM, DataTypes.StringType);
    return Expressions.invoke(this, "decode", result, value);
  }

  /** Called from Spark's generated code. */
  public InternalRow decode(byte @Nullable [] value) {
    if (conversion == null || reader == null) {
      conversion = new RowConversion(pipeline);
      reader = ValueReader.of(pipeline, conversion, registry);
    }
    @Nullable Object[] row = new Object[pipeline.fields().size() + 1];
    try {
      reader.read(Framing.requirePayload(value), row);
      conversion.applyTo(row);
    } catch (BadValueException e) {
      Arrays.fill(row, null);
      row[row.length - 1] =
          UTF8String.fromString(e.detail() + Framing.advice(value, pipeline.wireFormat()));
    }
    return new GenericInternalRow(row);
  }
}
