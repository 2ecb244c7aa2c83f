package kiosko.cli.command;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import kiosko.core.text.Durations;
import kiosko.core.text.Names;
import kiosko.core.text.Share;
import kiosko.producer.generate.Shard;
import kiosko.tables.commit.DuplicateWindow;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Values as people type them. */
public final class Converters {
  private static final Pattern COUNT =
      Pattern.compile("(?i)(\\d{1,3}(?:,\\d{3})+|\\d[\\d_]*(?:\\.\\d+(?=[km]))?)([km]?)");
  private static final Pattern SIZE = Pattern.compile("(\\d+(?:\\.\\d+)?) ?([kmgt])?b?");

  private Converters() {}

  public static CommandLine register(CommandLine commandLine) {
    return commandLine
        .registerConverter(Duration.class, text -> explained(() -> Durations.parse(text)))
        .registerConverter(Shard.class, text -> explained(() -> Shard.parse(text)));
  }

  /** At least one: 10000000, 10,000,000, 10_000_000 or 10M. */
  public static final class Count implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      Matcher parts = COUNT.matcher(text);
      if (parts.matches()) {
        int zeros = parts.group(2).isEmpty() ? 0 : parts.group(2).equalsIgnoreCase("k") ? 3 : 6;
        BigDecimal number = new BigDecimal(parts.group(1).replaceAll("[,_]", ""));
        BigInteger count = number.movePointRight(zeros).toBigInteger();
        if (count.signum() > 0 && count.bitLength() < 56) {
          return count.longValue();
        }
      }
      throw new TypeConversionException(
          text + " is not a count above zero, such as 5000, 50k or 10M.");
    }
  }

  /** A count, or {@code none}. */
  public static final class Window implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return text.equalsIgnoreCase("none") ? DuplicateWindow.UNLIMITED : new Count().convert(text);
    }
  }

  /** A count that is at most a million. */
  public static final class SmallCount implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      long count = new Count().convert(text);
      if (count > 1_000_000) {
        throw new TypeConversionException(text + " is more than the limit of 1M.");
      }
      return (int) count;
    }
  }

  /** 140GB or 3MB, in powers of a thousand. */
  public static final class Size implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return bytes(text, 1000);
    }
  }

  /** As Spark reads its own settings: 10m and 10MB are both 10,485,760 bytes, and -1 is off. */
  public static final class Threshold implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return text.equals("-1") ? -1 : bytes(text, 1024);
    }
  }

  /** 1% or 0.01. */
  public static final class Percent implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      return explained(() -> Share.parse(text));
    }
  }

  /** A name that Kafka accepts, and that is safe as a folder's name. */
  public static final class Topic implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      return explained(() -> Names.requireTopicName(text));
    }
  }

  private static long bytes(String text, int kilo) {
    Matcher parts = SIZE.matcher(text.toLowerCase(Locale.ROOT).replace("_", ""));
    if (!parts.matches()) {
      throw new TypeConversionException(text + " is not a size such as 500, 64k or 3MB.");
    }
    int power = parts.group(2) == null ? 0 : "kmgt".indexOf(parts.group(2)) + 1;
    return (long) (Double.parseDouble(parts.group(1)) * Math.pow(kilo, power));
  }

  @SuppressWarnings("UnusedException") // picocli shows the message alone.
  static <T> T explained(Supplier<T> parse) {
    try {
      return parse.get();
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
