package kiosko.producer.send;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.RecordEmitter;
import org.jspecify.annotations.Nullable;

/** Adds resent and malformed records, and aborted copies, to a source that has none. */
public final class DirtySource extends ForwardingSource {
  private static final int MAX_KEPT_BYTES = 32 << 20;
  private static final int OVERHEAD_BYTES = 64;

  @SuppressWarnings("ArrayRecordComponent") // They are never compared.
  private record Sent(byte[] key, byte[] value) {}

  private final Dirt dirt;
  private final SplittableRandom random;

  // A resend is of any of these, so that some come long after their original.
  private final List<Sent> kept = new ArrayList<>();
  private long keptBytes;

  public DirtySource(RecordSource clean, Dirt dirt, long seed) {
    super(clean);
    this.dirt = dirt;
    this.random = new SplittableRandom(seed);
  }

  @Override
  public void emitNext(RecordEmitter emitter) {
    super.emitNext(
        new RecordEmitter() {
          @Override
          public void send(byte[] key, byte @Nullable [] value) {
            emitter.send(key, value);
            if (value != null) {
              addDirt(new Sent(key, value), emitter);
            }
          }

          @Override
          public void sendToOtherPartition(byte[] key, byte[] value) {
            emitter.sendToOtherPartition(key, value);
          }

          @Override
          public void sendAndAbort(byte[] key, byte[] value) {
            emitter.sendAndAbort(key, value);
          }
        });
  }

  private void addDirt(Sent sent, RecordEmitter emitter) {
    if (keptBytes < MAX_KEPT_BYTES) {
      kept.add(sent);
      keptBytes += (long) OVERHEAD_BYTES + sent.key.length + sent.value.length;
    } else {
      kept.set(random.nextInt(kept.size()), sent);
    }
    if (random.nextDouble() < dirt.duplicates()) {
      Sent earlier = kept.get(random.nextInt(kept.size()));
      emitter.send(earlier.key, earlier.value);
    }
    if (random.nextDouble() < dirt.malformed()) {
      emitter.send(sent.key, Arrays.copyOf(sent.value, sent.value.length / 2));
    }
    if (random.nextDouble() < dirt.aborted()) {
      emitter.sendAndAbort(sent.key, sent.value);
    }
  }
}
