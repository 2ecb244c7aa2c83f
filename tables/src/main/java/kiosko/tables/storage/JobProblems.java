package kiosko.tables.storage;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import kiosko.inputs.dimension.DimensionHealth;
import org.jspecify.annotations.Nullable;

/**
 * The failures that do not stop the stream. Its component names are a stored format.
 *
 * @param dimensions those that have a fault
 * @param publisher why it cannot publish, as a sentence; null if it can
 */
public record JobProblems(List<DimensionHealth> dimensions, @Nullable String publisher) {
  public static final JobProblems NONE = new JobProblems(List.of(), null);
  public static final StatusFile<JobProblems> FILE =
      new StatusFile<>("problems", JobProblems.class, 1);

  public JobProblems withDimensions(List<DimensionHealth> all) {
    return new JobProblems(all.stream().filter(DimensionHealth::hasFault).toList(), publisher);
  }

  public JobProblems withPublisher(Optional<String> problem) {
    return new JobProblems(dimensions, problem.orElse(null));
  }

  /** Whether both have the same problems, whenever their dimensions were last read. */
  public boolean continues(JobProblems other) {
    return Objects.equals(publisher, other.publisher) && faults().equals(other.faults());
  }

  private List<DimensionHealth> faults() {
    return dimensions.stream()
        .map(each -> new DimensionHealth(each.name(), 0, each.problem(), each.badRecords()))
        .toList();
  }
}
