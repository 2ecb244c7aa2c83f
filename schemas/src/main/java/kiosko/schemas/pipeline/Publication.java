package kiosko.schemas.pipeline;

import java.io.Serializable;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * The pipeline's {@code publish}: the topic that gets each row of {@code enriched}.
 *
 * @param key the columns of a record's key
 * @param registry null unless the format needs one
 * @param place where the pipeline file has it, for messages
 */
public record Publication(
    String topic,
    Pipeline.WireFormat format,
    List<String> key,
    @Nullable RegistryUrl registry,
    String place)
    implements Serializable {
  /** Refuses a key that is not among the table's columns, and names that the format cannot hold. */
  public void requireFits(List<Field> columns) {
    List<String> names = Field.names(columns);
    for (String name : key) {
      if (!names.contains(name)) {
        throw new RefusedException(
            "%s: key names %s, which is not a column. %s", place, name, Names.suggest(name, names));
      }
    }
    for (String name : names) {
      if (format != Pipeline.WireFormat.JSON && !name.matches("[a-z_][a-z0-9_]*")) {
        throw new RefusedException(
            "%s: Avro cannot name a field %s. Give that column a name of the letters a to z, digits and _, or publish with format: json.",
            place, name);
      }
    }
  }

  /** Refuses to publish what the job would then read. */
  public void requireOtherThan(String input) {
    if (topic.equals(input)) {
      throw new RefusedException(
          "%s: the job reads topic %s, so it cannot publish to it. Choose another.", place, topic);
    }
  }
}
