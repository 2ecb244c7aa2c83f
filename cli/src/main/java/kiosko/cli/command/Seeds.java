package kiosko.cli.command;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import picocli.CommandLine;

/** Some seeds, as in {@code 1..20} or {@code 3,7,10..12}. */
record Seeds(List<Long> all) {
  private static final int MAX_SEEDS = 1000;
  private static final Pattern RANGE = Pattern.compile("(\\d{1,18})(?:\\.\\.(\\d{1,18}))?");

  /** For the command line. */
  static final class Converter implements CommandLine.ITypeConverter<Seeds> {
    @Override
    public Seeds convert(String text) {
      List<Long> seeds =
          Splitter.on(',')
              .trimResults()
              .splitToStream(text)
              .flatMapToLong(Converter::range)
              .limit(MAX_SEEDS + 1)
              .boxed()
              .toList();
      if (seeds.size() > MAX_SEEDS) {
        throw new CommandLine.TypeConversionException(
            format("a command takes at most %,d seeds", MAX_SEEDS));
      }
      return new Seeds(seeds.stream().distinct().toList());
    }

    private static LongStream range(String text) {
      Matcher ends = RANGE.matcher(text);
      if (!ends.matches() || Long.parseLong(ends.group(1)) > last(ends)) {
        throw new CommandLine.TypeConversionException(
            format("'%s' is not a seed, or a range such as 1..20", text));
      }
      return LongStream.rangeClosed(Long.parseLong(ends.group(1)), last(ends));
    }

    private static long last(Matcher ends) {
      return Long.parseLong(requireNonNullElse(ends.group(2), ends.group(1)));
    }
  }
}
