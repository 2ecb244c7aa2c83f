package kiosko.tables.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import kiosko.core.StoredJson;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.inputs.dimension.PackedRows;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.storage.OutFolder;
import org.apache.commons.io.output.UnsynchronizedByteArrayOutputStream;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * The stored dimension snapshots, each a gzipped file of JSON lines: a header, then every
 * dimension's rows as they were understood. The user's files are not needed to read one.
 */
public record SnapshotStore(OutFolder out) {
  private static final int FORMAT_VERSION = 2;
  private static final int BUFFER_BYTES = 1 << 16;
  private static final ObjectMapper JSON = new ObjectMapper();

  record Header(
      Pipeline.Source pipeline,
      List<StoredDimension> dimensions,
      List<StoredColumn> derived,
      Map<String, Integer> fieldSince,
      int lastLegacyVersion) {}

  record StoredDimension(
      List<StoredColumn> keys, @Nullable StoredColumn validAt, List<StoredColumn> kept, int rows) {}

  record StoredColumn(String name, String type, boolean nullable) {
    static StoredColumn of(Field field) {
      return new StoredColumn(field.name(), field.type().toString(), field.nullable());
    }

    Field toField() {
      return new Field(name, ValueType.parse(type).orElseThrow(), nullable, List.of(name), null);
    }
  }

  /**
   * A snapshot counts only once a commit names it, so one that a crash left behind is overwritten.
   * Under a lease it may be another writer's, so this one takes the next free version.
   */
  public DimensionSnapshot write(DimensionSnapshot snapshot) throws IOException {
    byte[] content = encode(snapshot);
    if (out.storage().isLockExclusive()) {
      out.storage().replace(file(snapshot.version()), content);
      return snapshot;
    }
    for (int version = snapshot.version(); ; version++) {
      try {
        out.storage().createNew(file(version), content);
        return new DimensionSnapshot(
            version,
            snapshot.loaded(),
            snapshot.derived(),
            snapshot.fieldSince(),
            snapshot.lastLegacyVersion());
      } catch (FileAlreadyExistsException taken) {
        // Try the next version.
      }
    }
  }

  private static byte[] encode(DimensionSnapshot snapshot) throws IOException {
    List<Dimension> dimensions = snapshot.loaded().dimensions();
    Header header =
        new Header(
            snapshot.pipeline().source(),
            dimensions.stream().map(SnapshotStore::stored).toList(),
            stored(snapshot.derived()),
            snapshot.fieldSince(),
            snapshot.lastLegacyVersion());
    // Its blocks are not copied as it grows.
    UnsynchronizedByteArrayOutputStream content =
        UnsynchronizedByteArrayOutputStream.builder().get();
    try (JsonGenerator lines =
        JSON.createGenerator(new QuickGzip(content)).setRootValueSeparator(null)) {
      lines.writeRaw(StoredJson.write(header, FORMAT_VERSION) + '\n');
      for (Dimension dimension : dimensions) {
        for (List<@Nullable Object> row : dimension.rows()) {
          lines.writeStartArray();
          for (Object value : row) {
            lines.writeString(Objects.toString(value, null));
          }
          lines.writeEndArray();
          lines.writeRaw('\n');
        }
      }
    }
    return content.toByteArray();
  }

  /** The default level takes several times as long, to save a tenth. */
  private static final class QuickGzip extends GZIPOutputStream {
    QuickGzip(OutputStream out) throws IOException {
      super(out, BUFFER_BYTES);
      def.setLevel(Deflater.BEST_SPEED);
    }
  }

  public DimensionSnapshot read(int version) {
    return read(version, true);
  }

  /** For those who need only the pipeline and the columns. */
  public DimensionSnapshot readWithoutRows(int version) {
    return read(version, false);
  }

  /** Text that changes when the stored file does, or goes. */
  public String contentTag(int version) {
    try {
      return out.storage().contentTag(file(version));
    } catch (IOException e) {
      return "unreadable";
    }
  }

  private DimensionSnapshot read(int version, boolean withRows) {
    Path file = file(version);
    try (BufferedReader reader =
        new BufferedReader(
            new InputStreamReader(
                new GZIPInputStream(out.storage().open(file), BUFFER_BYTES), UTF_8))) {
      Header header =
          StoredJson.read(
              reader.readLine(),
              Header.class,
              FORMAT_VERSION,
              file.toString(),
              (fields, found) -> fields.put("last_legacy_version", version));
      Pipeline pipeline = PipelineParser.parse(header.pipeline());
      List<Dimension> dimensions = new ArrayList<>();
      for (StoredDimension stored : header.dimensions()) {
        List<Field> keys = fields(stored.keys());
        Field validAt = stored.validAt() == null ? null : stored.validAt().toField();
        List<Field> kept = fields(stored.kept());
        List<ValueType> types = Dimension.rowTypes(keys, validAt, kept);
        PackedRows.Builder rows = new PackedRows.Builder(types);
        for (int row = 0; withRows && row < stored.rows(); row++) {
          rows.add(row(JSON.readValue(reader.readLine(), String[].class), types));
        }
        dimensions.add(
            new Dimension(
                pipeline.dimensions().get(dimensions.size()), keys, validAt, kept, rows.build()));
      }
      return new DimensionSnapshot(
          version,
          new LoadedPipeline(pipeline, dimensions),
          fields(header.derived()),
          header.fieldSince(),
          header.lastLegacyVersion());
    } catch (IOException e) {
      throw new RefusedException(
          e,
          "Cannot read the dimension snapshot %s: %s. %s.",
          file,
          Causes.reason(e),
          DamagedFile.REMEDY);
    }
  }

  private static @Nullable Object[] row(@Nullable String[] texts, List<ValueType> types) {
    @Nullable Object[] values = new Object[texts.length];
    for (int i = 0; i < values.length; i++) {
      String text = texts[i];
      values[i] = text == null ? null : types.get(i).kind().fromCanonical(text);
    }
    return values;
  }

  private Path file(int version) {
    return out.state("snapshots/" + version + ".jsonl.gz");
  }

  private static StoredDimension stored(Dimension dimension) {
    Field validAt = dimension.validAt();
    return new StoredDimension(
        stored(dimension.keys()),
        validAt == null ? null : StoredColumn.of(validAt),
        stored(dimension.kept()),
        dimension.rows().size());
  }

  private static List<StoredColumn> stored(List<Field> fields) {
    return fields.stream().map(StoredColumn::of).toList();
  }

  private static List<Field> fields(List<StoredColumn> columns) {
    return columns.stream().map(StoredColumn::toField).toList();
  }
}
