package kiosko.job.enrich;

import static kiosko.core.text.Text.format;

import java.util.Optional;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.job.JobSettings;
import kiosko.tables.snapshot.DimensionSnapshot;

/** Loads changed dimensions under a running job. No mistake in them stops it. */
public final class DimensionReloader {
  private final JobSettings settings;
  private final Consumer<String> notices;
  private final DimensionWatcher watcher;
  private String lastProblem = "";

  /** Make it before the files are first read, so that no change is missed. */
  public DimensionReloader(JobSettings settings, Consumer<String> notices) {
    this.settings = settings;
    this.notices = notices;
    this.watcher = new DimensionWatcher(settings.pipeline());
  }

  /** Empty unless the files hold something usable that differs from {@code inUse}. */
  public Optional<DimensionSnapshot> loadIfChanged(DimensionSnapshot inUse) {
    try {
      return watcher
          .loadIfChanged(() -> load(inUse))
          .filter(snapshot -> !snapshot.hasSameContent(inUse));
    } catch (RuntimeException e) {
      String problem =
          KioskoException.within(e)
              .map(KioskoException::getMessage)
              .orElseGet(() -> format("Cannot read them: %s.", Causes.reason(e)));
      if (!problem.equals(lastProblem)) {
        notices.accept(
            format("Keeping version %d of the dimensions. %s", inUse.version(), problem));
      }
      lastProblem = problem;
      return Optional.empty();
    }
  }

  private DimensionSnapshot load(DimensionSnapshot inUse) {
    DimensionSnapshot loaded = DimensionSnapshot.load(settings.pipeline());
    PipelineChange.requireCompatible(inUse, loaded, settings.out());
    lastProblem = "";
    return loaded;
  }
}
