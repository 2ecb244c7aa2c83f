package kiosko.tables.index;

import static kiosko.tables.index.RunFormat.BUCKET_WORDS;
import static kiosko.tables.index.RunFormat.CHECKSUMS;
import static kiosko.tables.index.RunFormat.FILTER_WORDS;
import static kiosko.tables.index.RunFormat.PLACE;
import static kiosko.tables.index.RunFormat.addToChecksum;
import static kiosko.tables.index.RunFormat.endChecksum;
import static kiosko.tables.index.RunFormat.startChecksum;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import kiosko.core.memory.Mapping;

/**
 * Some of the index's ids, in a file that never changes, laid out as {@link RunFormat} says. Its
 * buckets are mapped, and its entries are read when a filter matches. One thread may look ids up
 * while others use cursors.
 */
final class SortedRun implements Closeable {
  private static final int ENTRIES_READ_AHEAD = 1 << 14;

  /** The run is of no more use. Opening the index again builds what it held. */
  static final class DamagedException extends RuntimeException {
    private DamagedException(RunFile file) {
      super("the index's file " + file.name() + " is damaged");
    }
  }

  private final RunFile info;
  private final FileChannel file;
  private final Mapping mapping;
  private final LongBuffer buckets;
  private final Cursor lookups = new Cursor(0);
  private volatile boolean damaged;

  /** It takes over the channel, whose size must be right. */
  SortedRun(RunFile info, FileChannel file) throws IOException {
    this.info = info;
    this.file = file;
    this.mapping = Mapping.of(file, FileChannel.MapMode.READ_ONLY, 0, info.bucketBytes());
    this.buckets = mapping.bytes().asLongBuffer();
  }

  RunFile info() {
    return info;
  }

  boolean isDamaged() {
    return damaged;
  }

  /**
   * Checks the length. Java would report the read of a truncated mapping late, as an InternalError.
   */
  void requireWhole() throws IOException {
    require(file.size() == info.bytes());
  }

  /** Reads all of it. */
  boolean isIntact() {
    try {
      for (Cursor all = cursor(); all.advance(); ) {}
      return true;
    } catch (DamagedException e) {
      return false;
    }
  }

  /** Brings the id's bucket into the cache. */
  long touch(long high) {
    return buckets.get(RunFormat.bucketOf(high, info.buckets()) * BUCKET_WORDS);
  }

  /** The id's content, or {@link IdSet#ABSENT}. */
  long get(long high, int low) {
    int bucket = RunFormat.bucketOf(high, info.buckets());
    requireIntact(bucket);
    long lacking = 0;
    for (int word = 0; word < FILTER_WORDS; word++) {
      lacking |= RunFormat.filterBit(high, low, word) & ~buckets.get(bucket * BUCKET_WORDS + word);
    }
    return lacking != 0 ? IdSet.ABSENT : lookups.find(bucket, high, low);
  }

  /** Before the first entry. */
  Cursor cursor() {
    return new Cursor(ENTRIES_READ_AHEAD);
  }

  @Override
  public void close() throws IOException {
    mapping.close();
    file.close();
  }

  private void requireIntact(int bucket) {
    long checksum = startChecksum(info.id(), bucket);
    for (int word = 0; word <= PLACE; word++) {
      checksum = addToChecksum(checksum, buckets.get(bucket * BUCKET_WORDS + word));
    }
    require(endChecksum(checksum) == (int) buckets.get(bucket * BUCKET_WORDS + CHECKSUMS));
  }

  private void require(boolean intact) {
    if (!intact) {
      damaged = true;
      throw new DamagedException(info);
    }
  }

  /** Reads entries a bucket at a time, and checks each bucket before it gives any. */
  final class Cursor {
    long high;
    long rest;

    private final int readAhead;
    private ByteBuffer bytes = ByteBuffer.allocate(0);
    // The entries that were last read, from the number firstRead on.
    private long[] words = {};
    private long firstRead;
    private int entriesRead;
    private int nextBucket;
    // Where the words have the rest of the current bucket.
    private int at;
    private int end;

    private Cursor(int readAhead) {
      this.readAhead = readAhead;
    }

    /** False after the last entry. */
    boolean advance() {
      while (at == end && nextBucket < info.buckets()) {
        requireIntact(nextBucket);
        moveTo(nextBucket++);
      }
      if (at == end) {
        return false;
      }
      high = words[at++];
      rest = words[at++];
      return true;
    }

    private long find(int bucket, long wantedHigh, int wantedLow) {
      for (moveTo(bucket); at < end; at += 2) {
        if (words[at] == wantedHigh && Entries.low(words[at + 1]) == wantedLow) {
          return Entries.content(words[at + 1]);
        }
      }
      return IdSet.ABSENT;
    }

    private void moveTo(int bucket) {
      long place = buckets.get(bucket * BUCKET_WORDS + PLACE);
      long first = RunFormat.firstEntry(place);
      int count = RunFormat.count(place);
      if (first < firstRead || first + count > firstRead + entriesRead) {
        read(first, (int) Math.min(Math.max(count, readAhead), info.entries() - first));
      }
      at = 2 * (int) (first - firstRead);
      end = at + 2 * count;
      long checksum = startChecksum(info.id(), bucket);
      for (int word = at; word < end; word++) {
        checksum = addToChecksum(checksum, words[word]);
      }
      require(
          endChecksum(checksum)
              == (int) (buckets.get(bucket * BUCKET_WORDS + CHECKSUMS) >>> Integer.SIZE));
    }

    private void read(long first, int count) {
      if (words.length < 2 * count) {
        words = new long[2 * count];
        bytes = ByteBuffer.allocate(count * Entries.BYTES).order(ByteOrder.LITTLE_ENDIAN);
      }
      long start = info.bucketBytes() + first * Entries.BYTES;
      try {
        for (bytes.clear().limit(count * Entries.BYTES); bytes.hasRemaining(); ) {
          require(file.read(bytes, start + bytes.position()) > 0);
        }
      } catch (IOException e) {
        // An interrupt closes the channel, and says nothing about the file.
        damaged |= !(e instanceof ClosedChannelException);
        throw new UncheckedIOException(e);
      }
      bytes.flip().asLongBuffer().get(words, 0, 2 * count);
      firstRead = first;
      entriesRead = count;
    }
  }
}
