package kiosko.schemas.registry;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** What a registered schema's writers encrypt, under the rules of Confluent's data contracts. */
record EncryptionRules(JsonNode registered) {
  boolean coverWholeRecord() {
    return ofType("ENCRYPT_PAYLOAD").findAny().isPresent();
  }

  boolean coverSomeField() {
    return ofType("ENCRYPT").findAny().isPresent();
  }

  /** A rule with no tags covers every member that can hold ciphertext. */
  boolean cover(Schema record, Schema.Field member) {
    return ofType("ENCRYPT")
        .map(rule -> rule.path("tags").valueStream().map(JsonNode::asText).toList())
        .anyMatch(
            tags ->
                tags.isEmpty()
                    ? canHoldCiphertext(member.schema())
                    : tagsOf(record, member).anyMatch(tags::contains));
  }

  private Stream<JsonNode> ofType(String type) {
    return Stream.of("domainRules", "encodingRules")
        .flatMap(kind -> registered.path("ruleSet").path(kind).valueStream())
        .filter(rule -> !rule.path("disabled").asBoolean())
        .filter(rule -> rule.path("type").asText().equalsIgnoreCase(type));
  }

  private static boolean canHoldCiphertext(Schema schema) {
    return switch (schema.getType()) {
      case STRING, BYTES -> true;
      case UNION -> schema.getTypes().stream().anyMatch(EncryptionRules::canHoldCiphertext);
      case MAP -> canHoldCiphertext(schema.getValueType());
      default -> false;
    };
  }

  private Stream<String> tagsOf(Schema record, Schema.Field member) {
    String fullName = record.getFullName() + "." + member.name();
    Stream<String> inline =
        member.getObjectProp("confluent:tags") instanceof List<?> tags
            ? tags.stream().map(String::valueOf)
            : Stream.of();
    JsonNode tagsByPath = registered.at("/metadata/tags");
    Stream<JsonNode> byPath =
        tagsByPath
            .propertyStream()
            .filter(path -> matches(path.getKey(), fullName))
            .flatMap(path -> path.getValue().valueStream());
    return Stream.concat(inline, byPath.map(JsonNode::asText));
  }

  /** One star stays within a name, and two also cross the dots. */
  private static boolean matches(String wildcards, String fullName) {
    // Whether the wildcards so far match the first i characters. A regex would backtrack.
    boolean[] matched = new boolean[fullName.length() + 1];
    matched[0] = true;
    for (int at = 0; at < wildcards.length(); at++) {
      char wanted = wildcards.charAt(at);
      if (wanted == '*') {
        boolean crossesDots = wildcards.startsWith("**", at);
        for (int i = 1; i < matched.length; i++) {
          matched[i] |= matched[i - 1] && (crossesDots || fullName.charAt(i - 1) != '.');
        }
      } else {
        for (int i = fullName.length(); i > 0; i--) {
          char found = fullName.charAt(i - 1);
          matched[i] = matched[i - 1] && (wanted == '?' ? found != '.' : found == wanted);
        }
        matched[0] = false;
      }
    }
    return matched[fullName.length()];
  }
}
