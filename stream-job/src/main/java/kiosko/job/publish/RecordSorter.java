package kiosko.job.publish;

import static java.util.Comparator.comparing;

import com.google.common.collect.AbstractIterator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.IntFunction;
import kiosko.core.memory.Mapping;
import kiosko.tables.publish.OutputRecord;
import kiosko.tables.publish.Publisher;
import kiosko.tables.publish.RowPosition;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/**
 * Holds the encoded rows of one step, and gives them back in order. Files hold long runs of rows
 * that are in order already, so it merges those. What the heap has no room for goes to a temporary
 * file.
 */
final class RecordSorter implements AutoCloseable {
  private static final int BLOCK_BYTES = 1 << 20;
  private static final int HEADER_BYTES = Long.BYTES + 3 * Integer.BYTES;
  private static final int NO_KEY = -1;
  private static final int MAX_RUNS_PER_BLOCK = 500;

  /** Neighbours in a block, of one commit and one partition. */
  private static final class Run {
    final int block;
    final int from;
    final RowPosition first;
    int until;

    Run(int block, int from, RowPosition first) {
      this.block = block;
      this.from = from;
      this.first = first;
    }
  }

  private final long heapBytes;
  private final Deque<ByteBuffer> spare = new ArrayDeque<>();
  private final List<ByteBuffer> blocks = new ArrayList<>();
  private final List<Mapping> mappings = new ArrayList<>();
  private final List<Run> runs = new ArrayList<>();
  private ByteBuffer block = ByteBuffer.allocate(0);
  private @Nullable FileChannel file;
  private @Nullable Run run;
  private RowPosition last = RowPosition.START;
  private int firstRunOfBlock;
  private long onHeap;
  private long rows;

  RecordSorter(long heapBytes) {
    this.heapBytes = heapBytes;
  }

  void add(RowPosition row, byte @Nullable [] key, byte[] value) throws IOException {
    int size = HEADER_BYTES + (key == null ? 0 : key.length) + value.length;
    if (block.remaining() < size) {
      seal();
      block =
          size <= BLOCK_BYTES && !spare.isEmpty()
              ? spare.remove().clear()
              : ByteBuffer.allocate(Math.max(size, BLOCK_BYTES));
    }
    append(row, key, value);
    rows++;
  }

  private void append(RowPosition row, byte @Nullable [] key, byte[] value) {
    if (run == null
        || row.sequence() != last.sequence()
        || row.partition() != last.partition()
        || !row.follows(last)) {
      run = new Run(blocks.size(), block.position(), row);
      runs.add(run);
    }
    block
        .putLong(row.offset())
        .putInt(row.item())
        .putInt(key == null ? NO_KEY : key.length)
        .putInt(value.length);
    if (key != null) {
      block.put(key);
    }
    run.until = block.put(value).position();
    last = row;
  }

  /** The result is valid until {@link #clear}. */
  Publisher.Step sorted() throws IOException {
    seal();
    return new Publisher.Step(rows, merge(runs, blocks::get));
  }

  private static Iterator<OutputRecord> merge(List<Run> runs, IntFunction<ByteBuffer> blocks) {
    PriorityQueue<Cursor> waiting = new PriorityQueue<>(comparing((Cursor cursor) -> cursor.row));
    runs.forEach(
        each ->
            waiting.add(
                new Cursor(
                    blocks.apply(each.block).slice(each.from, each.until - each.from),
                    each.first)));
    return new AbstractIterator<OutputRecord>() {
      private @Nullable Cursor least = waiting.poll();

      @Override
      protected @Nullable OutputRecord computeNext() {
        if (least == null) {
          return endOfData();
        }
        OutputRecord record = least.take();
        Cursor rival = waiting.peek();
        if (!least.rest.hasRemaining()) {
          least = waiting.poll();
        } else if (rival != null && least.row.follows(rival.row)) {
          waiting.add(least);
          least = waiting.poll();
        }
        return record;
      }
    };
  }

  /** It keeps the blocks of the last step for the next. */
  void clear() throws IOException {
    spare.clear();
    blocks.stream()
        .filter(each -> !each.isDirect() && each.capacity() == BLOCK_BYTES)
        .forEach(spare::add);
    blocks.clear();
    runs.clear();
    mappings.forEach(Mapping::close);
    mappings.clear();
    block = ByteBuffer.allocate(0);
    run = null;
    firstRunOfBlock = 0;
    onHeap = 0;
    rows = 0;
    IOUtils.close(file);
    file = null;
  }

  @Override
  public void close() {
    Uncheck.run(this::clear);
  }

  /** In a file that is sorted by time, nearly every row would be a run of its own. */
  private void sortBlock() {
    List<Run> ofBlock = runs.subList(firstRunOfBlock, runs.size());
    ByteBuffer unsorted = block;
    Iterator<OutputRecord> records = merge(ofBlock, number -> unsorted);
    ofBlock.clear();
    block = ByteBuffer.allocate(unsorted.capacity());
    run = null;
    records.forEachRemaining(record -> append(record.row(), record.key(), record.value()));
  }

  private void seal() throws IOException {
    if (runs.size() - firstRunOfBlock > MAX_RUNS_PER_BLOCK) {
      sortBlock();
    }
    firstRunOfBlock = runs.size();
    if (block.position() > 0) {
      onHeap += block.capacity();
      blocks.add(onHeap <= heapBytes ? block : spill(block));
    }
    block = ByteBuffer.allocate(0);
    run = null;
  }

  private ByteBuffer spill(ByteBuffer full) throws IOException {
    if (file == null) {
      file =
          FileChannel.open(
              Files.createTempFile("kiosko-", ".records"),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    }
    long start = file.position();
    for (full.flip(); full.hasRemaining(); ) {
      file.write(full);
    }
    Mapping mapping = Mapping.of(file, FileChannel.MapMode.READ_ONLY, start, full.limit());
    mappings.add(mapping);
    if (full.capacity() == BLOCK_BYTES) {
      spare.add(full);
    }
    return mapping.bytes();
  }

  /** The rest of a run, and the row that it starts with. */
  private static final class Cursor {
    final ByteBuffer rest;
    RowPosition row;

    Cursor(ByteBuffer rest, RowPosition row) {
      this.rest = rest;
      this.row = row;
    }

    OutputRecord take() {
      rest.position(rest.position() + Long.BYTES + Integer.BYTES);
      int keyLength = rest.getInt();
      byte[] value = new byte[rest.getInt()];
      byte[] key = keyLength == NO_KEY ? null : new byte[keyLength];
      if (key != null) {
        rest.get(key);
      }
      rest.get(value);
      OutputRecord record = new OutputRecord(row, key, value);
      if (rest.hasRemaining()) {
        row =
            new RowPosition(
                row.sequence(),
                row.partition(),
                rest.getLong(rest.position()),
                rest.getInt(rest.position() + Long.BYTES));
      }
      return record;
    }
  }
}
