package kiosko.producer.send;

import java.util.Optional;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import org.jspecify.annotations.Nullable;

/** Follows the position of a topic's only run, with one consumer that reads each commit once. */
public final class PositionFollower implements AutoCloseable {
  private final TopicAdmin admin;
  private final Positions positions;
  private final RangeReader<byte[]> reader;
  private Offsets read = Offsets.NONE;
  private @Nullable Position last;

  public PositionFollower(TopicAdmin admin, String ordersTopic) {
    this.admin = admin;
    this.positions = new Positions(admin, ordersTopic);
    this.reader = RangeReader.committed(admin.connection(), positions.name());
  }

  /** What the run has committed by now. */
  public synchronized Optional<Position> latest() {
    Offsets stable = admin.find(positions.name()).map(TopicState::stable).orElse(read);
    for (OffsetRange range : read.rangesTo(stable)) {
      reader.read(
          range,
          record ->
              last =
                  record.value() == null
                      ? last
                      : Positions.parse(record.value(), positions.name()));
    }
    read = read.max(stable);
    return Optional.ofNullable(last);
  }

  @Override
  public synchronized void close() {
    reader.close();
  }
}
