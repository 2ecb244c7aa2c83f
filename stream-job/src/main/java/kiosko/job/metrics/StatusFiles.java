package kiosko.job.metrics;

import java.util.List;
import java.util.Optional;
import kiosko.core.time.Time;
import kiosko.inputs.dimension.DimensionHealth;
import kiosko.tables.storage.JobProblems;
import kiosko.tables.storage.JobWait;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;

/** Tells {@code status}, in another process, what the job waits for and what is wrong beside it. */
final class StatusFiles implements JobObserver, AutoCloseable {
  private final StatusWriter<JobWait> waits;
  private final StatusWriter<JobProblems> problems;
  private JobProblems known = JobProblems.NONE;

  StatusFiles(OutFolder out, WriterLock lock, Time time) {
    this.waits = new StatusWriter<>(JobWait.FILE, JobWait::continues, out, lock, time);
    this.problems = new StatusWriter<>(JobProblems.FILE, JobProblems::continues, out, lock, time);
  }

  @Override
  public void conditionChanged(JobCondition condition) {
    waits.set(condition.waiting());
  }

  @Override
  public synchronized void dimensionsChecked(List<DimensionHealth> health) {
    update(known.withDimensions(health));
  }

  @Override
  public synchronized void publishingFailed(Optional<String> problem) {
    update(known.withPublisher(problem));
  }

  @Override
  public void close() {
    try (problems) {
      waits.close();
    }
  }

  private void update(JobProblems now) {
    known = now;
    problems.set(Optional.of(now).filter(any -> !any.equals(JobProblems.NONE)));
  }
}
