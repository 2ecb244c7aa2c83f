package kiosko.schemas.pipeline;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * One entry under {@code dimensions}.
 *
 * @param join from a column of the order to a column of the dimension
 * @param columns the columns to keep; null keeps all but the keys
 * @param place where the pipeline file has it, for messages
 */
public record DimensionSpec(
    String path,
    Map<String, String> join,
    @Nullable List<Field> columns,
    boolean optional,
    @Nullable Validity valid,
    CsvSettings csv,
    String place)
    implements Serializable {

  /**
   * History: a row holds from its {@code from} until its {@code to}.
   *
   * @param toInclusive whether the day in {@code to} still counts; null if the user did not say
   */
  public record Validity(
      String at,
      String from,
      String to,
      @Nullable String timeFormat,
      @Nullable ZoneId timezone,
      @Nullable Boolean toInclusive)
      implements Serializable {}

  /** The last part of its path. */
  public String fileName() {
    return path.replaceAll("/+$", "").replaceAll(".*/", "");
  }
}
