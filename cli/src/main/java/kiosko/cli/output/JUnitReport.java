package kiosko.cli.output;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;
import static kiosko.core.text.Text.oneLine;

import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;
import kiosko.simulator.runner.FaultEvent;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.verdict.Verdict;

/**
 * A verdict as JUnit XML: a test for the whole, one for each count that can fail it, and one for
 * each fault.
 */
public final class JUnitReport {
  private static final List<String> COUNTS = List.of("missing", "doubled", "wrong", "pending");
  private static final Pattern NOT_XML = Pattern.compile("[\\p{Cs}\\uFFFE\\uFFFF]");

  /** {@code element} is {@code failure} or {@code skipped}, or empty for a pass. */
  private record Case(String name, String element, String message) {
    static Case of(String name, boolean passed, String message) {
      return new Case(name, passed ? "" : "failure", message);
    }
  }

  private JUnitReport() {}

  public static String of(String command, VerdictReport report) throws IOException {
    Outcome run = report.run();
    String seconds = run == null ? "0" : Double.toString(run.took().toMillis() / 1000.0);
    return xml(command, seconds, cases(report), report.lines());
  }

  /** A test for each seed. */
  public static String of(String command, SeedsOutput summary) throws IOException {
    List<Case> cases =
        summary.runs().stream()
            .map(
                run ->
                    Case.of(
                        "exactly once with seed " + run.seed(),
                        run.report().ok(),
                        run.report().summary() + " Repeat it with: " + run.repeat()))
            .toList();
    double seconds =
        summary.runs().stream()
                .mapToLong(run -> requireNonNull(run.report().run()).took().toMillis())
                .sum()
            / 1000.0;
    return xml(command, Double.toString(seconds), cases, summary.lines());
  }

  public static String withoutVerdict(String command) throws IOException {
    String problem = "The run ended without a verdict; see its standard error.";
    List<Case> cases = new ArrayList<>(List.of(Case.of("exactly once", false, problem)));
    COUNTS.forEach(key -> cases.add(new Case("nothing " + key, "skipped", problem)));
    return xml(command, "0", cases, List.of(problem));
  }

  private static String xml(String command, String seconds, List<Case> cases, List<String> output)
      throws IOException {
    StringWriter text = new StringWriter();
    try {
      XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text);
      xml.writeStartDocument("UTF-8", "1.0");
      xml.writeStartElement("testsuite");
      xml.writeAttribute("name", "kiosko " + command);
      xml.writeAttribute("tests", Integer.toString(cases.size()));
      xml.writeAttribute("failures", count(cases, "failure"));
      xml.writeAttribute("errors", "0");
      xml.writeAttribute("skipped", count(cases, "skipped"));
      xml.writeAttribute("time", seconds);
      for (Case test : cases) {
        xml.writeStartElement("testcase");
        xml.writeAttribute("classname", "kiosko." + command);
        xml.writeAttribute("name", test.name());
        if (!test.element().isEmpty()) {
          xml.writeEmptyElement(test.element());
          xml.writeAttribute("message", safe(test.message()));
        }
        xml.writeEndElement();
      }
      xml.writeStartElement("system-out");
      xml.writeCharacters(output.stream().map(JUnitReport::safe).collect(joining("\n")));
      xml.writeEndDocument();
    } catch (XMLStreamException e) {
      throw new IOException(e);
    }
    return text + "\n";
  }

  private static List<Case> cases(VerdictReport report) {
    Verdict verdict = report.verdict();
    List<Case> cases =
        new ArrayList<>(List.of(Case.of("exactly once", report.ok(), report.summary())));
    Map<String, Long> counts = VerdictOutput.counts(verdict);
    for (String key : COUNTS) {
      long found = requireNonNull(counts.get(key));
      cases.add(
          found == 0 && (report.isInconclusive() || verdict.pending() > 0)
              ? new Case("nothing " + key, "skipped", report.headline())
              : Case.of("nothing " + key, found == 0, grouped(found) + " " + key));
    }
    if (!verdict.caveats().damage().isEmpty()) {
      cases.add(Case.of("nothing damaged", false, report.headline()));
    }
    if (verdict.rejectedShare().isTooHigh()) {
      cases.add(Case.of("few rejected", false, report.headline()));
    }
    if (verdict.legacy() > 0) {
      cases.add(new Case("nothing legacy", "skipped", grouped(verdict.legacy()) + " legacy"));
    }
    List<FaultEvent> events = report.run() == null ? List.of() : report.run().events();
    for (int i = 0; i < events.size(); i++) {
      FaultEvent event = events.get(i);
      String name = format("recovers from fault %d, %s", i + 1, event.fault().label());
      String problem = event.firedAt() != null ? "no recovery" : "never fired";
      cases.add(Case.of(name, event.recovery() != null, problem));
    }
    return cases;
  }

  private static String count(List<Case> cases, String element) {
    return Long.toString(cases.stream().filter(test -> test.element().equals(element)).count());
  }

  private static String safe(String text) {
    return NOT_XML.matcher(oneLine(text)).replaceAll("?");
  }
}
