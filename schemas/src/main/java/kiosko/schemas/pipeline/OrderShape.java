package kiosko.schemas.pipeline;

import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import kiosko.core.text.Names;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import org.jspecify.annotations.Nullable;

/**
 * How records become orders: which of them count, and how an order changes.
 *
 * @param version the fields that put an order's changes in order, without the offset
 * @param byOffset whether the record's offset comes after them
 * @param envelope whether each record is one of Debezium's change events
 */
public record OrderShape(
    @Nullable DerivedColumn where,
    List<String> version,
    boolean byOffset,
    @Nullable DerivedColumn deleted,
    boolean envelope,
    KeyFormat keyFormat)
    implements Serializable {
  public static final String OFFSET = "kafka_offset";

  /** Each record is an order, which never changes. */
  public static final OrderShape PLAIN =
      new OrderShape(null, List.of(), false, null, false, KeyFormat.STRING);

  /** How a record's key is laid out. */
  public enum KeyFormat {
    STRING,
    LONG,
    JSON,
    AVRO,
    CONFLUENT
  }

  public boolean hasVersions() {
    return byOffset || !version.isEmpty();
  }

  /** Whether some records may be stored nowhere. */
  public boolean filters() {
    return where != null || envelope;
  }

  /** As the pipeline file lists it. */
  public List<String> versionColumns() {
    return byOffset ? Names.append(version, OFFSET) : version;
  }

  public List<DerivedColumn> conditions() {
    return Stream.of(where, deleted).filter(Objects::nonNull).toList();
  }
}
