package kiosko.simulator.process;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The process of a job under test, and for a while that of a second copy. */
public final class JobProcess implements AutoCloseable {
  private final Supplier<ManagedProcess> newCopy;
  private final boolean runsElsewhere;
  private ManagedProcess first;
  private @Nullable ManagedProcess second;

  /** A job that {@code runsElsewhere} is started by a command that may then exit. */
  public JobProcess(Supplier<ManagedProcess> newCopy, boolean runsElsewhere) {
    this.newCopy = newCopy;
    this.runsElsewhere = runsElsewhere;
    this.first = newCopy.get();
  }

  /** The copy that goes on. */
  public ManagedProcess first() {
    return first;
  }

  public boolean runsElsewhere() {
    return runsElsewhere;
  }

  public ManagedProcess startSecond() {
    ManagedProcess started = newCopy.get();
    second = started;
    started.start();
    return started;
  }

  /**
   * Kills one of the two copies: this one, unless only it is running. Returns whether it was this
   * one.
   */
  public boolean killOneOfTwo(ManagedProcess chosen) {
    ManagedProcess other = chosen.equals(first) ? requireNonNull(second) : first;
    boolean isChosen = other.isRunning() || !chosen.isRunning();
    (isChosen ? chosen : other).kill();
    first = isChosen ? other : chosen;
    second = null;
    return isChosen;
  }

  /** Present if it has exited by itself. */
  public Optional<String> failure() {
    return first.failure(runsElsewhere);
  }

  @Override
  public void close() {
    Optional.ofNullable(second).ifPresent(ManagedProcess::close);
    first.close();
  }
}
