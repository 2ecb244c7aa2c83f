package kiosko.schemas.value;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.text.DateFormatSymbols;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneRules;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * English names of time zones, such as CST or Pacific Daylight Time. Java's parser takes each for
 * one city's zone, though CST is both Chicago's and Shanghai's, and PST is never summer time.
 */
final class ZoneNames {
  private static final Set<String> UNIVERSAL = Set.of("Z", "UT", "UTC", "GMT");
  private static final List<Duration> SEASONS =
      Stream.of(0, -91, 91, -182, 182).map(Duration::ofDays).toList();

  /** A zone that has the name, for its standard time or for its summer time. */
  private record Use(ZoneId zone, boolean summer) {
    /** Empty if the zone kept no summer time around then. */
    Optional<ZoneOffset> offset(Instant around) {
      ZoneRules rules = zone.getRules();
      return summer
          ? SEASONS.stream()
              .map(around::plus)
              .filter(rules::isDaylightSavings)
              .findFirst()
              .map(rules::getOffset)
          : Optional.of(rules.getStandardOffset(around));
    }
  }

  /** It takes a tenth of a second to load, and most pipelines never need it. */
  private static final Supplier<ListMultimap<String, Use>> USES =
      Suppliers.memoize(ZoneNames::load);

  private ZoneNames() {}

  private static ListMultimap<String, Use> load() {
    ListMultimap<String, Use> uses = ArrayListMultimap.create();
    Set<String> known = ZoneId.getAvailableZoneIds();
    // Each row is an id, two names for standard time, and two for summer time.
    for (String[] row : new DateFormatSymbols(Locale.US).getZoneStrings()) {
      for (int i = 1; i <= 4 && known.contains(row[0]); i++) {
        if (row[i].matches("[\\p{L} .&’'-]+")) {
          uses.put(row[i].toUpperCase(Locale.ROOT), new Use(ZoneId.of(row[0]), i > 2));
        }
      }
    }
    return uses;
  }

  static boolean isKnown(String name) {
    String upper = name.toUpperCase(Locale.ROOT);
    return UNIVERSAL.contains(upper) || USES.get().containsKey(upper);
  }

  /** What a known name means in the field's zone, or else the only offset that it can mean. */
  static ZoneOffset offset(String name, LocalDateTime time, ZoneId fieldZone) {
    String upper = name.toUpperCase(Locale.ROOT);
    if (UNIVERSAL.contains(upper)) {
      return ZoneOffset.UTC;
    }
    Instant around = time.toInstant(ZoneOffset.UTC);
    List<Use> uses = USES.get().get(upper);
    List<ZoneOffset> inFieldZone =
        offsets(uses.stream().filter(use -> use.zone.equals(fieldZone)), around);
    List<ZoneOffset> offsets = inFieldZone.isEmpty() ? offsets(uses.stream(), around) : inFieldZone;
    if (offsets.size() != 1) {
      throw new BadValueException(
          "%s %s, and %s does not use it. Give the field a timezone that does",
          name,
          offsets.isEmpty()
              ? "was no zone's name then"
              : offsets.stream().map(ZoneOffset::getId).collect(joining(" or ", "may be ", "")),
          fieldZone);
    }
    return offsets.get(0);
  }

  private static List<ZoneOffset> offsets(Stream<Use> uses, Instant around) {
    return uses.flatMap(use -> use.offset(around).stream()).distinct().sorted().toList();
  }
}
