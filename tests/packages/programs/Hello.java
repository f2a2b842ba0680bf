import batchite.Emulator;

/** Runs an emulator with the given options until its work is done. */
public class Hello {
  public static void main(String[] arguments) {
    try (Emulator emulator = Emulator.start(arguments[0])) {
      emulator.waitUntilAtRest();
    }
  }
}
