package kiosko.tables.index;

import static kiosko.core.text.Text.format;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.DuplicateWindow.Generation;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.storage.WriterLock;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an {@link IdSet} of all ids in the duplicate window, in bounded memory. It is a cache of
 * {@code enriched}: what is missing, damaged or of other commits is read from there again.
 *
 * <p>After a commit, the recent ids are flushed to a run if they are many, or if their generation
 * has ended. A run has the ids of one generation, so forgetting that is dropping its runs. One task
 * at a time runs in the background, to publish the runs or to merge some, and its result waits for
 * the next commit. After a failure, this object can only be closed.
 */
public final class IdIndex implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(IdIndex.class);
  private static final Duration POLL = Duration.ofMillis(10);

  /** A job that is about to exit waits for merges only if it has more runs than this. */
  private static final int MAX_RUNS_AT_EXIT = 12;

  /**
   * How an index is kept.
   *
   * @param copies where this machine keeps its copy, if the tables are elsewhere
   * @param recentIds how many are flushed at once
   * @param sumsContent as in {@link IdSet}
   */
  public record Settings(Path copies, long recentIds, boolean sumsContent) {}

  /** Reads ids from {@code enriched}. */
  public interface Loader {
    /** Calls {@code ids} for each row of those commits, from one thread at a time. */
    void load(long firstSequence, long lastSequence, Sink ids) throws IOException;
  }

  /** Takes the fingerprint of one row. */
  public interface Sink {
    void add(long high, int low, int content) throws IOException;
  }

  /** The part of a task that runs in the background. */
  private interface Work {
    Completion run() throws IOException;
  }

  /** The part of a task that runs on the thread that owns the index. */
  private interface Completion {
    void run() throws IOException;
  }

  private final TableCommitter tables;
  private final WriterLock lock;
  private final IndexFolder folder;
  private final long recentIds;
  private final Executor background;
  private final Consumer<String> notices;
  private final IdSet ids;
  private final List<SortedRun> runs = new ArrayList<>();
  // The stored manifest may still name these, and a merge may be reading them.
  private final List<SortedRun> retired = new ArrayList<>();
  private long flushedSequence;
  private boolean isPublished;
  private boolean isLoaded;
  private long restoredSinceFlush;
  private @Nullable CompletableFuture<Completion> inFlight;
  private volatile boolean abandonsMerges;

  /** It is empty until {@link #load}. */
  public IdIndex(
      TableCommitter tables,
      WriterLock lock,
      Settings settings,
      Executor background,
      Consumer<String> notices) {
    this.tables = tables;
    this.lock = lock;
    this.folder = new IndexFolder(tables.out(), settings.copies);
    this.recentIds = settings.recentIds;
    this.background = background;
    this.notices = notices;
    this.ids = new IdSet(settings.sumsContent);
  }

  /**
   * Opens the stored runs, and reads the ids of later commits. {@code backlog} is about how many
   * more will come soon.
   */
  public void load(Loader loader, long backlog) throws IOException {
    CommitRecord last = tables.record();
    DuplicateWindow window = last.state().window();
    TrustedRuns trusted = TrustedRuns.in(folder, last);
    runs.addAll(trusted.runs());
    folder.keepOnly(files());
    if (window.remembered() > 0) {
      trusted
          .distrust()
          .ifPresent(
              why ->
                  notices.accept(
                      format("The index of ids %s, so it is built from enriched.", why)));
    }
    ids.reserve(
        Math.min(
            recentIds,
            Math.max(
                backlog,
                window.remembered() - files().stream().mapToLong(RunFile::entries).sum())));
    List<Generation> generations = window.generations();
    for (int i = 0; i < generations.size(); i++) {
      long from = Math.max(generations.get(i).firstSequence(), trusted.lastSequence() + 1);
      long to =
          i + 1 < generations.size() ? generations.get(i + 1).firstSequence() - 1 : last.sequence();
      if (from <= to && generations.get(i).orders() > 0) {
        loader.load(from, to, (high, low, content) -> restore(high, low, content, from, to));
        flush(from, to);
      }
    }
    flushedSequence = last.sequence();
    isLoaded = true;
    advance();
  }

  /** The ids of all commits, which a batch adds its own to. */
  public IdSet ids() {
    return ids;
  }

  /** Call it before each batch. */
  public void requireWhole() throws IOException {
    for (SortedRun run : runs) {
      run.requireWhole();
    }
  }

  public boolean isDamaged() {
    return runs.stream().anyMatch(SortedRun::isDamaged);
  }

  /** Call it after each commit that has ids, when no batch is pending. */
  public void committed() throws IOException {
    DuplicateWindow window = tables.state().window();
    if (ids.recent() >= recentIds || window.current().firstSequence() > flushedSequence + 1) {
      flushCommits();
    }
    while (!runs.isEmpty() && window.generationOf(runs.get(0).info().lastSequence()).isEmpty()) {
      retired.add(runs.remove(0));
      isPublished = false;
    }
    advance();
  }

  /** Stores all ids, so that the next start need read none. No batch may be pending. */
  public void finish() throws IOException {
    flushCommits();
    do {
      abandonsMerges = runs.size() <= MAX_RUNS_AT_EXIT;
      awaitTask();
      advance();
    } while (inFlight != null);
  }

  /** A damaged run is deleted, so that the next {@link #load} does not trust it. */
  @Override
  public void close() {
    abandonsMerges = true;
    awaitTask();
    try {
      if (inFlight != null && !inFlight.isCompletedExceptionally()) {
        inFlight.join().run();
      }
      for (SortedRun run : Iterables.concat(runs, retired)) {
        if (run.isDamaged()) {
          folder.discard(run);
        } else {
          run.close();
        }
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("The index was not closed cleanly", e);
    } finally {
      ids.use(List.of());
    }
  }

  private void restore(long high, int low, int content, long from, long to) throws IOException {
    ids.restore(high, low, content);
    if (++restoredSinceFlush >= recentIds) {
      flush(from, to);
      advance();
    }
  }

  private void flushCommits() throws IOException {
    long last = tables.record().sequence();
    if (last > flushedSequence) {
      flush(flushedSequence + 1, last);
      flushedSequence = last;
      isPublished = false;
    }
  }

  private void flush(long from, long to) throws IOException {
    long count = ids.recent();
    restoredSinceFlush = 0;
    if (count > 0) {
      try (RunWriter run =
          folder.newRun(new RunFile(newRunId(), from, to, RunFormat.bucketsFor(count), count))) {
        ids.drainTo(run);
        runs.add(run.finish());
      }
    }
  }

  /** Completes the task in flight if its work is done, and starts the next one that is due. */
  private void advance() throws IOException {
    if (inFlight != null && inFlight.isDone()) {
      Completion completion = inFlight.join();
      inFlight = null;
      completion.run();
    }
    ids.use(runs);
    if (inFlight != null) {
      return;
    }
    if (isLoaded && !isPublished) {
      start(publication());
    } else if (!abandonsMerges) {
      RunMerge.next(runs, tables.state().window()).map(this::merging).ifPresent(this::start);
    }
  }

  private void start(Work work) {
    inFlight = CompletableFuture.supplyAsync(() -> Uncheck.get(work::run), background);
  }

  private void awaitTask() {
    while (inFlight != null && !inFlight.isDone()) {
      tables.out().storage().time().sleep(POLL);
    }
  }

  /** Stores the manifest. A failure is harmless: the next start reads more ids from the table. */
  private Work publication() {
    lock.requireHeld();
    CommitRecord last = tables.record();
    Manifest manifest =
        new Manifest(
            last.state().window().generations().get(0).firstSequence(),
            last.lineage().idOf(flushedSequence),
            files());
    List<SortedRun> replaced = List.copyOf(retired);
    isPublished = true;
    return () -> {
      try {
        folder.publish(manifest);
      } catch (IOException | RuntimeException e) {
        LOG.warn("The index was not stored", e);
        notices.accept(
            format("Could not store the index of ids (%s). The stream goes on.", Causes.reason(e)));
        return () -> {};
      }
      return () -> discard(replaced);
    };
  }

  private Work merging(RunMerge merge) {
    RunFile planned = merge.plan(newRunId());
    return () -> {
      try (RunWriter writer = folder.newRun(planned)) {
        merge.writeTo(writer, ids.sumsContent(), () -> abandonsMerges);
        SortedRun merged = writer.finish();
        return () -> replace(merge.runs(), merged);
      } catch (CancellationException e) {
        return () -> {};
      }
    };
  }

  private void replace(List<SortedRun> inputs, SortedRun merged) throws IOException {
    int place = runs.indexOf(inputs.get(0));
    if (place < 0) {
      // Their generation was forgotten meanwhile.
      folder.discard(merged);
      return;
    }
    runs.removeAll(inputs);
    runs.add(place, merged);
    retired.addAll(inputs);
    isPublished = false;
    if (!isLoaded) {
      discard(inputs);
    }
  }

  private void discard(List<SortedRun> replaced) throws IOException {
    ids.use(runs);
    retired.removeAll(replaced);
    for (SortedRun run : replaced) {
      folder.discard(run);
    }
  }

  private List<RunFile> files() {
    return runs.stream().map(SortedRun::info).toList();
  }

  private long newRunId() {
    return tables.out().storage().random().nextLong();
  }
}
