package kiosko.producer.send;

import static kiosko.core.failure.Setting.SEED;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.DataSet.ClockAnchor;
import kiosko.producer.generate.RecordEmitter;
import kiosko.producer.generate.RecordGenerator;
import kiosko.producer.generate.Shard;
import kiosko.producer.rate.RateProfile;
import org.jspecify.annotations.Nullable;

/** A data set's orders, or one shard of them. */
public final class GeneratedSource implements RecordSource {
  private final Shard shard;
  private final long orders;
  private final @Nullable RateProfile clockRate;
  private DataSet dataSet;
  private RecordGenerator generator;
  private long next;

  /** With a {@code clockRate}, event time follows the clock at that rate. */
  public GeneratedSource(
      DataSet dataSet, long orders, Shard shard, @Nullable RateProfile clockRate) {
    this.dataSet = dataSet;
    this.orders = orders;
    this.shard = shard;
    this.clockRate = clockRate;
    this.generator = new RecordGenerator(dataSet);
  }

  @Override
  public String chooseRun(List<Position> earlier, boolean append) {
    for (Position position : earlier) {
      Position.Generated run = position.generated();
      if (run == null || run.dataSet().seed() != dataSet.seed()) {
        continue;
      }
      boolean sameOrders = run.dataSet().withClock(List.of()).equals(dataSet.withClock(List.of()));
      if (!sameOrders
          || run.shard().count() != shard.count()
          || run.dataSet().clock().isEmpty() != (clockRate == null)) {
        throw new RefusedException(
            "This topic has orders of seed %d that were made with other options (data set, dirt, stores and products, format, event time or shards). Repeat those options, or choose another %s.",
            dataSet.seed(), SEED);
      }
    }
    return "seed-" + dataSet.seed() + (shard.count() == 1 ? "" : "-shard-" + shard.number());
  }

  @Override
  public long size() {
    return shard.shareOf(orders);
  }

  @Override
  public void resume(@Nullable Position position, Instant now) {
    next = position == null ? 0 : position.sent();
    if (clockRate != null) {
      List<ClockAnchor> clock = new ArrayList<>();
      if (position != null && position.generated() != null) {
        clock.addAll(position.generated().dataSet().clock());
      }
      clock.removeIf(anchor -> anchor.firstOrder() >= next);
      clock.add(new ClockAnchor(next, now.toEpochMilli(), clockRate));
      dataSet = dataSet.withClock(List.copyOf(clock));
      generator = new RecordGenerator(dataSet);
    }
  }

  @Override
  public void emitNext(RecordEmitter emitter) {
    generator.emit(shard.orderNumber(next++), emitter);
  }

  @Override
  public Position position(Position.Claim claim, Offsets ends) {
    return new Position(claim, next, ends, new Position.Generated(dataSet, shard), null);
  }
}
