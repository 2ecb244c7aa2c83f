package kiosko.producer.generate;

import java.util.Arrays;

/** Picks rank k with a probability in proportion to 1 / k^skew. */
final class Zipf {
  private final int size;
  private final double[] cumulative;

  Zipf(int size, double skew) {
    this.size = size;
    this.cumulative = new double[skew == 0 ? 0 : size];
    double total = 0;
    for (int rank = 0; rank < cumulative.length; rank++) {
      // StrictMath, so that a seed gives the same orders on every machine.
      total += StrictMath.pow(rank + 1, -skew);
      cumulative[rank] = total;
    }
  }

  int pick(double fraction) {
    if (cumulative.length == 0) {
      return (int) (fraction * size);
    }
    int found = Arrays.binarySearch(cumulative, fraction * cumulative[size - 1]);
    return found >= 0 ? found : -found - 1;
  }
}
