package kiosko.producer.send;

import java.time.Instant;
import java.util.List;
import kiosko.core.kafka.Offsets;
import kiosko.producer.generate.RecordEmitter;
import org.jspecify.annotations.Nullable;

/** A source that is another one, but for what a subclass overrides. */
abstract class ForwardingSource implements RecordSource {
  private final RecordSource delegate;

  ForwardingSource(RecordSource delegate) {
    this.delegate = delegate;
  }

  @Override
  public String chooseRun(List<Position> earlier, boolean append) {
    return delegate.chooseRun(earlier, append);
  }

  @Override
  public long size() {
    return delegate.size();
  }

  @Override
  public void resume(@Nullable Position position, Instant now) {
    delegate.resume(position, now);
  }

  @Override
  public void emitNext(RecordEmitter emitter) {
    delegate.emitNext(emitter);
  }

  @Override
  public Position position(Position.Claim claim, Offsets ends) {
    return delegate.position(claim, ends);
  }

  @Override
  public void close() {
    delegate.close();
  }
}
