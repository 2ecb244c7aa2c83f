package kiosko.schemas.registry;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** Which parts of a record a writer encrypts, under the rules of Confluent's data contracts. */
final class EncryptionRules {
  private final List<JsonNode> rules;
  private final JsonNode tagsByPath;

  /** {@code registered} is the registry's answer for a schema. */
  EncryptionRules(JsonNode registered) {
    this.rules =
        Stream.of("domainRules", "encodingRules")
            .flatMap(kind -> registered.path("ruleSet").path(kind).valueStream())
            .filter(rule -> !rule.path("disabled").asBoolean())
            .toList();
    this.tagsByPath = registered.path("metadata").path("tags");
  }

  boolean coverWholeRecord() {
    return ofType("ENCRYPT_PAYLOAD").findAny().isPresent();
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
    return rules.stream().filter(rule -> rule.path("type").asText().equalsIgnoreCase(type));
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
    return Stream.concat(
        inline,
        tagsByPath
            .propertyStream()
            .filter(path -> matches(path.getKey(), fullName))
            .flatMap(path -> path.getValue().valueStream())
            .map(JsonNode::asText));
  }

  /** One star stays within a name, and two also cross the dots. */
  private static boolean matches(String wildcards, String fullName) {
    return fullName.matches(
        Pattern.compile("\\*\\*|.")
            .matcher(wildcards)
            .replaceAll(
                part ->
                    Matcher.quoteReplacement(
                        switch (part.group()) {
                          case "**" -> ".*";
                          case "*" -> "[^.]*";
                          case "?" -> "[^.]";
                          default -> Pattern.quote(part.group());
                        })));
  }
}
