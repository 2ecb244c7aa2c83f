package kiosko.cli;

import kiosko.core.failure.Setting;

/** Makes every message call a setting by its flag. */
public final class Flags implements Setting.Wording {
  @Override
  public String of(Setting setting) {
    return "--" + setting.words().replace(' ', '-');
  }
}
