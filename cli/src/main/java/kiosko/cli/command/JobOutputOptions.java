package kiosko.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.output.Allowance;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The output of a user's job, and how long to wait for it. */
final class JobOutputOptions {
  private static final Duration DEFAULT_SETTLE = Duration.ofSeconds(90);
  private static final Duration DEFAULT_MAX_WAIT = Duration.ofMinutes(10);

  @Option(
      names = "--job-output",
      paramLabel = "WHERE",
      description = "Where your own job writes: topic:NAME, delta:DIR or parquet:DIR.")
  @Nullable String where;

  @Option(
      names = "--job-output-format",
      paramLabel = "NAME",
      description =
          "Of a topic's records: avro, confluent or json. Default: as a given schema or registry implies, or else the input's.")
  @Nullable WireFormat encoding;

  @Option(
      names = "--job-output-schema",
      paramLabel = "FILE",
      description = "An .avsc file, unless Avro records start with the input's fields.")
  @Nullable Path schema;

  @Option(
      names = "--job-output-registry",
      paramLabel = "URL",
      description = "The schema registry, for confluent.")
  @Nullable URI registry;

  @Option(
      names = "--job-id-field",
      paramLabel = "NAME",
      split = ",",
      description =
          "The output's field with the order's id. Default: order_id, or the pipeline's id.")
  List<String> idFields = new ArrayList<>();

  @Option(
      names = "--job-allow",
      paramLabel = "WHAT",
      split = ",",
      description =
          "Pass in spite of these: resends (copied to the output), retention or compaction (which removed records), leftovers (among Parquet files).")
  List<Allowance> allowed = new ArrayList<>();

  @Option(
      names = "--settle",
      paramLabel = "TIME",
      description = "The output has settled after this long without a new row. Default: 90s.")
  @Nullable Duration settle;

  @Option(
      names = "--max-wait",
      paramLabel = "TIME",
      description = "Output that grows for longer than this is inconclusive. Default: 10m.")
  @Nullable Duration maxWait;

  /** Empty unless the user named one. */
  Optional<OutputSpec> spec() {
    if (where == null) {
      if (!idFields.isEmpty()
          || !allowed.isEmpty()
          || Stream.of(encoding, schema, registry, settle, maxWait).anyMatch(Objects::nonNull)) {
        throw new RefusedException(
            "--settle, --max-wait, --job-id-field, --job-allow and --job-output-* need --job-output.");
      }
      return Optional.empty();
    }
    Matcher parts =
        Pattern.compile("(?i)(topic|delta|parquet):(?!(?:\\w+:)?//)(.+)").matcher(where);
    if (!parts.matches()) {
      throw new RefusedException(
          "--job-output takes topic:NAME, or delta:DIR or parquet:DIR with a local folder, not %s.",
          where);
    }
    OutputSpec.Kind kind = OutputSpec.Kind.valueOf(parts.group(1).toUpperCase(Locale.ROOT));
    if (kind != OutputSpec.Kind.TOPIC
        && Stream.of(encoding, schema, registry).anyMatch(Objects::nonNull)) {
      throw new RefusedException(
          "--job-output-format, -schema and -registry are for a topic. A table describes itself.");
    }
    if (registry != null && !registry.toString().matches("https?://[^@]+")) {
      throw new RefusedException(
          "--job-output-registry takes an http or https URL. Put any credentials in %s.",
          Pipeline.REGISTRY_AUTH_VARIABLE);
    }
    WireFormat implied =
        encoding != null
            ? encoding
            : registry != null ? WireFormat.CONFLUENT : schema != null ? WireFormat.AVRO : null;
    try {
      return Optional.of(
          new OutputSpec(
              kind,
              kind == OutputSpec.Kind.TOPIC
                  ? Names.requireTopicName(parts.group(2))
                  : folder(parts.group(2)).toString(),
              implied,
              schema == null ? null : AvroSchemas.parse(PipelineFile.read(schema)),
              registry == null ? null : URI.create(registry.toString().replaceAll("/+$", "")),
              idFields,
              Set.copyOf(allowed)));
    } catch (IllegalArgumentException e) {
      throw new RefusedException(
          e, "Cannot use --job-output %s: %s", where, String.valueOf(e.getMessage()));
    }
  }

  /** {@code extra} is added to the default time to settle. */
  OutputAudit.SettleTimeouts settleTimeouts(Duration extra) {
    if (settle != null && settle.toSeconds() < 1) {
      throw new RefusedException("--settle must be at least 1s.");
    }
    return new OutputAudit.SettleTimeouts(
        requireNonNullElse(settle, DEFAULT_SETTLE.plus(extra)),
        requireNonNullElse(maxWait, DEFAULT_MAX_WAIT));
  }

  /** A shell does not expand a tilde after a colon, as in {@code delta:~/out}. */
  private static Path folder(String text) {
    return (text.startsWith("~/")
            ? Path.of(System.getProperty("user.home"), text.substring(2))
            : Path.of(text))
        .toAbsolutePath()
        .normalize();
  }
}
