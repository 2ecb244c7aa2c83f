package kiosko.inputs.dimension;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.memory.MemoryBudget;
import kiosko.core.time.Time;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.pipeline.DimensionSpec;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.EnvelopeReader;
import kiosko.schemas.wire.Framing;
import kiosko.schemas.wire.PayloadReader;
import kiosko.schemas.wire.RawRecord;
import kiosko.schemas.wire.RecordReader;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** A dimension in a topic. It keeps the last value of each key, and reads only what is new. */
final class DimensionTopic implements DimensionSource, RowFile {
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration MAX_TRANSACTION = Duration.ofMinutes(1);
  private static final Duration REGISTRY_RETRY = Duration.ofMinutes(1);

  /**
   * Compaction removes a tombstone after a day by default, and nothing shows that one was missed.
   */
  private static final Duration MAX_ABSENCE = Duration.ofHours(1);

  private final PipelineFile file;
  private final DimensionSpec spec;
  private final DimensionSpec.Topic topic;
  private final MemoryBudget memory;
  private final TopicAdmin admin;
  private final RangeReader<byte[]> records;
  private final Stopwatch sinceCatchUp;
  private final Stopwatch sinceWholeRead;
  private final Stopwatch heldBack;
  private Offsets awaited = Offsets.NONE;
  private @Nullable Pipeline layout;
  private LatestValues values = new LatestValues();
  private @Nullable TopicState readUpTo;
  private boolean changed;

  DimensionTopic(
      PipelineFile file,
      DimensionSpec spec,
      DimensionSpec.Topic topic,
      KafkaConnection kafka,
      MemoryBudget memory,
      Time time) {
    this.sinceCatchUp = time.stopwatch();
    this.sinceWholeRead = time.stopwatch();
    this.heldBack = time.stopwatch();
    this.file = file;
    this.spec = spec;
    this.topic = topic;
    this.memory = memory;
    this.admin = new TopicAdmin(kafka);
    this.records = RangeReader.committed(kafka, topic.name());
  }

  @Override
  public boolean hasChanged() {
    if (sinceCatchUp.elapsed().compareTo(POLL) >= 0) {
      catchUp(requireNonNull(layout));
    }
    return changed;
  }

  @Override
  public Dimension read(Function<RowFile, Dimension> reader) {
    changed = false;
    return reader.apply(this);
  }

  @Override
  public Stream<Line> read(List<Field> fields) {
    if (layout == null || !layout.fields().equals(fields)) {
      layout = layoutOf(fields);
      readUpTo = null;
      catchUp(layout);
      changed = false;
    }
    BadRecords bad = values.badRecords();
    if (bad.count() > 0 && values.rows().findAny().isEmpty()) {
      throw new RefusedException(
          "Cannot load %s: none of its records can be read. %s",
          name(), requireNonNull(bad.example()));
    }
    return values.rows();
  }

  @Override
  public String name() {
    return spec.name();
  }

  /** Each record has its own members. */
  @Override
  public List<Field> columns() {
    return List.of();
  }

  @Override
  public Field place(Field flat) {
    List<String> steps = Splitter.on('.').splitToList(flat.from().get(0));
    return steps.get(0).equals("$key")
        ? flat.at(Field.Origin.KEY, List.copyOf(steps.subList(1, steps.size())))
        : flat.at(Field.Origin.VALUE, steps);
  }

  @Override
  public String locate(long number) {
    return LatestValues.locate(number);
  }

  @Override
  public String locateBoth(long one, long other) {
    return format("records of two keys, at %s and at %s", locate(one), locate(other));
  }

  @Override
  public long heldBytes() {
    return values.bytes();
  }

  @Override
  public Optional<String> warning() {
    return Optional.ofNullable(readUpTo)
        .filter(
            state ->
                !Offsets.NONE.reaches(state.earliest())
                    && !admin.isOnlyCompacted(topic.name()).orElse(false))
        .map(
            state ->
                format(
                    "Retention has removed records of topic %s, so %s may lack rows. Give the topic cleanup.policy=compact, and send every row again.",
                    topic.name(), name()));
  }

  @Override
  public BadRecords badRecords() {
    return values.badRecords();
  }

  @Override
  public void close() {
    try (admin) {
      records.close();
    }
  }

