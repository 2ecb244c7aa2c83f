package kiosko.simulator.fault;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.simulator.fault.Testbed.Progress;

/** Fires the planned faults as the orders flow, and times the recovery from each. */
final class Timeline {
  private final Deque<PlannedFault> planned;
  private final Injector injector;
  private final Consumer<String> progress;
  private final List<FaultEvent> events = new ArrayList<>();
  private final Map<Integer, Predicate<Progress>> healing = new HashMap<>();
  private final long startNanos = System.nanoTime();

  Timeline(List<PlannedFault> planned, Injector injector, Consumer<String> progress) {
    this.planned = new ArrayDeque<>(planned);
    this.injector = injector;
    this.progress = progress;
  }

  void advance(Progress now, boolean ordersAreFlowing) throws IOException {
    healing.entrySet().removeIf(entry -> noteIfRecovered(entry.getKey(), entry.getValue(), now));
    PlannedFault next = planned.peek();
    // A fault that strikes before the first commit would find nothing to lose.
    boolean ready = healing.isEmpty() && now.record().sequence() > 0;
    if (next != null
        && ordersAreFlowing
        && now.ordersSent() >= (ready ? next.notBefore() : next.lastCall())) {
      FaultEvent fired = new FaultEvent(next.fault(), "", elapsed(), now.ordersSent(), null);
      Injector.Injected injected = injector.inject(next, now);
      if (injected == null) {
        return;
      }
      planned.remove();
      progress.accept(fired.announcement());
      healing.put(events.size(), injected.isRecovered());
      events.add(
          new FaultEvent(next.fault(), injected.what(), fired.firedAt(), now.ordersSent(), null));
    }
  }

  boolean isHealing() {
    return !healing.isEmpty();
  }

  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - startNanos);
  }

  List<FaultEvent> events() {
    return Stream.concat(
            events.stream(), planned.stream().map(fault -> FaultEvent.neverFired(fault.fault())))
        .toList();
  }

  private boolean noteIfRecovered(int index, Predicate<Progress> isRecovered, Progress now) {
    if (!isRecovered.test(now)) {
      return false;
    }
    events.set(index, events.get(index).recoveredAt(elapsed()));
    return true;
  }
}
