package kiosko.tables.snapshot;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Range;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;

class SnapshotStoreTest {
  private static final String PIPELINE =
      "format: json\nfields: {k: int}\nid: k\ndimensions: [{path: a.jsonl, join: {k: k}, columns: {a: 'string?'}}]";

  private final Path folder = Project.scratch("snapshots");
  private final SnapshotStore store = new SnapshotStore(OutFolder.local(folder.resolve("out")));

  @Test
  void everyVersionIsReadAsItWasWrittenAloneAndWithinItsSpan() throws IOException {
    Random random = new Random(7);
    Map<Integer, String> rows = new HashMap<>(Map.of(-1, "null"));
    List<DimensionSnapshot> versions = new ArrayList<>(List.of(store.write(snapshotOf(rows))));
    while (versions.size() < 300) {
      for (int change = random.nextInt(4); change >= 0; change--) {
        rows.compute(
            random.nextInt(12),
            (key, old) ->
                random.nextInt(3) == 0
                    ? null
                    : List.of("null", "\"x\"", "\"\"").get(random.nextInt(3)));
      }
      versions.add(store.writeAfter(Iterables.getLast(versions), snapshotOf(rows)));
    }

    assertThat(store.spans(1, 300)).containsExactly(Range.closed(257, 300), Range.closed(1, 256));
    for (Range<Integer> range : store.spans(1, 300)) {
      SnapshotSpan span = store.readSpan(range.upperEndpoint());
      for (DimensionSnapshot written : versions.subList(span.first() - 1, range.upperEndpoint())) {
        assertThat(
                IntStream.range(0, rowsOf(span.last()).size())
                    .filter(row -> span.lifetimes().get(0).includes(row, written.version()))
                    .mapToObj(rowsOf(span.last())::get))
            .containsExactlyInAnyOrderElementsOf(rowsOf(written));
        if (written.version() % 16 < 2) {
          assertThat(rowsOf(store.read(written.version())))
              .containsExactlyInAnyOrderElementsOf(rowsOf(written));
        }
      }
    }
  }

  @Test
  void aLargeChangeStoresAllRowsAgain() throws IOException {
    DimensionSnapshot first =
        store.write(
            snapshotOf(IntStream.range(0, 8000).boxed().collect(toMap(key -> key, key -> "1"))));
    store.writeAfter(
        first, snapshotOf(IntStream.range(0, 8000).boxed().collect(toMap(key -> key, key -> "2"))));

    assertThat(store.spans(1, 2)).containsExactly(Range.singleton(2), Range.singleton(1));
  }

  private DimensionSnapshot snapshotOf(Map<Integer, String> rows) {
    Project.write(
        folder.resolve("a.jsonl"),
        rows.entrySet().stream()
            .map(row -> "{\"k\": " + row.getKey() + ", \"a\": " + row.getValue() + "}\n")
            .collect(joining()));
    return Snapshots.first(folder, PIPELINE);
  }

  private static List<List<Object>> rowsOf(DimensionSnapshot snapshot) {
    return snapshot.loaded().dimensions().get(0).rows();
  }
}
