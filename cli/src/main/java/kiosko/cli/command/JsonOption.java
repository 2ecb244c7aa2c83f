package kiosko.cli.command;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.function.Supplier;
import kiosko.cli.output.Json;
import picocli.CommandLine.Option;

/** Chooses between a result as text and as JSON. */
final class JsonOption {
  @Option(names = "--json", description = "Print the result as one JSON object.")
  boolean json;

  /** The lines to print: the JSON if it was asked for, and else the text. */
  List<String> choose(Supplier<JsonNode> asJson, Supplier<List<String>> asText) {
    return json ? List.of(Json.print(asJson.get())) : asText.get();
  }
}
