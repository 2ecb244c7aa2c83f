package kiosko.producer.rate;

import static kiosko.core.failure.Setting.PERIOD;
import static kiosko.core.failure.Setting.RATE;

import java.io.Serializable;
import kiosko.core.failure.RefusedException;

/**
 * How many orders are due by when.
 *
 * @param rate orders a second: the mean of a burst or a day, and the top of a ramp
 * @param periodSeconds the length of a ramp, of one burst cycle, or of a day
 */
public record RateProfile(double rate, Shape shape, double periodSeconds) implements Serializable {
  /** How the rate changes over one period. */
  public enum Shape {
    STEADY,
    /** From nothing up to the rate, which then holds. */
    RAMP,
    /** Half of the orders in the first tenth of each period. */
    BURST,
    /** A fifth of the rate at midnight, and nine fifths at noon. */
    DAILY
  }

  public RateProfile {
    if (!(rate > 0 && Double.isFinite(rate) && periodSeconds > 0)) {
      throw new RefusedException("%s and %s must be above zero.", RATE, PERIOD);
    }
  }

  public static RateProfile steady(double rate) {
    return new RateProfile(rate, Shape.STEADY, 1);
  }

  public double dueBy(double seconds) {
    double periods = seconds / periodSeconds;
    double whole = Math.floor(periods);
    double part = periods - whole;
    double periodsDue =
        switch (shape) {
          case STEADY -> periods;
          case RAMP -> periods < 1 ? periods * periods / 2 : periods - 0.5;
          case BURST -> whole + (part < 0.1 ? 5 * part : 0.5 + (part - 0.1) / 1.8);
          case DAILY -> periods - 0.8 * StrictMath.sin(2 * Math.PI * part) / (2 * Math.PI);
        };
    return rate * periodSeconds * periodsDue;
  }

  /** The inverse of {@link #dueBy}, to a tenth of a millisecond. */
  public double secondsUntil(long orders) {
    double steady = orders / rate;
    if (shape == Shape.STEADY) {
      return steady;
    }
    // No shape strays from the steady line by as much as a period.
    double low = Math.max(0, steady - periodSeconds);
    double high = steady + periodSeconds;
    for (int halvings = 0; halvings < 64 && high - low > 1e-4; halvings++) {
      double middle = (low + high) / 2;
      if (dueBy(middle) < orders) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
