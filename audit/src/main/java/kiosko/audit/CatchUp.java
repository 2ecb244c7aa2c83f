package kiosko.audit;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Publication;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.current.CurrentPosition;
import kiosko.tables.publish.PositionTopic;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;

/**
 * Waits while a running job advances to the offsets that the audit has fixed, ends a retry of
 * unmatched records, and brings its followers up to date.
 */
final class CatchUp {
  private static final Duration POLL = Duration.ofMillis(300);
  private static final Duration STALLED = Duration.ofMinutes(2);
  private static final Duration BEHIND_AN_OPEN_TRANSACTION = Duration.ofSeconds(10);

  private static final Duration FOLLOWER_STALLED = Duration.ofSeconds(30);

  private CatchUp() {}

  static void await(
      AuditSettings settings,
      TopicAdmin admin,
      TopicState target,
      Time time,
      Consumer<String> progress) {
    long nearest = Long.MAX_VALUE;
    long lastMoved = time.nanos();
    long lastReported = lastMoved - STALLED.toNanos();
    while (true) {
      Optional<CommittedState> state =
          PinnedTables.lastRecord(settings.out()).map(CommitRecord::state);
      Optional<ConsumedOffsets> known = state.map(CommittedState::consumed);
      long awaitingRetry = state.map(committed -> committed.retry().unmatched()).orElse(0L);
      known.ifPresent(consumed -> consumed.requireSameTopicId(target.id(), settings.out()));
      Offsets position = known.map(ConsumedOffsets::end).orElse(Offsets.NONE);
      if (known.isPresent() && position.reaches(target.end()) && awaitingRetry == 0) {
        return;
      }
      long now = time.nanos();
      long behind = position.distanceTo(target.end()) + awaitingRetry;
      if (behind < nearest) {
        nearest = behind;
        lastMoved = now;
      }
      Duration timeout = settings.waitForJob();
      if (settings.out().isLocked()) {
        boolean blocked =
            known.isPresent()
                && awaitingRetry == 0
                && position.reaches(admin.require(target.name()).stable().min(target.end()));
        timeout = blocked ? BEHIND_AN_OPEN_TRANSACTION : Comparators.max(STALLED, timeout);
      }
      if (now - lastMoved >= timeout.toNanos()) {
        return;
      }
      if (now - lastReported > Duration.ofSeconds(5).toNanos()) {
        progress.accept(
            format("Waiting for the job, which is %s behind.", counted(behind, "offset")));
        lastReported = now;
      }
      time.sleep(POLL);
    }
  }

  /**
   * Waits for {@code current} and the publisher. Returns the pipeline's {@code publish}, if any.
   */
  static Optional<Publication> awaitFollowers(
      AuditSettings settings, TopicAdmin admin, Time time, Consumer<String> progress) {
    OutFolder out = settings.out();
    CommittedState state = PinnedTables.lastRecord(out).map(CommitRecord::state).orElse(null);
    if (state == null) {
      return Optional.empty();
    }
    Pipeline pipeline =
        new SnapshotStore(out).readWithoutRows(state.dimensionsVersion()).pipeline();
    if (pipeline.hasVersions()) {
      awaitFollower(
          "current",
          () ->
              CurrentPosition.find(out)
                  .map(position -> position.rowsBehind(state))
                  .orElse(state.rowsToFollow()),
          out,
          time,
          progress);
    }
    Publication publish = pipeline.publish();
    if (publish != null) {
      PositionTopic positions = new PositionTopic(admin, publish.topic());
      awaitFollower(
          "the publisher",
          () ->
              state.rowsToFollow()
                  - positions.read().map(stored -> stored.position().rows()).orElse(0L),
          out,
          time,
          progress);
    }
    return Optional.ofNullable(publish);
  }

  private static void awaitFollower(
      String name, LongSupplier rowsBehind, OutFolder out, Time time, Consumer<String> progress) {
    Stopwatch still = time.stopwatch();
    for (long nearest = Long.MAX_VALUE;
        out.isLocked() && still.elapsed().compareTo(FOLLOWER_STALLED) < 0;
        time.sleep(POLL)) {
      long behind = rowsBehind.getAsLong();
      if (behind <= 0) {
        return;
      }
      if (nearest == Long.MAX_VALUE) {
        progress.accept(
            format("Waiting for %s, which is %s behind.", name, counted(behind, "row")));
      }
      if (behind < nearest) {
        nearest = behind;
        still.reset().start();
      }
    }
  }
}
