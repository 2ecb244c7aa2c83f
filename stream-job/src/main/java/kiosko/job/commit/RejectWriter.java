package kiosko.job.commit;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.DataFileWriter;
import kiosko.tables.delta.FileLayout;

/** Writes a task's rejects, in files that are small enough for one step of a retry. */
final class RejectWriter implements AutoCloseable {
  private static final long MAX_BYTES_PER_FILE = 64L << 20;

  private final FileLayout layout;
  private final int dimensionsVersion;
  private final long sequence;
  private final List<DataFile> finished = new ArrayList<>();
  private DataFileWriter file;
  private long bytes;

  RejectWriter(FileLayout layout, int dimensionsVersion, long sequence) {
    this.layout = layout;
    this.dimensionsVersion = dimensionsVersion;
    this.sequence = sequence;
    this.file = layout.newFile(sequence);
  }

  void write(Rejection rejection) throws IOException {
    file.write(rejection.toRow(dimensionsVersion, sequence));
    bytes += rejection.size();
    if (bytes >= MAX_BYTES_PER_FILE) {
      file.finish().ifPresent(finished::add);
      file.close();
      file = layout.newFile(sequence);
      bytes = 0;
    }
  }

  List<DataFile> finish() throws IOException {
    file.finish().ifPresent(finished::add);
    return List.copyOf(finished);
  }

  /** If the task failed, the files that were finished are left to a recovery or the vacuum. */
  @Override
  public void close() throws IOException {
    file.close();
  }
}
