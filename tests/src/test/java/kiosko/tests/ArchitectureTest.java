package kiosko.tests;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.GeneralCodingRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.time.Time;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  /** Each module's package, and those that it may use besides its own. */
  private static final Map<String, String> MAY_USE =
      ImmutableMap.<String, String>builder()
          .put("core", "")
          .put("schemas", "core")
          .put("inputs", "core schemas")
          .put("producer", "core schemas inputs")
          .put("simulator", "core schemas inputs producer")
          .put("spark", "core schemas inputs")
          .put("tables", "core schemas inputs spark")
          .put("job", "core schemas inputs spark tables")
          .put("audit", "core schemas inputs producer simulator spark tables")
          .put("joinlab", "core schemas inputs producer spark tables job")
          .put("cli", "core schemas inputs producer simulator spark tables job audit joinlab")
          .buildOrThrow();

  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages(MAY_USE.keySet().stream().map(module -> "kiosko." + module).toList());

  /** So the audit never uses the job, and the job never uses the audit's decoder or joins. */
  @Test
  void eachModuleUsesOnlyThoseThatItMay() {
    MAY_USE.forEach(
        (module, allowed) ->
            noClasses()
                .that()
                .resideInAPackage(packageOf(module))
                .should()
                .dependOnClassesThat(
                    resideInAPackage("kiosko..")
                        .and(resideOutsideOfPackages(packagesOf(module + " " + allowed))))
                .check(CODE));
  }

  @Test
  void noPackagesDependOnEachOtherInACycle() {
    slices().matching("kiosko.(**)").should().beFreeOfCycles().check(CODE);
  }

  @Test
  void theSimulatorAndAllThatItUsesNeedNoSpark() {
    noClasses()
        .that()
        .resideInAnyPackage(packagesOf("simulator " + MAY_USE.get("simulator")))
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.spark..")
        .check(CODE);
  }

  /** The row classes are the exception: the hot loops would be slower behind an adapter. */
  @Test
  void sparksInternalsStayInTheSparkModule() {
    noClasses()
        .that()
        .resideOutsideOfPackage("kiosko.spark..")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(
                    "org.apache.spark.sql.catalyst..",
                    "org.apache.spark.sql.execution..",
                    "org.apache.spark.sql.classic..",
                    "org.apache.spark.unsafe..",
                    "org.apache.spark..internal..")
                .and(
                    not(
                        nameMatching(
                            ".*\\.(InternalRow|GenericInternalRow|UnsafeRow|UnsafeRowWriter|UTF8String|Platform);?"))))
        .check(CODE);
  }

  @Test
  void deltasInternalsStayInTheKernelAdapters() {
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.Kernel(Actions|FileIO|Scan)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.delta..internal..")
        .check(CODE);
  }

  /** Transactions needs the hash by which Kafka's partitioner places a key. */
  @Test
  void kafkasInternalsStayInTwoAdapters() {
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.(KafkaNode|Transactions)(\\$.*)?")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("kafka..", "org.apache.kafka..")
                .and(
                    resideOutsideOfPackages(
                            "org.apache.kafka.clients..", "org.apache.kafka.common..")
                        .or(
                            resideInAnyPackage(
                                "..internals..", "org.apache.kafka.common.utils.."))))
        .check(CODE);
  }

  @Test
  void librariesPrintNothingAndNeverExit() {
    noClasses()
        .that()
        .resideOutsideOfPackage("kiosko.cli..")
        .and()
        .haveNameNotMatching(".*\\.(\\w+Main|ContainerBroker|ChildProcess)")
        .should(GeneralCodingRules.ACCESS_STANDARD_STREAMS)
        .orShould()
        .callMethod(System.class, "exit", int.class)
        .orShould()
        .callMethod(Runtime.class, "halt", int.class)
        .check(CODE);
  }

  @Test
  void librariesReadTheTimeOnlyThroughTime() {
    noClasses()
        .that()
        .resideOutsideOfPackages("kiosko.cli..", "kiosko.core.time")
        .should()
        .accessTargetWhere(
            describe(
                "a system clock",
                access ->
                    access
                        .getTarget()
                        .getFullName()
                        .matches(
                            ".*\\.(System\\.(currentTimeMillis|nanoTime)|Instant\\.now|Stopwatch\\.create\\w+)\\(\\)|.*\\.(Thread\\.sleep|LockSupport\\.park).*")))
        .check(CODE);
  }

  /** Those are entry points, or wait for a real process, server or lock. */
  @Test
  void theSystemsTimeIsChosenOnlyAtTheEdges() {
    noClasses()
        .that()
        .resideOutsideOfPackages("kiosko.cli..", "kiosko.core.time", "kiosko.simulator.broker")
        .and()
        .haveNameNotMatching(
            ".*\\.(Audit|JoinLab|TransactionalProducer|HadoopStorage|TopicAdmin|SchemaRegistry|FolderLock|ProducerMain|Simulation|LoadedPipeline)")
        .should()
        .accessField(Time.class, "SYSTEM")
        .check(CODE);
  }

  @Test
  void librariesNameNoFlagOfTheCommand() throws IOException {
    Pattern flag =
        Pattern.compile("--(?!alter\\b|jars\\b)[a-z]{2,}"); // Those two are Kafka's and Spark's.
    try (Stream<Path> files =
        Files.find(
            Project.ROOT,
            Integer.MAX_VALUE,
            (file, attributes) ->
                Project.ROOT
                    .relativize(file)
                    .toString()
                    .matches("(?!cli/|bench/)[^/]+/src/main/.*\\.java"))) {
      assertThat(files)
          .isNotEmpty()
          .filteredOn(file -> flag.matcher(Project.read(file)).find())
          .isEmpty();
    }
  }

  private static String packageOf(String module) {
    return "kiosko." + module + "..";
  }

  private static String[] packagesOf(String modules) {
    return Splitter.on(' ')
        .omitEmptyStrings()
        .splitToStream(modules)
        .map(ArchitectureTest::packageOf)
        .toArray(String[]::new);
  }
}
