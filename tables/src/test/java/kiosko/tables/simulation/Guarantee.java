package kiosko.tables.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;

/**
 * Checks, after every change to the files, that each offset up to the last commit's is in exactly
 * one table, once, and that {@code current} is right for the commit that it names. It reads the
 * Delta logs itself, and shares no code with the job's reader.
 */
final class Guarantee {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Duration RETENTION = Duration.ofHours(6);

  private final MemoryFiles files;

  /** By table: the live files of each version. */
  private final Map<String, List<Set<Path>>> versions =
      Map.of(
          "enriched",
          new ArrayList<>(),
          "rejected",
          new ArrayList<>(),
          "current",
          new ArrayList<>());

  /** When the last commit record that counted a file was replaced by one that does not. */
  private final Map<Path, Instant> retiredAt = new HashMap<>();

  private final List<Set<Path>> filesByCommit = new ArrayList<>();
  private final List<List<Long>> enrichedByCommit = new ArrayList<>();
  private final Map<Long, Long> commitByOffset = new HashMap<>();
  private long currentSequence;
  private long end;

  Guarantee(MemoryFiles files) {
    this.files = files;
  }

  static List<Long> offsetsIn(byte[] dataFile) {
    return Splitter.on(' ').splitToStream(new String(dataFile, UTF_8)).map(Long::valueOf).toList();
  }

  /** The number of the last commit; -1 before the first. */
  long sequence() {
    return filesByCommit.size() - 1L;
  }

  /** The data files of both tables as of that commit. */
  Set<Path> filesAt(long sequence) {
    return filesByCommit.get((int) sequence);
  }

  /** The offsets that the commits from {@code first} to {@code last} enriched. */
  Set<Long> enrichedIn(long first, long last) {
    return Sets.difference(
        new TreeSet<>(enrichedByCommit.get((int) last)),
        Set.copyOf(first == 0 ? List.of() : enrichedByCommit.get((int) first - 1)));
  }

  long commitOf(long offset) {
    return commitByOffset.get(offset);
  }

  /** What a Delta reader that knows nothing of commit records finds. */
  Set<Path> latestFiles() {
    return Sets.union(
        Iterables.getLast(versions.get("enriched")), Iterables.getLast(versions.get("rejected")));
  }

  void beforeWrite(Path file, byte[] content, Instant now) throws IOException {
    if (!file.getName().endsWith(".json")) {
      return;
    }
    assertThat(files.exists(file)).as("%s was overwritten", file).isFalse();
    Path table = file.getParent().getParent();
    List<Set<Path>> history = versions.get(table.getName());
    int version = Integer.parseInt(file.getName().replace(".json", ""));
    // A writer that slept for longer than the log is kept may fill an expired entry's place.
    if (version < history.size()) {
      return;
    }
    assertThat(version).as("the next version of %s", table).isEqualTo(history.size());
    Set<Path> live = new HashSet<>(Iterables.getLast(history, Set.of()));
    JsonNode record = null;
    for (JsonNode action : JSON.readerFor(JsonNode.class).<JsonNode>readValues(content).readAll()) {
      if (action.has("add")) {
        live.add(new Path(table, action.at("/add/path").asText()));
      } else if (action.has("remove")) {
        live.remove(new Path(table, action.at("/remove/path").asText()));
      } else if (action.has("domainMetadata")) {
        record = JSON.readTree(action.at("/domainMetadata/configuration").asText());
      }
    }
    history.add(live);
    if (table.getName().equals("enriched")) {
      checkCommit(record, live, now);
      enrichedByCommit.add(rowsIn(live));
    } else if (table.getName().equals("current")) {
      currentSequence = record.path("sequence").asLong();
      assertThat(currentSequence)
          .as("the commit that current names")
          .isLessThanOrEqualTo(sequence());
      requireCurrentAt(currentSequence);
    }
  }

  void requireCurrentCaughtUp() {
    try {
      requireCurrentAt(sequence());
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  /** An offset is a version of one of a few orders, and every fifth is a deletion. */
  static Set<Long> highestVersions(List<Long> enriched) {
    Map<Long, Long> byOrder =
        enriched.stream().collect(toMap(offset -> offset % 23, offset -> offset, Math::max));
    return byOrder.values().stream()
        .filter(offset -> offset % 5 != 0)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private void requireCurrentAt(long sequence) throws IOException {
    assertThat(rowsIn(Iterables.getLast(versions.get("current"))))
        .as("current at commit %d", sequence)
        .containsExactlyInAnyOrderElementsOf(highestVersions(enrichedByCommit.get((int) sequence)));
  }

  private List<Long> rowsIn(Set<Path> table) throws IOException {
    List<Long> rows = new ArrayList<>();
    for (Path file : table) {
      rows.addAll(offsetsIn(files.get(file).content()));
    }
    return rows;
  }

  void beforeDelete(Path file, Instant now) {
    assertThat(
            Iterables.getLast(filesByCommit, Set.of()).contains(file)
                || Iterables.getLast(versions.get("current"), Set.of()).contains(file))
        .as("%s is live, and was deleted", file)
        .isFalse();
    assertThat(retiredAt.getOrDefault(file, Instant.EPOCH).plus(RETENTION).isAfter(now))
        .as("%s was deleted while readers of earlier commits may need it", file)
        .isFalse();
  }

  private void checkCommit(JsonNode record, Set<Path> enriched, Instant now) throws IOException {
    assertThat(record.path("sequence").asLong())
        .as("the commit's number")
        .isEqualTo(sequence() + 1);
    int rejectedVersion = record.path("rejected_version").asInt();
    assertThat(rejectedVersion)
        .as("the version of rejected that the commit names")
        .isLessThan(versions.get("rejected").size());
    Set<Path> rejected = versions.get("rejected").get(rejectedVersion);
    long newEnd = record.at("/state/coverage/end/0").asLong();
    assertThat(newEnd).as("the committed offset").isGreaterThanOrEqualTo(end);
    end = newEnd;

    int[] copies = new int[(int) end];
    assertThat(count(enriched, copies))
        .as("rows of enriched")
        .isEqualTo(record.at("/state/counts/enriched").asLong());
    assertThat(count(rejected, copies))
        .as("rows of rejected")
        .isEqualTo(record.at("/state/counts/unmatched").asLong());
    assertThat(
            IntStream.range(0, copies.length)
                .filter(offset -> copies[offset] != 1)
                .boxed()
                .toList())
        .as("offsets that are lost or doubled")
        .isEmpty();

    Set<Path> both = Sets.union(enriched, rejected);
    Sets.difference(Iterables.getLast(filesByCommit, Set.of()), both)
        .forEach(file -> retiredAt.put(file, now));
    filesByCommit.add(both);
    rowsIn(enriched).forEach(offset -> commitByOffset.putIfAbsent(offset, sequence()));
  }

  private long count(Set<Path> table, int[] copies) throws IOException {
    long rows = 0;
    for (Path file : table) {
      for (long offset : offsetsIn(files.get(file).content())) {
        if (offset >= end) {
          throw new AssertionError(file + " has offset " + offset + ", which is not committed");
        }
        copies[(int) offset]++;
        rows++;
      }
    }
    return rows;
  }
}
