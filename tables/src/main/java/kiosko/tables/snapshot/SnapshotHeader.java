package kiosko.tables.snapshot;

import static com.google.common.base.Preconditions.checkArgument;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Streams;
import java.util.List;
import java.util.Map;
import kiosko.core.StoredJson;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.inputs.dimension.PackedRows;
import kiosko.schemas.pipeline.DimensionSpec;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.tables.delta.DamagedFile;
import org.jspecify.annotations.Nullable;

/**
 * The first line of a stored snapshot. Its component names are a stored format.
 *
 * @param previous the version that it replaced, or zero. Under a lease, a version between the two
 *     may be another writer's
 * @param sizes for each dimension, the lines that follow
 * @param layout null in a delta, which has its base's
 * @param delta null if the file has all rows
 */
record SnapshotHeader(
    int previous, List<Size> sizes, @Nullable Layout layout, @Nullable Delta delta) {
  private static final int FORMAT_VERSION = 4;

  /** First the join columns of the rows that are removed, then the rows that are added. */
  record Size(int removed, int added) {}

  /**
   * The file has only what differs from the previous version.
   *
   * @param base the last version with all rows
   * @param length the deltas since then, with this one
   * @param lines their rows
   */
  record Delta(int base, int length, long lines) {}

  /** All of a snapshot but its rows. */
  record Layout(
      Pipeline.Source pipeline,
      List<StoredDimension> dimensions,
      List<StoredColumn> derived,
      Map<String, Integer> fieldSince,
      int lastLegacyVersion,
      boolean corrected) {
    static Layout of(DimensionSnapshot snapshot) {
      return new Layout(
          snapshot.pipeline().source(),
          snapshot.loaded().dimensions().stream().map(StoredDimension::of).toList(),
          StoredColumn.of(snapshot.derived()),
          snapshot.fieldSince(),
          snapshot.lastLegacyVersion(),
          snapshot.isCorrected());
    }

    DimensionSnapshot withoutRows(int version) {
      Pipeline parsed = PipelineParser.parse(pipeline);
      checkArgument(
          dimensions.size() == parsed.dimensions().size(), "its dimensions are not its pipeline's");
      List<Dimension> empty =
          Streams.zip(
                  dimensions.stream(), parsed.dimensions().stream(), StoredDimension::withoutRows)
              .toList();
      return new DimensionSnapshot(
          version,
          new LoadedPipeline(parsed, empty),
          StoredColumn.toFields(derived),
          fieldSince,
          lastLegacyVersion,
          corrected);
    }
  }

  record StoredDimension(
      List<StoredColumn> keys, @Nullable StoredColumn validAt, List<StoredColumn> kept) {
    static StoredDimension of(Dimension dimension) {
      Field validAt = dimension.validAt();
      return new StoredDimension(
          StoredColumn.of(dimension.keys()),
          validAt == null ? null : StoredColumn.of(validAt),
          StoredColumn.of(dimension.kept()));
    }

    Dimension withoutRows(DimensionSpec spec) {
      List<Field> keyFields = StoredColumn.toFields(keys);
      Field at = validAt == null ? null : validAt.toField();
      List<Field> keptFields = StoredColumn.toFields(kept);
      return new Dimension(
          spec,
          keyFields,
          at,
          keptFields,
          new PackedRows.Builder(Dimension.rowTypes(keyFields, at, keptFields)).build());
    }
  }

  record StoredColumn(String name, String type, boolean nullable) {
    static StoredColumn of(Field field) {
      return new StoredColumn(field.name(), field.type().toString(), field.nullable());
    }

    static List<StoredColumn> of(List<Field> fields) {
      return fields.stream().map(StoredColumn::of).toList();
    }

    static List<Field> toFields(List<StoredColumn> columns) {
      return columns.stream().map(StoredColumn::toField).toList();
    }

    Field toField() {
      return new Field(name, ValueType.parse(type).orElseThrow(), nullable, List.of(name), null);
    }
  }

  static SnapshotHeader parse(String json, int version, String what) {
    StoredJson.Subject subject = new StoredJson.Subject(what, DamagedFile.REMEDY);
    SnapshotHeader header =
        StoredJson.read(
            json,
            SnapshotHeader.class,
            FORMAT_VERSION,
            subject,
            (fields, found) -> migrate(fields, found, version));
    try {
      return header.requireFits(version);
    } catch (IllegalArgumentException e) {
      throw subject.damaged(e);
    }
  }

  /** Readers follow the links to earlier versions, and would never get out of a cycle. */
  private SnapshotHeader requireFits(int version) {
    checkArgument(
        previous < version && (delta == null || delta.base() <= previous),
        "it belongs to another version");
    checkArgument(delta != null || layout != null, "layout is missing");
    return this;
  }

  /** Before 3, each snapshot had all rows, and the layout's keys at the top. 4 only added a key. */
  private static void migrate(ObjectNode fields, int formatVersion, int version) {
    if (formatVersion >= 3) {
      return;
    }
    ObjectNode layout = fields.deepCopy();
    if (formatVersion < 2) {
      layout.put("last_legacy_version", version);
    }
    ArrayNode sizes = fields.removeAll().put("previous", version - 1).putArray("sizes");
    for (JsonNode dimension : layout.path("dimensions")) {
      sizes.addObject().put("removed", 0).set("added", ((ObjectNode) dimension).remove("rows"));
    }
    fields.set("layout", layout);
  }

  String toJson() {
    return StoredJson.write(this, FORMAT_VERSION);
  }
}
