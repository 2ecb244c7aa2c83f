package kiosko.cli.command;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.producer.fitted.PipelineSource;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.Shard;
import kiosko.producer.rate.RateProfile;
import kiosko.producer.send.GeneratedSource;
import kiosko.producer.send.RecordSource;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.registry.SchemaRegistry;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Which orders to generate, and how fast to send them. */
final class TrafficOptions {
  private static final long DEFAULT_ORDERS = 10_000_000;
  private static final long ENDLESS = Long.MAX_VALUE / 2;

  /** Where an order's time comes from. */
  enum EventTime {
    WEEK,
    CLOCK
  }

  @Option(
      names = "--orders",
      paramLabel = "N",
      converter = Converters.Count.class,
      description =
          "How many in all, with any sent before. Default: 10M, or no limit with --duration.")
  @Nullable Long orders;

  @Option(
      names = "--data-set",
      paramLabel = "NAME",
      description =
          "kiosko (default): flat orders. webshop: JSON orders with items, changes and voids.")
  DataSet.Kind kind = DataSet.Kind.KIOSKO;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "Each seed gives its own orders and ids. Default: 42.")
  long seed = 42;

  @Option(
      names = "--rate",
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "Orders a second. Default: as fast as possible.")
  @Nullable Long rate;

  @Option(
      names = "--shape",
      paramLabel = "NAME",
      description = "How the rate moves: steady (default), ramp, burst or daily.")
  RateProfile.Shape shape = RateProfile.Shape.STEADY;

  @Option(
      names = "--period",
      paramLabel = "TIME",
      description = "The length of a ramp or a burst cycle (default 1m), or of a day (24h).")
  @Nullable Duration period;

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "Stop after this long, such as 90s or 5m.")
  @Nullable Duration duration;

  @Option(
      names = "--event-time",
      paramLabel = "KIND",
      description = "week: anywhere in one fixed week (default). clock: now, at --rate.")
  EventTime eventTime = EventTime.WEEK;

  @Mixin CatalogOptions catalog = new CatalogOptions();

  @Option(
      names = "--duplicates",
      paramLabel = "SHARE",
      converter = Converters.Percent.class,
      description = "Orders sent again, such as 1%%.")
  double duplicates;

  @Option(
      names = "--malformed",
      paramLabel = "SHARE",
      converter = Converters.Percent.class,
      description = "Extra records that cannot be decoded.")
  double malformed;

  @Option(
      names = "--unmatched",
      paramLabel = "SHARE",
      converter = Converters.Percent.class,
      description = "Extra orders for an unknown store or product.")
  double unmatched;

  @Option(
      names = "--late",
      paramLabel = "SHARE",
      converter = Converters.Percent.class,
      description = "Orders whose time is up to a year old.")
  double late;

  @Option(
      names = "--aborted",
      paramLabel = "SHARE",
      converter = Converters.Percent.class,
      description = "Extra orders in transactions that abort.")
  double aborted;

  /**
   * Unless the user has a pipeline, this makes the web shop's the one in use, written under {@code
   * dir}. Returns it if so.
   */
  @CanIgnoreReturnValue
  Optional<Path> usePipelineOfDataSet(PipelineOptions given, Path dir) {
    if (kind == DataSet.Kind.KIOSKO || given.file != null) {
      return Optional.empty();
    }
    String topic = requireNonNullElse(given.topic, kind.pipeline().pipeline().topic());
    given.file =
        CatalogFiles.write(
            kind,
            catalog.catalog(),
            topic,
            dir.resolve(format("%s-shop-%dx%d", topic, catalog.stores, catalog.products)));
    return Optional.of(given.file);
  }

  RecordSource source(
      PipelineFile file,
      @Nullable KafkaConnection kafka,
      @Nullable SchemaRegistry registry,
      Shard shard,
      boolean endless) {
    RateProfile rateProfile = rateProfile();
    if (eventTime == EventTime.CLOCK && (rateProfile == null || shard.count() > 1)) {
      throw new RefusedException("--event-time clock needs --rate, and a single producer.");
    }
    if (endless && orders != null) {
      throw new RefusedException("--endless and --orders exclude each other.");
    }
    long count = orders != null ? orders : endless || duration != null ? ENDLESS : DEFAULT_ORDERS;
    if (!dataSet().fits(file.pipeline())) {
      requireTimesOfOneWeek();
      return PipelineSource.of(LoadedPipeline.load(file, kafka), registry, dataSet(), count, shard);
    }
    return new GeneratedSource(
        dataSet().writtenFor(file.pipeline(), registry),
        count,
        shard,
        eventTime == EventTime.CLOCK ? rateProfile : null);
  }

  DataSet dataSet() {
    return DataSet.of(
        kind, seed, catalog.catalog(), new Dirt(duplicates, malformed, unmatched, late, aborted));
  }

  @Nullable RateProfile rateProfile() {
    if (rate == null) {
      if (shape != RateProfile.Shape.STEADY) {
        throw new RefusedException("--shape needs --rate.");
      }
      return null;
    }
    Duration byShape =
        shape == RateProfile.Shape.DAILY ? Duration.ofDays(1) : Duration.ofMinutes(1);
    return new RateProfile(
        rate.doubleValue(), shape, requireNonNullElse(period, byShape).toMillis() / 1000.0);
  }

  void requireTimesOfOneWeek() {
    if (eventTime == EventTime.CLOCK) {
      throw new RefusedException(
          "--event-time clock is for Kiosko's own orders, not for those of your pipeline.");
    }
  }

  /** Refuses the options that shape generated orders, since --from sends a file unchanged. */
  void requireOnlyPacing() {
    if (orders != null
        || eventTime != EventTime.WEEK
        || !dataSet().equals(new TrafficOptions().dataSet())) {
      throw new RefusedException(
          "--from sends a file's rows as they are. It takes --rate, --shape and --duration, but no option for generated orders.");
    }
  }
}
