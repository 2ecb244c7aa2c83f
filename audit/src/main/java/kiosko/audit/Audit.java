package kiosko.audit;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.audit.check.Checks;
import kiosko.audit.check.PendingRecords;
import kiosko.audit.check.PinnedOutput;
import kiosko.core.failure.Causes;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Time;
import kiosko.producer.send.Position;
import kiosko.producer.send.Positions;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.current.PinnedCurrent;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.delta.TableFiles;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.AuthorizationException;

/** Accounts for every record of a topic: waits for the job, pins its tables, and checks them. */
public final class Audit {
  private static final int ATTEMPTS = 3;

  private final AuditSettings settings;
  private final TopicAdmin admin;
  private final Consumer<String> progress;
  private final List<String> notes = new ArrayList<>();

  private Audit(AuditSettings settings, TopicAdmin admin, Consumer<String> progress) {
    this.settings = settings;
    this.admin = admin;
    this.progress = progress;
  }

  public static Verdict run(AuditSettings settings, Consumer<String> progress) {
    settings.spark().startEarly();
    try (TopicAdmin admin = new TopicAdmin(settings.kafka())) {
      return new Audit(settings, admin, progress).audit(Time.SYSTEM);
    }
  }

  private Verdict audit(Time time) {
    Optional<ConsumedOffsets> known =
        PinnedTables.lastRecord(settings.out()).map(record -> record.state().consumed());
    String name =
        requireNonNullElse(
            settings.topic(), known.map(ConsumedOffsets::topic).orElse(settings.topicIfNoTables()));
    TopicState first = admin.require(name);
    known.ifPresent(consumed -> consumed.requireSameTopic(first, settings.out()));
    // The producer's positions first, so that every record that they count is before the target.
    List<Position> positions = positions(first);
    TopicState target = admin.require(name);
    CatchUp.await(settings, admin, target, time, progress);

    Optional<PinnedOutput> output =
        CatchUp.awaitFollowers(settings, admin, time, progress)
            .map(publish -> PinnedOutput.of(publish, admin));
    Optional<PinnedCurrent> current = PinnedCurrent.find(settings.out());
    Optional<PinnedTables> tables = PinnedTables.find(settings.out());
    if (tables.isEmpty()) {
      long pending = PendingRecords.count(admin, Offsets.NONE, target, notes);
      if (pending == 0) {
        throw PinnedTables.noTables(settings.out());
      }
      return Verdict.allPending(pending, "No job has written to " + settings.out() + ".");
    }
    long records = tables.get().record().state().counts().records();
    progress.accept(format("Checking %s against topic %s.", counted(records, "record"), name));
    return checkWithRetries(tables.get(), current, output, target, positions);
  }

  /** The producers' positions. Empty if this client may not read their topic. */
  private List<Position> positions(TopicState topic) {
    try {
      return new Positions(admin, topic.name()).read(topic);
    } catch (RuntimeException e) {
      if (Causes.find(e, AuthorizationException.class).isEmpty()) {
        throw e;
      }
      notes.add(
          format(
              "If kiosko produce generated this topic, it was not compared with its seed: that needs Read on topic %s-kiosko-position.",
              topic.name()));
      return List.of();
    }
  }

  /** Starts again if retention overtakes a read, or without a file that turns out to be damaged. */
  private Verdict checkWithRetries(
      PinnedTables tables,
      Optional<PinnedCurrent> current,
      Optional<PinnedOutput> output,
      TopicState target,
      List<Position> positions) {
    List<TableFiles> all =
        Stream.concat(
                Stream.of(tables.enriched(), tables.rejected()),
                current.map(PinnedCurrent::files).stream())
            .toList();
    List<DamagedFile> damaged = new ArrayList<>();
    all.forEach(table -> damaged.addAll(table.damaged()));
    for (int overtaken = 0; ; ) {
      try {
        return new Checks(
                settings.spark(), admin, tables, current, output, damaged, settings.incremental())
            .run(target, positions, new ArrayList<>(notes));
      } catch (Exception e) {
        Optional<DamagedFile> cause =
            all.stream().flatMap(table -> table.damageBehind(e).stream()).findFirst();
        if (cause.isPresent() && !damaged.contains(cause.get())) {
          damaged.add(cause.get());
        } else if (Causes.find(e, OffsetOutOfRangeException.class).isPresent()
            && ++overtaken < ATTEMPTS) {
          progress.accept("Retention removed records during the audit, which starts again.");
        } else {
          throw e;
        }
      }
    }
  }
}
