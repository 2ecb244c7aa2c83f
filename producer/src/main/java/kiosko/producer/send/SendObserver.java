package kiosko.producer.send;

/** Receives a producer's progress, on the producer's thread. */
public interface SendObserver {
  SendObserver NONE = new SendObserver() {};

  default void committed(SendProgress progress) {}

  /** Something that the user should know, in a sentence. */
  default void notice(String message) {}
}
