package kiosko.simulator.output;

import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.inputs.columnar.ExternalColumn;
import kiosko.inputs.columnar.ExternalTable;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** Finds the id among the columns of someone else's table. */
final class TableIds {
  private TableIds() {}

  static JobOutput.Rows of(ExternalTable table, List<Field> id) {
    List<String> columns =
        table.schema().stream()
            .filter(column -> column.unreadableAs() == null)
            .map(ExternalColumn::name)
            .toList();
    List<String> chosen =
        id.stream()
            .map(
                field ->
                    columns.stream()
                        .filter(column -> Names.normalize(column).equals(field.flatName()))
                        .findFirst()
                        .orElseThrow(
                            () ->
                                new RefusedException(
                                    "The job's output has no column %s; name its id with --job-id-field. %s",
                                    field.flatName(), Names.suggest(field.flatName(), columns))))
            .toList();
    return sink -> {
      try (Stream<@Nullable Object[]> rows = table.rows(chosen)) {
        rows.forEachOrdered(sink::row);
      }
      return List.of();
    };
  }
}
