package kiosko.schemas.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.text.Text;
import org.jspecify.annotations.Nullable;

/** The formats in which a decimal is sent without its point. The field's type gives the scale. */
public enum DecimalEncoding {
  /** Kafka Connect's: the unscaled value in big-endian bytes. */
  BASE64,
  /** A whole number, such as of cents. */
  UNSCALED;

  private static final int MAX_BYTES = 64;

  public static Optional<DecimalEncoding> named(@Nullable String format) {
    return Stream.of(values()).filter(encoding -> encoding.toString().equals(format)).findFirst();
  }

  /** From an unscaled value in big-endian bytes. */
  public static BigDecimal ofBytes(byte[] bytes, int scale, Field field) {
    if (bytes.length == 0 || bytes.length > MAX_BYTES) {
      throw new BadValueException("%s is a decimal of %,d bytes", field.name(), bytes.length);
    }
    return new BigDecimal(new BigInteger(bytes), scale);
  }

  public static BigDecimal ofBase64(String text, int scale, Field field) {
    try {
      return ofBytes(Base64.getDecoder().decode(text), scale, field);
    } catch (IllegalArgumentException e) {
      throw new BadValueException(
          "%s is %s, which is not a decimal in base64", field.name(), Text.quoted(text));
    }
  }

  /** A value that its writer's schema has made a number already needs no base64. */
  Object read(Object value, Field field) {
    int scale = field.type().scale();
    if (this == UNSCALED) {
      return BigDecimal.valueOf(Numbers.toLong(value), scale);
    }
    return value instanceof String text ? ofBase64(text, scale, field) : value;
  }

  /** {@code number} has its field's scale. */
  public Object write(BigDecimal number) {
    return this == UNSCALED
        ? new BigDecimal(number.unscaledValue())
        : Base64.getEncoder().encodeToString(number.unscaledValue().toByteArray());
  }

  /** As a pipeline file spells it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
