package kiosko.producer.generate;

import org.jspecify.annotations.Nullable;

/** Where a source of orders puts its records. */
public interface RecordEmitter {
  void send(byte[] key, byte @Nullable [] value);

  /** Sends to a partition other than the key's own, if the topic has one. */
  void sendToOtherPartition(byte[] key, byte[] value);

  /** Writes the record in a transaction that is then aborted. */
  void sendAndAbort(byte[] key, byte[] value);
}
