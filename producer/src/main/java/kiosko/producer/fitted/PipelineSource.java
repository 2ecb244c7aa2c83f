package kiosko.producer.fitted;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Bytes;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.core.kafka.Offsets;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.RecordEmitter;
import kiosko.producer.generate.Shard;
import kiosko.producer.replay.RowEncoder;
import kiosko.producer.send.DirtySource;
import kiosko.producer.send.Position;
import kiosko.producer.send.RecordSource;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.Framing;
import org.jspecify.annotations.Nullable;

/**
 * Orders that are generated to fit a user's pipeline, with keys from its dimensions. If they have
 * versions, a third of them change once.
 */
public final class PipelineSource implements RecordSource {
  private static final int STEPS_UNTIL_A_CHANGE = 20;
  private static final int ONE_CHANGES_IN = 3;

  /** Each step has numbers of its own for an order, an unmatched one and an aborted one. */
  private static final int NUMBERS_PER_STEP = 3;

  private final Pipeline pipeline;
  private final FittedOrders orders;
  private final RowEncoder encoder;
  private final byte[] header;
  private final long seed;
  private final Dirt dirt;
  private final long count;
  private final Shard shard;
  private long next;

  private PipelineSource(
      LoadedPipeline loaded,
      @Nullable SchemaRegistry registry,
      DataSet dataSet,
      long count,
      Shard shard) {
    this.pipeline = loaded.pipeline();
    RowEncoder.requireWritable(pipeline, "Kiosko's generator");
    this.orders = new FittedOrders(loaded, dataSet.seed());
    this.encoder = RowEncoder.of(pipeline);
    this.seed = dataSet.seed();
    this.dirt = dataSet.dirt();
    this.count = count;
    this.shard = shard;
    // So that a pipeline which it cannot fit is refused before anything is sent or registered.
    byte[] unused =
        encode(orders.order(NUMBERS_PER_STEP * Math.min(count, STEPS_UNTIL_A_CHANGE), 0, false));
    this.header =
        registry == null
            ? new byte[0]
            : Framing.confluentHeader(registry.register(requireNonNull(pipeline.avroSchema())));
  }

  /** Of the data set it takes the seed and the dirt. */
  public static RecordSource of(
      LoadedPipeline loaded,
      @Nullable SchemaRegistry registry,
      DataSet dataSet,
      long count,
      Shard shard) {
    Dirt dirt = dataSet.dirt();
    if (dirt.late() > 0 || !dataSet.catalog().equals(Catalog.KIOSKO)) {
      throw new RefusedException(
          "Orders for %s take their keys from its own dimensions, and none is late. Leave out %s, %s, %s and %s.",
          loaded.pipeline().source().fileName(),
          Setting.STORES,
          Setting.PRODUCTS,
          Setting.SKEW,
          Setting.LATE);
    }
    return new DirtySource(
        new PipelineSource(loaded, registry, dataSet, count, shard),
        new Dirt(dirt.duplicates(), dirt.malformed(), 0, 0, 0),
        dataSet.seed());
  }

  @Override
  public String chooseRun(List<Position> earlier, boolean append) {
    return "fitted-"
        + seed
        + (shard.count() == 1 ? "" : "-shard-" + shard.number() + "-of-" + shard.count());
  }

  @Override
  public long size() {
    return shard.shareOf(count);
  }

  @Override
  public void resume(@Nullable Position position, Instant now) {
    next = position == null ? 0 : position.sent();
  }

  @Override
  public void emitNext(RecordEmitter emitter) {
    long step = shard.orderNumber(next++);
    long number = step * NUMBERS_PER_STEP;
    SplittableRandom random = new SplittableRandom(seed ^ (step << Integer.SIZE));
    emit(orders.order(number, 0, false), emitter::send);
    if (pipeline.hasVersions() && step >= STEPS_UNTIL_A_CHANGE && step % ONE_CHANGES_IN == 0) {
      emit(orders.order(number - STEPS_UNTIL_A_CHANGE * NUMBERS_PER_STEP, 1, false), emitter::send);
    }
    if (random.nextDouble() < dirt.unmatched()) {
      emit(orders.order(number + 1, 0, true), emitter::send);
    }
    if (random.nextDouble() < dirt.aborted()) {
      emit(orders.order(number + 2, 0, false), emitter::sendAndAbort);
    }
  }

  /** The audit does not generate these orders again, so the position has only their count. */
  @Override
  public Position position(Position.Claim claim, Offsets ends) {
    return new Position(claim, next, ends, null, null);
  }

  private void emit(@Nullable Object[] order, BiConsumer<byte[], byte[]> send) {
    String key =
        pipeline.id().stream()
            .map(name -> String.valueOf(order[pipeline.ordinalOf(name)]))
            .collect(joining("|"));
    send.accept(key.getBytes(UTF_8), Bytes.concat(header, encode(order)));
  }

  private byte[] encode(@Nullable Object[] order) {
    try {
      return encoder.encode(order);
    } catch (BadValueException e) {
      throw new RefusedException(
          e,
          "Cannot generate orders for %s: %s. Send its own with %s FILE.",
          pipeline.source().fileName(),
          e.detail(),
          Setting.FROM);
    }
  }
}
