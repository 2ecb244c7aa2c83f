package kiosko.job.enrich;

import static java.util.Comparator.comparing;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;
import static org.apache.spark.sql.functions.xxhash64;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import kiosko.schemas.value.Field;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;

/**
 * An order in 128 bits: 96 for its id and 32 for its fields. They are never stored, only computed
 * again from the table.
 *
 * <p>A row that was enriched before a field was added can be compared only on the fields that it
 * has. So a new order has a content hash for each set of fields that the table has had, the current
 * one first, and a stored row has that of its own set.
 */
public final class Fingerprints {
  /** A long and an int. */
  public static final int ID_COLUMNS = 2;

  private static final long NULL_FLAG = 0x6E756C6C6E756C6CL;

  private Fingerprints() {}

  public static int contentHashes(DimensionSnapshot snapshot) {
    return fieldSetVersions(snapshot).size();
  }

  public static List<Column> ofNewOrder(DimensionSnapshot snapshot) {
    return Stream.concat(
            id(snapshot),
            fieldSetVersions(snapshot).stream().map(version -> content(snapshot, version)))
        .toList();
  }

  public static List<Column> ofStoredRow(DimensionSnapshot snapshot) {
    Column[] fitting =
        fieldSetVersions(snapshot).stream()
            .map(
                version ->
                    when(col(Columns.DIMENSIONS_VERSION).geq(version), content(snapshot, version)))
            .toArray(Column[]::new);
    return Stream.concat(id(snapshot), Stream.of(coalesce(fitting))).toList();
  }

  private static List<Integer> fieldSetVersions(DimensionSnapshot snapshot) {
    return snapshot.fieldSince().values().stream()
        .distinct()
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  private static Stream<Column> id(DimensionSnapshot snapshot) {
    Column[] parts = parts(snapshot.pipeline().idFields().stream()).toArray(Column[]::new);
    return Stream.of(xxhash64(parts), functions.hash(parts));
  }

  private static Column content(DimensionSnapshot snapshot, int version) {
    Stream<Field> fields =
        snapshot.pipeline().fields().stream()
            .filter(field -> !snapshot.pipeline().id().contains(field.name()))
            .filter(field -> snapshot.fieldSince().getOrDefault(field.name(), 0) <= version);
    return functions.hash(
        Stream.concat(Stream.of(lit(version)), parts(fields)).toArray(Column[]::new));
  }

  /**
   * The same for a pipeline whose fields have been reordered or made optional. Spark's hashes pass
   * over a null, so a flag, itself null beside a value, keeps (null, x) from equalling (x, null).
   */
  private static Stream<Column> parts(Stream<Field> fields) {
    return fields
        .sorted(comparing(Field::name))
        .map(field -> SparkTypes.column(field.name()))
        .flatMap(value -> Stream.of(when(value.isNull(), NULL_FLAG), value));
  }
}
