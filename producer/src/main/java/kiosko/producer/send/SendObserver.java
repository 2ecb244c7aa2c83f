package kiosko.producer.send;

/** Hears from a producer, on its own thread. */
public interface SendObserver {
  SendObserver NONE = new SendObserver() {};

  default void committed(SendProgress progress) {}

  /** Something that the user should know, in a sentence. */
  default void notice(String message) {}
}
