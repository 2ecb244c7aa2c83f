package kiosko.bench;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A build of Kiosko, run as a user would: through its launcher, with no setting changed. */
record Build(String kind, Path launcher) {
  static final Build CURRENT =
      new Build("current", Workbench.PROJECT.resolve("cli/target/kiosko/bin/kiosko"));

  /**
   * This build, and the earlier one whose launcher is in {@code BENCH_BASELINE}, if that is set.
   */
  static List<Build> all() {
    String baseline = System.getenv("BENCH_BASELINE");
    return baseline == null
        ? List.of(CURRENT)
        : List.of(CURRENT, new Build("baseline", Path.of(baseline)));
  }

  static String ofBaseline(String name) {
    return name + ", baseline";
  }

  /** What a contender of this build is called. */
  String name(String name) {
    return equals(CURRENT) ? name : ofBaseline(name);
  }

  List<String> command(Object... arguments) {
    return Stream.concat(Stream.of(launcher), Stream.of(arguments)).map(Object::toString).toList();
  }
}
