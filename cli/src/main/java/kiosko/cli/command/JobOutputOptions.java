package kiosko.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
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

  @Option(
      names = "--job-output",
      paramLabel = "WHERE",
      description = "Where your own job writes: topic:NAME, delta:DIR, parquet:DIR or jdbc:URL.")
  @Nullable String where;

  @Option(
      names = "--job-output-table",
      paramLabel = "NAME",
      description = "The table, for jdbc:URL.")
  @Nullable String table;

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
      names = "--job-compare",
      paramLabel = "COLUMN",
      split = ",",
      description =
          "The columns whose values are checked against the pipeline's, or none. Default: each that the output has.")
  @Nullable List<String> compare;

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
          || Stream.of(encoding, schema, registry, table, compare, settle, maxWait)
              .anyMatch(Objects::nonNull)) {
        throw new RefusedException(
            "--settle, --max-wait, --job-id-field, --job-compare, --job-allow and --job-output-* need --job-output.");
      }
      return Optional.empty();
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
      OutputSpec.Place place = OutputSpec.Place.parse(where);
      return Optional.of(
          new OutputSpec(
              place.kind(),
              place.target(),
              table,
              implied,
              schema == null ? null : AvroSchemas.parse(PipelineFile.read(schema)),
              registry == null ? null : URI.create(registry.toString().replaceAll("/+$", "")),
              idFields,
              List.of("none").equals(compare) ? List.of() : compare,
              Set.copyOf(allowed)));
    } catch (IllegalArgumentException e) {
      throw new RefusedException(e, "Cannot use --job-output: %s", String.valueOf(e.getMessage()));
    }
  }

  /** {@code extra} is added to the default time to settle. */
  OutputAudit.SettleTimeouts settleTimeouts(Duration extra) {
    if (settle != null && settle.toSeconds() < 1) {
      throw new RefusedException("--settle must be at least 1s.");
    }
    return new OutputAudit.SettleTimeouts(
        requireNonNullElse(settle, OutputAudit.SettleTimeouts.DEFAULT.quiet().plus(extra)),
        requireNonNullElse(maxWait, OutputAudit.SettleTimeouts.DEFAULT.maxWait()));
  }
}
