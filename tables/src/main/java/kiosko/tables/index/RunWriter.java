package kiosko.tables.index;

import static kiosko.tables.index.RunFormat.FILTER_WORDS;
import static kiosko.tables.index.RunFormat.addToChecksum;
import static kiosko.tables.index.RunFormat.endChecksum;
import static kiosko.tables.index.RunFormat.startChecksum;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;

/** Writes a run in one pass. It is not synced, since a torn one is noticed and built again. */
final class RunWriter implements Closeable {
  private static final int BUFFER_BYTES = 1 << 18;

  private final RunFile planned;
  private final Path path;
  private final FileChannel file;
  private final Section buckets;
  private final Section entries;
  private final long[] filter = new long[FILTER_WORDS];
  private int bucket;
  private long entriesChecksum;
  private long firstOfBucket;
  private long count;
  private boolean finished;

  /** It may get fewer entries than {@code planned} has. */
  RunWriter(Path folder, RunFile planned) throws IOException {
    this.planned = planned;
    this.path = Files.createDirectories(folder).resolve(planned.name());
    this.file =
        FileChannel.open(
            path, StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE);
    this.buckets = new Section(0);
    this.entries = new Section(planned.bucketBytes());
    this.entriesChecksum = startChecksum(planned.id(), 0);
  }

  /** The ids must rise. */
  void add(long high, long rest) throws IOException {
    endBucketsBefore(RunFormat.bucketOf(high, planned.buckets()));
    for (int word = 0; word < FILTER_WORDS; word++) {
      filter[word] |= RunFormat.filterBit(high, Entries.low(rest), word);
    }
    entries.put(high);
    entries.put(rest);
    entriesChecksum = addToChecksum(addToChecksum(entriesChecksum, high), rest);
    count++;
  }

  SortedRun finish() throws IOException {
    endBucketsBefore(planned.buckets());
    buckets.flush();
    entries.flush();
    SortedRun run = new SortedRun(planned.withEntries(count), file);
    finished = true;
    return run;
  }

  /** A run that was not finished is deleted. */
  @Override
  public void close() throws IOException {
    if (!finished) {
      file.close();
      Files.deleteIfExists(path);
    }
  }

  private void endBucketsBefore(int next) throws IOException {
    while (bucket < next) {
      long checksum = startChecksum(planned.id(), bucket);
      for (long word : filter) {
        buckets.put(word);
        checksum = addToChecksum(checksum, word);
      }
      long place = RunFormat.place(firstOfBucket, (int) (count - firstOfBucket));
      buckets.put(place);
      buckets.put(
          (long) endChecksum(entriesChecksum) << Integer.SIZE
              | Integer.toUnsignedLong(endChecksum(addToChecksum(checksum, place))));
      Arrays.fill(filter, 0);
      firstOfBucket = count;
      entriesChecksum = startChecksum(planned.id(), ++bucket);
    }
  }

  /** Appends to one part of the file. */
  private final class Section {
    private final long[] words = new long[BUFFER_BYTES / Long.BYTES];
    private final ByteBuffer bytes =
        ByteBuffer.allocate(BUFFER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private int filled;
    private long position;

    Section(long position) {
      this.position = position;
    }

    void put(long word) throws IOException {
      words[filled++] = word;
      if (filled == words.length) {
        flush();
      }
    }

    void flush() throws IOException {
      bytes.clear().asLongBuffer().put(words, 0, filled);
      for (bytes.limit(filled * Long.BYTES); bytes.hasRemaining(); ) {
        position += file.write(bytes, position);
      }
      filled = 0;
    }
  }
}
