package kiosko.inputs.columnar;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.text.NameCache;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * External Parquet files as one table. Their columns are merged by name, and a file that lacks one
 * has nulls for it.
 */
public final class ParquetRows implements ExternalTable {
  /**
   * One file. Both maps are by the table's name for a column.
   *
   * @param stored the file's own name for it
   * @param partition its value, which overrides the file's as it does for Spark and DuckDB
   */
  private record Part(
      Path path, long rows, Map<String, String> stored, Map<String, @Nullable String> partition) {}

  private final Path root;
  private final List<Part> parts = new ArrayList<>();
  private final Map<String, ExternalColumn> columns = new LinkedHashMap<>();
  private final NameCache normalNames = new NameCache();
  private final Set<String> typeSeen = new HashSet<>();

  /** {@code files} are {@code root} itself, or below it. */
  public ParquetRows(Path root, List<Path> files) throws IOException {
    this.root = root;
    for (Path path : files) {
      try (ParquetFile file = new ParquetFile(path)) {
        add(path, file);
      }
    }
    parts.stream()
        .flatMap(part -> part.partition().keySet().stream())
        .distinct()
        .forEach(this::typePartition);
  }

  private void add(Path path, ParquetFile file) {
    List<String> own = file.columns().stream().map(ExternalColumn::name).toList();
    Map<String, String> stored = new HashMap<>();
    for (ExternalColumn column : file.columns()) {
      String name = nameInTable(column.name(), own);
      if (stored.put(name, column.name()) != null) {
        columns.put(name, ExternalColumn.unreadable(List.of(name), "in one file twice"));
        typeSeen.add(name);
      } else if (file.isAlwaysNull(column.name())) {
        columns.putIfAbsent(name, new ExternalColumn(name, column.type(), null));
      } else {
        ExternalColumn earlier = typeSeen.add(name) ? null : columns.get(name);
        columns.put(name, requireNonNullElse(earlier, column).merge(name, column));
      }
    }
    Map<String, @Nullable String> partition = new LinkedHashMap<>();
    PartitionFolders.values(root, path, file.writer())
        .forEach(
            (key, value) -> {
              String name = nameInTable(key, List.of());
              partition.put(name, value);
              columns.putIfAbsent(name, new ExternalColumn(name, ValueType.STRING, null));
            });
    parts.add(new Part(path, file.rows(), stored, partition));
  }

  /** Names that differ only in case or spacing are one column, unless this file has both. */
  private String nameInTable(String name, List<String> namesInFile) {
    if (columns.containsKey(name)) {
      return name;
    }
    String normal = normalNames.normalize(name);
    return withNormalName(normal, namesInFile.stream()).count() > 1
        ? name
        : withNormalName(normal, columns.keySet().stream()).findFirst().orElse(name);
  }

  private Stream<String> withNormalName(String normal, Stream<String> names) {
    return names.filter(name -> normalNames.normalize(name).equals(normal));
  }

  private void typePartition(String name) {
    List<String> values =
        parts.stream().map(part -> part.partition().get(name)).filter(Objects::nonNull).toList();
    ExternalColumn inFolders = new ExternalColumn(name, PartitionFolders.type(values), null);
    Stream<Part> unpartitioned = parts.stream().filter(part -> !part.partition().containsKey(name));
    boolean alsoFromFiles = unpartitioned.anyMatch(part -> part.stored().containsKey(name));
    columns.merge(
        name, inFolders, (inFiles, same) -> alsoFromFiles ? inFiles.merge(name, same) : same);
  }

  @Override
  public List<ExternalColumn> schema() {
    return List.copyOf(columns.values());
  }

  @Override
  public String locate(long row) {
    long inFile = row;
    for (Part part : parts) {
      if (inFile <= part.rows() && !part.path().equals(root)) {
        return format("row %d of %s", inFile, root.relativize(part.path()));
      }
      inFile -= part.rows();
    }
    return ExternalTable.super.locate(row);
  }

  @Override
  public Stream<@Nullable Object[]> rows(List<String> names) {
    Rows rows = new Rows(names);
    return Streams.stream(rows).onClose(rows::closeFile);
  }

  /** Has one file open at a time. */
  private final class Rows extends AbstractIterator<@Nullable Object[]> {
    private final List<String> names;
    private final Iterator<Part> rest = parts.iterator();
    private final int[] positions;
    private final @Nullable Object[] constants;
    private @Nullable ParquetFile file;

    Rows(List<String> names) {
      this.names = names;
      this.positions = new int[names.size()];
      this.constants = new Object[names.size()];
    }

    @Override
    protected @Nullable Object @Nullable [] computeNext() {
      try {
        @Nullable Object[] stored = file == null ? null : file.next();
        while (stored == null) {
          closeFile();
          if (!rest.hasNext()) {
            return endOfData();
          }
          stored = open(rest.next()).next();
        }
        @Nullable Object[] values = new Object[positions.length];
        for (int i = 0; i < values.length; i++) {
          values[i] = positions[i] < 0 ? constants[i] : stored[positions[i]];
        }
        return values;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private ParquetFile open(Part part) throws IOException {
      List<String> selected = new ArrayList<>();
      for (int i = 0; i < positions.length; i++) {
        String name = names.get(i);
        String stored = part.partition().containsKey(name) ? null : part.stored().get(name);
        if (stored != null && !selected.contains(stored)) {
          selected.add(stored);
        }
        positions[i] = selected.indexOf(stored);
        constants[i] = part.partition().get(name);
      }
      file = new ParquetFile(part.path());
      file.select(selected);
      return file;
    }

    void closeFile() {
      try {
        if (file != null) {
          file.close();
          file = null;
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
