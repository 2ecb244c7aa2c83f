package kiosko.producer.generate;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import kiosko.producer.generate.DataSet.ClockAnchor;
import kiosko.producer.pace.Pace;
import kiosko.producer.send.Feed;
import kiosko.producer.send.Outbox;
import kiosko.producer.send.Position;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.kafka.Offsets;
import org.jspecify.annotations.Nullable;

/** A data set's orders, or one shard of them. */
public final class GeneratedFeed implements Feed {
  private final Shard shard;
  private final long orders;
  private final @Nullable Pace clockPace;
  private DataSet dataSet;
  private RecordGenerator generator;
  private long next;

  /** With a {@code clockPace}, event time follows the clock at that pace. */
  public GeneratedFeed(DataSet dataSet, long orders, Shard shard, @Nullable Pace clockPace) {
    this.dataSet = dataSet;
    this.orders = orders;
    this.shard = shard;
    this.clockPace = clockPace;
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
          || run.dataSet().clock().isEmpty() != (clockPace == null)) {
        throw new RefusedException(
            "This topic has orders of seed %d that were made with other options (dirt, world, format, event time or shards). Repeat those options, or choose another --seed.",
            dataSet.seed());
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
    if (clockPace != null) {
      Position.Generated run = position == null ? null : position.generated();
      Stream<ClockAnchor> used =
          run == null
              ? Stream.of()
              : run.dataSet().clock().stream().filter(anchor -> anchor.firstOrder() < next);
      dataSet =
          dataSet.withClock(
              Stream.concat(used, Stream.of(new ClockAnchor(next, now.toEpochMilli(), clockPace)))
                  .toList());
      generator = new RecordGenerator(dataSet);
    }
  }

  @Override
  public void emitNext(Outbox outbox) {
    generator.emit(shard.orderNumber(next++), outbox);
  }

  @Override
  public Position position(Position.Claim claim, Offsets ends) {
    return new Position(claim, next, ends, new Position.Generated(dataSet, shard), null);
  }
}
