package kiosko.schemas.wire;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import kiosko.core.text.Names;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.PathStep;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What one part of a writer's schema gives to a pipeline's fields. {@link AvroResolution} works it
 * out once for a schema, and a reader follows it through each record. Fields go by their ordinals.
 */
public sealed interface AvroBinding {
  /** No field is in it. */
  record Unwanted(Schema writer) implements AvroBinding {}

  /** A record that holds this part is malformed. */
  record Refused(String detail) implements AvroBinding {}

  record Union(List<AvroBinding> branches) implements AvroBinding {}

  /** A record: one binding for each member, and the defaults of those that the writer lacks. */
  record Members(List<AvroBinding> members, List<Default> defaults) implements AvroBinding {}

  record Default(int field, Object value) {}

  /**
   * A map. Which entry a field means is known only once all keys are, so a reader takes each entry
   * that may be meant into a row of its own, and then calls {@link #choose}.
   *
   * @param byKey by the key's normal form
   * @param steps the key that each field looks for
   */
  record Entries(Schema values, Map<String, AvroBinding> byKey, Map<Integer, PathStep> steps)
      implements AvroBinding {
    public void choose(Map<String, @Nullable Object[]> entries, @Nullable Object[] row) {
      steps.forEach(
          (field, step) ->
              step.pick(entries.keySet(), Names::normalize)
                  .ifPresent(key -> row[field] = requireNonNull(entries.get(key))[field]));
    }
  }

  /** The array of items. A reader takes each element into a row of its own. */
  record Elements(int field, Field array, AvroBinding element) implements AvroBinding {}

  /** A scale, and then the bytes of an unscaled value. */
  record ScaledDecimal(Map<Integer, Field> fields) implements AvroBinding {
    public void fill(@Nullable Object[] row, int scale, byte[] unscaled) {
      fields.forEach(
          (ordinal, field) -> row[ordinal] = DecimalEncoding.ofBytes(unscaled, scale, field));
    }
  }

  /** A single value. */
  record Value(Schema writer, List<Target> targets) implements AvroBinding {}

  /** {@code meaning} applies a logical type, and is null where the value is meant as it is. */
  record Target(int field, @Nullable UnaryOperator<Object> meaning) {
    public void fill(@Nullable Object[] row, Object stored) {
      row[field] = meaning == null ? stored : meaning.apply(stored);
    }
  }
}
