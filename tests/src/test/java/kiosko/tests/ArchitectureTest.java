package kiosko.tests;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.GeneralCodingRules;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final String[] LIBRARIES = {
    "kiosko.schemas..", "kiosko.producer..", "kiosko.tables..", "kiosko.job..", "kiosko.audit.."
  };
  private static final JavaClasses CODE =
      new ClassFileImporter()
          .importPackages(
              "kiosko.schemas",
              "kiosko.producer",
              "kiosko.tables",
              "kiosko.job",
              "kiosko.audit",
              "kiosko.simulator",
              "kiosko.cli");

  @Test
  void modulesUseOnlyThoseBelowThemAndTheAuditNeverUsesTheJob() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("schemas")
        .definedBy("kiosko.schemas..")
        .layer("producer")
        .definedBy("kiosko.producer..")
        .layer("tables")
        .definedBy("kiosko.tables..")
        .layer("job")
        .definedBy("kiosko.job..")
        .layer("audit")
        .definedBy("kiosko.audit..")
        .layer("simulator")
        .definedBy("kiosko.simulator..")
        .layer("cli")
        .definedBy("kiosko.cli..")
        .whereLayer("schemas")
        .mayNotAccessAnyLayer()
        .whereLayer("producer")
        .mayOnlyAccessLayers("schemas")
        .whereLayer("tables")
        .mayOnlyAccessLayers("schemas")
        .whereLayer("job")
        .mayOnlyAccessLayers("schemas", "tables")
        .whereLayer("audit")
        .mayOnlyAccessLayers("schemas", "tables", "producer")
        .whereLayer("cli")
        .mayNotBeAccessedByAnyLayer()
        .check(CODE);
  }

  @Test
  void schemasAndTheProducerNeedNoSpark() {
    noClasses()
        .that()
        .resideInAnyPackage("kiosko.schemas..", "kiosko.producer..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.apache.spark..")
        .check(CODE);
  }

  @Test
  void librariesPrintNothingAndNeverExit() {
    noClasses()
        .that()
        .resideInAnyPackage(LIBRARIES)
        .should(GeneralCodingRules.ACCESS_STANDARD_STREAMS)
        .orShould()
        .callMethod(System.class, "exit", int.class)
        .orShould()
        .callMethod(Runtime.class, "halt", int.class)
        .check(CODE);
  }

  @Test
  void plansExpressionsAndKernelInternalsStayInTheirAdapters() {
    noClasses()
        .that()
        .haveNameNotMatching(
            ".*\\.(BroadcastOnce|Catalyst|RowExpression|PhysicalPlans|KernelActions)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "org.apache.spark.sql.execution..",
            "org.apache.spark.sql.catalyst.plans..",
            "org.apache.spark.sql.classic..",
            "io.delta.kernel.internal..")
        .check(CODE);
  }
}
