package kiosko.tables.delta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.delta.kernel.defaults.engine.fileio.FileIO;
import io.delta.kernel.defaults.engine.fileio.InputFile;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.defaults.engine.fileio.PositionOutputStream;
import io.delta.kernel.defaults.engine.fileio.SeekableInputStream;
import io.delta.kernel.defaults.engine.hadoopio.HadoopInputFile;
import io.delta.kernel.defaults.engine.hadoopio.HadoopSeekableInputStream;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import kiosko.tables.storage.TableStorage;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/**
 * Delta Kernel's file access, on a {@link TableStorage}. Delta's own log stores would not do: the
 * local one neither syncs nor excludes another process, and the one for S3 checks a name and then
 * writes it, so a writer that stalls in between overwrites another's commit.
 */
class KernelFileIO implements FileIO {
  private static final Configuration NO_SETTINGS = new Configuration(false);

  private final TableStorage storage;
  private final ByteArrayOutputStream parquet = new ByteArrayOutputStream();

  KernelFileIO(TableStorage storage) {
    this.storage = storage;
  }

  @Override
  public CloseableIterator<FileStatus> listFrom(String path) throws IOException {
    Path first = new Path(path);
    return Utils.toCloseableIterator(
        storage.list(first.getParent(), first.getName()).map(KernelFileIO::status).iterator());
  }

  @Override
  public FileStatus getFileStatus(String path) throws IOException {
    return status(storage.status(new Path(path)));
  }

  @Override
  public String resolvePath(String path) {
    return path;
  }

  /** The storage makes a folder with its first file. */
  @Override
  public boolean mkdirs(String path) {
    return true;
  }

  @Override
  public boolean delete(String path) throws IOException {
    storage.delete(List.of(new Path(path)));
    return true;
  }

  @Override
  public Optional<String> getConf(String key) {
    return Optional.empty();
  }

  @Override
  public void copyFileAtomically(String source, String target, boolean overwrite) {
    throw new UnsupportedOperationException("Only tables that a catalog manages copy commits");
  }

  @Override
  public InputFile newInputFile(String path, long length) {
    // For any other class, Kernel parses Hadoop's XML defaults again for each file that it reads.
    return new HadoopInputFile(null, new Path(path), length) {
      @Override
      public Configuration configuration() {
        return NO_SETTINGS;
      }

      @Override
      public SeekableInputStream newStream() throws IOException {
        return new HadoopSeekableInputStream(storage.open(new Path(path), length));
      }
    };
  }

  @Override
  public OutputFile newOutputFile(String path) {
    return new Output(storage, path, parquet);
  }

  /** The Parquet file that Kernel has written. It is only buffered, since it may be incomplete. */
  byte[] bufferedParquet() {
    return parquet.toByteArray();
  }

  private static FileStatus status(org.apache.hadoop.fs.FileStatus file) {
    return FileStatus.of(file.getPath().toString(), file.getLen(), file.getModificationTime());
  }

  private record Output(TableStorage storage, String path, ByteArrayOutputStream parquet)
      implements OutputFile {
    @Override
    public void writeAtomically(CloseableIterator<String> lines, boolean overwrite)
        throws IOException {
      byte[] content =
          lines.map(line -> line + "\n").toInMemoryList().stream()
              .collect(joining())
              .getBytes(UTF_8);
      if (overwrite) {
        storage.replace(new Path(path), content);
      } else {
        storage.createNew(new Path(path), content);
      }
    }

    @Override
    public PositionOutputStream create(boolean putIfAbsent) {
      return new PositionOutputStream() {
        @Override
        public long getPos() {
          return parquet.size();
        }

        @Override
        public void write(int value) {
          parquet.write(value);
        }

        @Override
        public void write(byte[] from, int start, int length) {
          parquet.write(from, start, length);
        }
      };
    }
  }
}
