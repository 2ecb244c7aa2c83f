package kiosko.schemas.registry;

import java.util.function.BiPredicate;
import org.apache.avro.Schema;

/**
 * The schema that a record was written with.
 *
 * @param isEncrypted whether a member of a record holds ciphertext in place of its value
 */
public record WriterSchema(Schema schema, BiPredicate<Schema, Schema.Field> isEncrypted) {
  public static WriterSchema of(Schema schema) {
    return new WriterSchema(schema, (record, member) -> false);
  }
}
