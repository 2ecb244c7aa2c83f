package kiosko.schemas.pipeline;

import java.io.Serializable;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * One entry under {@code dimensions}.
 *
 * @param refresh the least time between two reads
 * @param join from a column of the order to a column of the dimension
 * @param columns the columns to keep; null keeps all but the keys
 * @param place where the pipeline file has it, for messages
 */
public record DimensionSpec(
    String name,
    Source source,
    Duration refresh,
    Map<String, String> join,
    @Nullable List<Field> columns,
    boolean optional,
    @Nullable Validity valid,
    String place)
    implements Serializable {
  /** Where the rows come from. */
  public sealed interface Source extends Serializable {}

  /** A file or a folder. */
  public record File(String path, CsvSettings csv) implements Source {}

  /** The {@link PipelineFile} has its query. */
  public record Database() implements Source {}

  /** The last value of each key. {@code schemaFile} is null unless the user gave one. */
  public record Topic(
      String name,
      Pipeline.WireFormat format,
      OrderShape.KeyFormat keyFormat,
      boolean envelope,
      @Nullable String schemaFile,
      @Nullable RegistryUrl registry)
      implements Source {}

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
}
