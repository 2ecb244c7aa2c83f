package kiosko.simulator;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import kiosko.core.failure.RefusedException;
import kiosko.core.file.Folders;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.external.ExternalJob;
import kiosko.simulator.external.ExternalJobSettings;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.process.ChildProcess;
import kiosko.simulator.reference.PipelineSql;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.RunContext;
import kiosko.simulator.runner.Scenario;
import kiosko.simulator.runner.UserInput;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs a job against a real Kafka broker, crashes it at its worst moments, and says whether it is
 * exactly-once.
 *
 * <pre>{@code
 * Simulation.ofMainClass(OrderCopier.class).output("topic:copied").run().assertExactlyOnce();
 * }</pre>
 *
 * <p>The job is a process of its own. It finds the broker, its input and its output in the
 * environment variables {@code KIOSKO_BOOTSTRAP_SERVERS}, {@code KIOSKO_TOPIC} and {@code
 * KIOSKO_OUTPUT}. The defaults are those of the command's {@code simulate}. It needs {@code bash}.
 */
public final class Simulation {
  private final List<String> command;
  private OutputSpec.@Nullable Place output;
  private @Nullable String table;
  private @Nullable WireFormat format;
  private @Nullable Schema schema;
  private List<String> idFields = List.of();
  private @Nullable List<String> compare;
  private @Nullable Path pipeline;
  private @Nullable Path from;
  private List<String> faults = List.of();
  private @Nullable Long orders;
  private long seed = 42;
  private Duration timeout = ExternalJobSettings.DEFAULT_TIMEOUT;
  private @Nullable Path folder;

  private Simulation(List<String> command) {
    this.command = command;
  }

  /** Of the job that a program and its arguments start. No shell reads them. */
  public static Simulation ofCommand(String... command) {
    return new Simulation(List.of(command));
  }

  /** Of a class with a {@code main} method, in a new JVM with this one's class path. */
  public static Simulation ofMainClass(Class<?> main, String... arguments) {
    return new Simulation(ChildProcess.javaCommand(List.of(), main, arguments));
  }

  /**
   * Where the job writes: {@code topic:NAME}, or {@code delta:DIR} or {@code parquet:DIR} with an
   * empty folder.
   */
  @CanIgnoreReturnValue
  public Simulation output(String where) {
    this.output = OutputSpec.Place.parse(where);
    return this;
  }

  /**
   * The job writes to this table, which must be empty or not exist. The driver must be on the class
   * path.
   */
  @CanIgnoreReturnValue
  public Simulation output(String jdbcUrl, String table) {
    this.table = table;
    return output(jdbcUrl);
  }

  /** The records of the output topic are JSON, whatever the input's are. */
  @CanIgnoreReturnValue
  public Simulation outputAsJson() {
    this.format = WireFormat.JSON;
    return this;
  }

  /**
   * The records of the output topic are plain Avro of this schema file. Without it, only the id of
   * such a record is checked.
   */
  @CanIgnoreReturnValue
  public Simulation outputAsAvro(Path schemaFile) {
    this.format = WireFormat.AVRO;
    this.schema = AvroSchemas.parse(PipelineFile.read(schemaFile));
    return this;
  }

  /** The output's fields that hold the id, if their names are not the pipeline's. */
  @CanIgnoreReturnValue
  public Simulation idFields(String... names) {
    this.idFields = List.of(names);
    return this;
  }

  /**
   * The only columns whose values are checked. By default, all that the output has; derived ones
   * never.
   */
  @CanIgnoreReturnValue
  public Simulation compare(String... columns) {
    this.compare = List.of(columns);
    return this;
  }

  /**
   * Orders are generated to fit this pipeline file. It may not have {@code where} or {@code
   * deleted}.
   */
  @CanIgnoreReturnValue
  public Simulation pipeline(Path file) {
    this.pipeline = file.toAbsolutePath();
    return this;
  }

  /** As {@link #pipeline(Path)}, but the orders are the rows of a CSV or JSON Lines file. */
  @CanIgnoreReturnValue
  public Simulation pipeline(Path file, Path orders) {
    this.from = orders.toAbsolutePath();
    return pipeline(file);
  }

  /** These faults, in place of the default ones. */
  @CanIgnoreReturnValue
  public Simulation faults(Fault first, Fault... more) {
    this.faults = Lists.asList(first, more).stream().map(Fault::label).toList();
    return this;
  }

  /** How many orders to send. The default is 100,000, or all the rows of a file. */
  @CanIgnoreReturnValue
  public Simulation orders(long count) {
    this.orders = count;
    return this;
  }

  /** It decides the orders, and the order and lengths of the faults. The default is 42. */
  @CanIgnoreReturnValue
  public Simulation seed(long seed) {
    this.seed = seed;
    return this;
  }

  /** How long the job may take to write, after a start or a fault. The default is two minutes. */
  @CanIgnoreReturnValue
  public Simulation timeout(Duration timeout) {
    this.timeout = timeout;
    return this;
  }

  /**
   * The run makes a folder in here, which keeps the job's log. The default is the temporary folder.
   */
  @CanIgnoreReturnValue
  public Simulation folder(Path folder) {
    this.folder = folder;
    return this;
  }

  /**
   * Takes about a minute. When it returns or throws, all that it started has ended.
   *
   * @throws KioskoException if the settings cannot be used, or the broker fails
   */
  public JobVerdict run() {
    OutputSpec.Place place = output;
    if (place == null) {
      throw new RefusedException("Say where the job writes, as with output(\"topic:enriched\").");
    }
    Scenario scenario = scenario();
    OutputAudit.SettleTimeouts settle = OutputAudit.SettleTimeouts.DEFAULT;
    ExternalJobSettings settings =
        new ExternalJobSettings(
            scenario,
            true,
            command,
            null,
            null,
            new OutputSpec(
                place.kind(),
                place.target(),
                table,
                format,
                schema,
                null,
                idFields,
                compare,
                Set.of()),
            timeout,
            new OutputAudit.SettleTimeouts(
                settle.quiet().plus(ExternalJobSettings.extraTimeToSettle(scenario)),
                settle.maxWait()));
    try {
      RunContext context =
          RunContext.inNewFolder(
              requireNonNullElse(folder, Path.of(System.getProperty("java.io.tmpdir"))),
              LoggerFactory.getLogger(Simulation.class)::info,
              new StopSignal(),
              Time.SYSTEM);
      try {
        return JobVerdict.of(ExternalJob.simulate(settings, PipelineSql.NONE, context), seed);
      } finally {
        Folders.delete(context.folder().resolve(EmbeddedBroker.FOLDER).resolve("data"));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Scenario scenario() {
    UserInput input =
        pipeline == null
            ? null
            : new UserInput(
                pipeline.toString(),
                from == null ? null : from.toString(),
                CsvSettings.defaults(CsvSettings.Origin.PIPELINE));
    return Scenario.plan(
        DataSet.of(seed, Catalog.KIOSKO, ExternalJobSettings.DEFAULT_DIRT),
        input,
        ExternalJobSettings.faults(faults, false),
        null,
        new Scenario.Pacing(orders, null, null, false),
        ExternalJobSettings.DEFAULTS);
  }
}
