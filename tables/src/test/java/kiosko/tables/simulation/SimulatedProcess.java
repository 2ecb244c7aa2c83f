package kiosko.tables.simulation;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import kiosko.core.time.Time;

/** The threads of one process, which crash and freeze together, and the time as they see it. */
final class SimulatedProcess implements Time, Executor {
  private final Scheduler scheduler;
  private final String name;
  private final boolean faulty;
  private final List<Runnable> repeating = new ArrayList<>();
  private Instant frozenUntil = Instant.MIN;
  private boolean dead;

  SimulatedProcess(Scheduler scheduler, String name, boolean faulty) {
    this.scheduler = scheduler;
    this.name = name;
    this.faulty = faulty;
  }

  boolean isFaulty() {
    return faulty;
  }

  boolean isDead() {
    return dead;
  }

  void crash() {
    dead = true;
    throw new Scheduler.Killed();
  }

  void freeze(Duration duration) {
    frozenUntil = instant().plus(duration);
    sleep(Duration.ZERO);
  }

  /**
   * Repeating tasks run here, between batches. On a thread of its own, one could sleep while it
   * holds a Java lock, and the next thread to want that lock would block the scheduler.
   */
  void idle(Duration duration) {
    sleep(duration);
    List.copyOf(repeating).forEach(Runnable::run);
  }

  @Override
  public Instant instant() {
    return scheduler.now();
  }

  @Override
  public long nanos() {
    return ChronoUnit.NANOS.between(Instant.EPOCH, instant());
  }

  @Override
  public void sleep(Duration duration) {
    scheduler.sleep(duration);
    while (instant().isBefore(frozenUntil)) {
      scheduler.sleep(Duration.between(instant(), frozenUntil));
    }
    if (dead) {
      throw new Scheduler.Killed();
    }
  }

  @Override
  public Repeating repeat(String taskName, Duration interval, Runnable task) {
    repeating.add(task);
    return new Repeating() {
      @Override
      public void rethrow() {}

      @Override
      public void close() {
        repeating.remove(task);
      }
    };
  }

  @Override
  public void execute(Runnable task) {
    scheduler.start(task);
  }

  @Override
  public String toString() {
    return name;
  }
}
