package kiosko.producer.send;

import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;

/** Follows the position of a topic's only run, with one consumer that reads each commit once. */
public final class PositionFollower implements AutoCloseable {
  private final TopicAdmin admin;
  private final Positions positions;
  private final RangeReader<byte[]> reader;
  private Offsets read = Offsets.NONE;
  private long sent;

  public PositionFollower(TopicAdmin admin, String ordersTopic) {
    this.admin = admin;
    this.positions = new Positions(admin, ordersTopic);
    this.reader = RangeReader.committed(admin.connection(), positions.name());
  }

  /** The orders that the run has committed by now. */
  public synchronized long sent() {
    Offsets stable = admin.find(positions.name()).map(TopicState::stable).orElse(read);
    for (OffsetRange range : read.rangesTo(stable)) {
      reader.read(
          range,
          record ->
              sent =
                  record.value() == null
                      ? sent
                      : Positions.parse(record.value(), positions.name()).sent());
    }
    read = read.max(stable);
    return sent;
  }

  @Override
  public synchronized void close() {
    reader.close();
  }
}
