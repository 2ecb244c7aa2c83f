package kiosko.simulator.reference;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import kiosko.core.text.Padding;
import kiosko.core.text.Text;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * The classes in which the reference decoder and join hold values. The defaults are plain Java's.
 * The audit of Kiosko's tables uses Spark's, so that it compares rows without converting them.
 */
public interface ValueForm extends Serializable {
  ValueForm JAVA = new ValueForm() {};

  /** The bytes are valid UTF-8. */
  default Object text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }

  /** The same value as one that a {@link Conversion} returned. */
  default @Nullable Object of(ValueType type, @Nullable Object converted) {
    return converted;
  }

  /** Converts the values at these ordinals, in place, to the types of the pipeline's fields. */
  default Consumer<@Nullable Object[]> converter(Pipeline pipeline, int[] ordinals) {
    List<Conversion> conversions = pipeline.conversions();
    return row -> {
      for (int i : ordinals) {
        row[i] = conversions.get(i).applyNullable(row[i]);
      }
    };
  }

  /**
   * An SQL condition over converted values. {@code holds} throws {@link BadValueException} if it
   * fails.
   */
  record Condition(Set<String> fieldsRead, Predicate<@Nullable Object[]> holds) {}

  /** Only Spark can evaluate one. */
  default Condition condition(Pipeline.DerivedColumn sql, Pipeline pipeline) {
    throw new UnsupportedOperationException(sql.name() + " needs Spark");
  }

  /** Text without its {@link Padding}; any other value as it is. */
  default @Nullable Object trimmed(@Nullable Object key) {
    return key instanceof String text ? Padding.trimKey(text) : key;
  }

  /** The same text for the same value, in every form. */
  default String print(ValueType type, @Nullable Object value) {
    return value instanceof BigDecimal number ? Text.plain(number) : String.valueOf(value);
  }
}