  private Pipeline layoutOf(List<Field> fields) {
    String schema =
        topic.schemaFile() == null
            ? null
            : PipelineFile.read(file.file().resolveSibling(topic.schemaFile()));
    try {
      return file.pipeline().ofDimension(topic, fields, schema);
    } catch (IllegalArgumentException e) {
      throw new RefusedException(e, "%s: %s", spec.place(), requireNonNull(e.getMessage()));
    }
  }

  /** After a failure it reads the same records again, which leaves the same values. */
  private void catchUp(Pipeline wanted) {
    TopicState now =
        admin
            .find(topic.name())
            .orElseThrow(
                () ->
                    new RefusedException(
                        "Cannot load %s: Kafka at %s has no topic %s.",
                        name(), admin.connection(), topic.name()));
    if (mustStartAgain(now)) {
      now = admin.requireSettled(topic.name());
      values = new LatestValues();
      readUpTo = null;
      changed = true;
      awaited = Offsets.NONE;
      sinceWholeRead.reset().start();
    }
    List<OffsetRange> ranges =
        (readUpTo == null ? now.earliest() : readUpTo.stable()).rangesTo(now.stable());
    if (!ranges.isEmpty()) {
      Decoder decoder = new Decoder(wanted);
      ranges.forEach(range -> records.read(range, decoder::take));
      values.forgetDeleted();
    }
    readUpTo = now;
    requireNotHeldBack(now);
    sinceCatchUp.reset().start();
  }

  /** A tombstone that was removed unread would leave its key alive. */
  private boolean mustStartAgain(TopicState now) {
    TopicState from = readUpTo;
    return from == null
        || TopicState.differ(from.id(), now.id())
        || !now.end().reaches(from.stable())
        || !from.stable().reaches(now.earliest())
        || sinceCatchUp.elapsed().compareTo(MAX_ABSENCE) > 0
        || (sinceWholeRead.elapsed().compareTo(REGISTRY_RETRY) > 0
            && values.hasFaultWith(SchemaRegistry.ANSWER));
  }

  private void requireNotHeldBack(TopicState now) {
    if (now.stable().reaches(awaited)) {
      awaited = now.end();
      heldBack.reset().start();
    } else if (heldBack.elapsed().compareTo(MAX_TRANSACTION) > 0) {
      throw new RunFailedException(
          "Cannot load %s: a transaction on topic %s has been open for over a minute, and hides the records after it.",
          name(), topic.name());
    }
  }

  /** A registry's answers are cached for its life, so each catch-up has its own. */
  private final class Decoder {
    private final Pipeline layout;
    private final RecordReader reader;
    private final List<Conversion> conversions;

    Decoder(Pipeline layout) {
      SchemaRegistry registry =
          SchemaRegistry.of(layout, topic.name(), admin.connection().clientProperties())
              .orElse(null);
      this.layout = layout;
      this.reader =
          new RecordReader(layout, layout.fields(), registry, PayloadReader.Factory.PLAIN);
      this.conversions = layout.conversions();
    }

    void take(ConsumerRecord<byte[], byte[]> record) {
      changed = true;
      try {
        decode(record);
      } catch (BadValueException e) {
        if (e.detail().equals(EnvelopeReader.TRUNCATE)) {
          values.truncate(record);
        } else {
          values.refuse(record, e.detail() + Framing.advice(record.value(), layout));
        }
      } catch (SchemaRegistry.UnavailableException e) {
        throw new RunFailedException(
            e, "Cannot load %s: %s.", name(), requireNonNull(e.getMessage()));
      }
      if (values.bytes() > memory.forDimensions()) {
        throw new RefusedException(
            "Cannot load %s: its keys need more than the %,d MB that this heap has for dimensions. List fewer columns, or give Kiosko more memory.",
            name(), memory.forDimensions() >> 20);
      }
    }

    private void decode(ConsumerRecord<byte[], byte[]> record) {
      @Nullable Object[] row = new Object[conversions.size()];
      boolean isDelete =
          record.value() == null
              || reader.read(RawRecord.ofBytes(record), row) == RecordReader.Event.DELETE;
      if (record.key() == null) {
        throw new BadValueException("the record has no key, and each row of a dimension needs one");
      }
      if (isDelete) {
        values.delete(record);
        return;
      }
      for (int i = 0; i < row.length; i++) {
        Object unused = conversions.get(i).applyNullable(row[i]);
      }
      values.put(record, row);
    }
  }
}
