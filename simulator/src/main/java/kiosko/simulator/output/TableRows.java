package kiosko.simulator.output;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.core.text.Names;
import kiosko.inputs.columnar.ExternalColumn;
import kiosko.inputs.columnar.ExternalTable;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** The rows of a Delta table, or of Parquet files. */
record TableRows(ExternalTable table) implements JobOutput.Rows {
  @Override
  public Set<String> fieldNames() {
    return columns().stream().map(Names::normalize).collect(toSet());
  }

  @Override
  public List<BlindSpot> read(List<Field> fields, Consumer<JobOutput.Row> sink) {
    try (Stream<@Nullable Object[]> rows =
        table.rows(fields.stream().map(field -> OutputFields.find(field, columns())).toList())) {
      rows.map(JobOutput.Row::of).forEachOrdered(sink);
    }
    return List.of();
  }

  private List<String> columns() {
    return table.schema().stream()
        .filter(column -> column.unreadableAs() == null)
        .map(ExternalColumn::name)
        .toList();
  }
}
