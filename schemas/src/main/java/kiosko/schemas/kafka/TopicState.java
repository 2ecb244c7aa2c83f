package kiosko.schemas.kafka;

/**
 * A topic at one moment.
 *
 * @param id changes when the topic is deleted and made again
 * @param stable how far a {@code read_committed} reader can get; an open transaction holds it back
 * @param end the end of all that was written, open transactions included
 */
public record TopicState(String name, String id, Offsets earliest, Offsets stable, Offsets end) {
  public int partitions() {
    return end.partitions().size();
  }
}
