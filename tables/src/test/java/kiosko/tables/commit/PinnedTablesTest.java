package kiosko.tables.commit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.List;
import kiosko.core.kafka.Offsets;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableChange;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.TableStorage;
import kiosko.tables.storage.WriterLock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PinnedTablesTest {
  @TempDir private Path folder;

  @Test
  void tablesThatAJobCreatesWhileAReaderLooksForThemAreNotTakenForDeleted() {
    OutFolder out = OutFolder.local(folder);
    TableStorage racing =
        Reflection.newProxy(
            TableStorage.class,
            (proxy, method, arguments) -> {
              // The reader has found no enriched, and turns to rejected.
              if (method.getName().equals("list")
                  && arguments[0].toString().contains("rejected")
                  && PinnedTables.lastRecord(out).isEmpty()) {
                createAndRejectOne(out);
              }
              try {
                return method.invoke(out.storage(), arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });

    assertThat(PinnedTables.require(new OutFolder(racing)).rejected().rows()).isEqualTo(1);
  }

  private static void createAndRejectOne(OutFolder out) throws IOException {
    ConsumedOffsets consumed =
        new ConsumedOffsets("t", "id", "earliest", Offsets.NONE, Offsets.NONE, List.of());
    DuplicateWindow window = DuplicateWindow.empty(10);
    try (WriterLock lock = out.lock()) {
      TableCommitter.create(
              out,
              lock,
              Columns.REJECTED,
              new CommittedState(consumed, 1, Counts.ZERO, window, PendingRetry.NONE))
          .commit(
              TableChange.append(List.of(new DataFile("one.parquet", 1, 1, "{\"numRecords\":1}"))),
              TableChange.NONE,
              new CommittedState(consumed, 1, new Counts(0, 1, 0, 0, 0), window, PendingRetry.NONE),
              point -> {});
    }
  }
}
