package kiosko.audit;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.storage.WriterLock;

/** Waits while a running job advances to the offsets that the audit has fixed. */
final class CatchUp {
  private static final Duration POLL = Duration.ofMillis(300);
  private static final Duration STALLED = Duration.ofMinutes(2);
  private static final Duration BEHIND_AN_OPEN_TRANSACTION = Duration.ofSeconds(10);

  private CatchUp() {}

  static void await(
      AuditSettings settings, TopicAdmin admin, TopicState target, Consumer<String> progress) {
    long nearest = Long.MAX_VALUE;
    long lastMoved = System.nanoTime();
    long lastSaid = lastMoved - STALLED.toNanos();
    while (true) {
      Optional<CommitRecord> record = PinnedTables.lastRecord(settings.out());
      record.ifPresent(
          last -> last.state().consumed().requireSameTopicId(target.id(), settings.out()));
      Offsets position = record.map(last -> last.state().consumed().end()).orElse(Offsets.NONE);
      if (record.isPresent() && position.reaches(target.end())) {
        return;
      }
      long now = System.nanoTime();
      if (position.distanceTo(target.end()) < nearest) {
        nearest = position.distanceTo(target.end());
        lastMoved = now;
      }
      Duration patience = settings.waitForJob();
      if (WriterLock.isHeld(settings.out())) {
        boolean blocked =
            record.isPresent()
                && position.reaches(admin.require(target.name()).stable().min(target.end()));
        patience =
            blocked ? BEHIND_AN_OPEN_TRANSACTION : Collections.max(List.of(STALLED, patience));
      }
      if (now - lastMoved >= patience.toNanos()) {
        return;
      }
      if (now - lastSaid > Duration.ofSeconds(5).toNanos()) {
        progress.accept(
            format(
                "Waiting for the job, which is %s behind.",
                counted(position.distanceTo(target.end()), "offset")));
        lastSaid = now;
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
  }
}
