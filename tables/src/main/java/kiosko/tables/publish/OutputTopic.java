package kiosko.tables.publish;

import java.util.Optional;

/** Where the {@link Publisher} sends, in transactions: a Kafka topic, or memory in tests. */
public interface OutputTopic extends AutoCloseable {
  String name();

  /** The last that was committed; empty if there is none. It disturbs no other publisher. */
  Optional<PublisherPosition> position();

  /**
   * Fences every earlier publisher, which ends its transaction. Only then is the position, which
   * this returns, certain.
   */
  Optional<PublisherPosition> takeOver();

  /** Whether the record may be refused for its size. */
  boolean mayBeTooLarge(OutputRecord record);

  /** It counts only once it is committed. */
  void send(OutputRecord record);

  /**
   * Commits what was sent, and the position, at once. If it throws, that may still have happened.
   */
  void commit(PublisherPosition position);

  /** Gives up what is not committed. It can be taken over again. */
  @Override
  void close();
}
