package kiosko.inputs.file;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import kiosko.core.failure.RefusedException;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/** Opens users' files. */
public final class InputFiles {
  private static final int BUFFER = 1 << 16;

  private InputFiles() {}

  static InputStream open(Path file) throws IOException {
    InputStream bytes = Files.newInputStream(file);
    boolean gzipped = file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
    return gzipped ? new GZIPInputStream(bytes, BUFFER) : bytes;
  }

  /** Without its byte-order mark. Only a file that this marks as UTF-16 is decoded on the way. */
  static InputStream openAsUtf8(Path file) throws IOException {
    BOMInputStream bytes =
        BOMInputStream.builder()
            .setInputStream(open(file))
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get();
    Charset marked = Charsets.toCharset(bytes.getBOMCharsetName(), UTF_8);
    return marked.equals(UTF_8)
        ? bytes
        : ReaderInputStream.builder()
            .setReader(new InputStreamReader(bytes, marked.newDecoder()))
            .setCharset(UTF_8)
            .get();
  }

  /** The size of a file, or of the data files in a folder. */
  public static long dataBytes(Path path) {
    try (Stream<Path> files = Files.walk(path, FileVisitOption.FOLLOW_LINKS)) {
      long bytes = 0;
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        bytes += path.relativize(file).toString().matches("(.*/)?[_.].*") ? 0 : Files.size(file);
      }
      return bytes;
    } catch (IOException e) {
      throw RefusedException.unreadable(path, e);
    }
  }

  /** What {@code next} gives, up to its first null. */
  public static <T> Stream<T> streamUntilNull(Supplier<@Nullable T> next) {
    return Streams.stream(
        new AbstractIterator<T>() {
          @Override
          protected @Nullable T computeNext() {
            T value = next.get();
            return value == null ? endOfData() : value;
          }
        });
  }
}
