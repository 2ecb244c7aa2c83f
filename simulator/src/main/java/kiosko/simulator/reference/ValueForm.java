package kiosko.simulator.reference;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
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

  /** Converts a record's values, in place, to the types of the pipeline's fields. */
  default Consumer<@Nullable Object[]> converter(Pipeline pipeline) {
    List<Conversion> conversions = pipeline.conversions();
    return row -> Arrays.setAll(row, i -> conversions.get(i).applyNullable(row[i]));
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
