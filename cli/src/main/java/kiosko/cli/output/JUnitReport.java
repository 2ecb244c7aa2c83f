package kiosko.cli.output;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;
import static kiosko.core.text.Text.oneLine;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/**
 * A verdict as JUnit XML: a test for the whole, one for each count that can fail it, and one for
 * each fault.
 */
public final class JUnitReport {
  private static final Pattern NOT_XML = Pattern.compile("[\\p{Cs}\\uFFFE\\uFFFF]");

  /** {@code element} is {@code failure} or {@code skipped}, or empty for a pass. */
  private record Case(String name, String element, String message) {
    static Case of(String name, boolean passed, String message) {
      return new Case(name, passed ? "" : "failure", message);
    }
  }

  private JUnitReport() {}

  public static String of(String command, VerdictReport report) throws IOException {
    List<Case> cases = cases(report);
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
      xml.writeAttribute("time", report.json().path("seconds").asText("0"));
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
      xml.writeCharacters(report.lines().stream().map(JUnitReport::safe).collect(joining("\n")));
      xml.writeEndDocument();
    } catch (XMLStreamException e) {
      throw new IOException(e);
    }
    return text + "\n";
  }

  private static List<Case> cases(VerdictReport report) {
    JsonNode json = report.json();
    List<Case> cases =
        new ArrayList<>(List.of(Case.of("exactly once", report.ok(), report.headline())));
    boolean inconclusive = json.hasNonNull("doubt") || json.path("pending").asLong() > 0;
    for (String key : List.of("missing", "doubled", "wrong", "pending")) {
      long found = json.path(key).asLong();
      cases.add(
          found == 0 && inconclusive
              ? new Case("nothing " + key, "skipped", report.headline())
              : Case.of("nothing " + key, found == 0, grouped(found) + " " + key));
    }
    if (json.path("damaged").asLong() > 0) {
      cases.add(Case.of("nothing damaged", false, report.headline()));
    }
    if (json.path("too_many_rejected").asBoolean()) {
      cases.add(Case.of("few rejected", false, report.headline()));
    }
    if (json.path("legacy").asLong() > 0) {
      cases.add(
          new Case("nothing legacy", "skipped", grouped(json.path("legacy").asLong()) + " legacy"));
    }
    for (int i = 0; i < json.path("faults").size(); i++) {
      JsonNode fault = json.path("faults").get(i);
      cases.add(
          Case.of(
              format("recovers from fault %d, %s", i + 1, fault.path("fault").asText()),
              fault.hasNonNull("recovery_seconds"),
              fault.path("fired").asBoolean() ? "no recovery" : "never fired"));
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
