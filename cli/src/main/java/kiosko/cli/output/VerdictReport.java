package kiosko.cli.output;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/** The verdict of {@code verify} or {@code simulate}, in each form that is shown. */
public record VerdictReport(String headline, List<String> lines, ObjectNode json) {
  public boolean ok() {
    return json.path("ok").asBoolean();
  }
}
