package kiosko.producer.generate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import kiosko.producer.generate.RecordGenerator.Role;
import org.jspecify.annotations.Nullable;

/**
 * The records of one kind of data set, each a pure function of an order's number. Not thread-safe.
 */
interface OrderSeries {
  /** A record, whose key is the id. */
  @SuppressWarnings("ArrayRecordComponent") // They are never compared.
  record Generated(String id, byte @Nullable [] value) {
    byte[] key() {
      return id.getBytes(UTF_8);
    }
  }

  /** The roles that its records can have. */
  List<Role> roles();

  /** The record in that role, which is not {@link Role#DUPLICATE}. */
  Generated record(Role role, long number);

  /** An order for a transaction that aborts. */
  Generated aborted(long number);

  /** Whether the order has a record in that role, which is a change or {@link Role#FILTERED}. */
  boolean has(Role role, long number);

  /** The rows that a version of the order gives. */
  int rowsOf(Role role, long number);
}
