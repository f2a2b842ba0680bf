import static org.junit.jupiter.api.Assertions.*;

import batchite.Batchite;
import batchite.BatchiteException;
import batchite.Emulator;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** On one remote emulator, which was started with a manual clock. Maven runs it only by name. */
@Batchite("{\"clock\": \"manual\"} // The emulator's own.")
class RemoteChecks {
  private static void assertRefused(String words, Runnable start) {
    String message = assertThrows(BatchiteException.class, start::run).getMessage();
    assertTrue(message.contains(words), message);
  }

  @RepeatedTest(2)
  void startsAfreshAndAlone(Emulator emulator) {
    assertEquals(System.getenv("BATCHITE_REMOTE").strip(), emulator.endpoint());
    assertEquals("2030-01-02T00:00:00Z", emulator.advance(Duration.ofDays(1)).toString());
    assertRefused("Another test is using", Emulator::start);
  }

  @Test
  void refusesOptionsThatNeedARestart() {
    assertRefused("clock: a test cannot change", () -> Emulator.start("{\"clock\": \"real\"}"));
    assertRefused("start it with --config", () -> Emulator.start("{}", Path.of("a.json")));
  }

  @Test
  void strictFailsOnlyTheTestThatHasTheNotice() {
    var emulator = Emulator.start("{\"strict\": true}");
    emulator.addFault("{\"kind\": \"preempt\"}");
    assertRefused("[FaultNeverStruck]", emulator::close);
    try (var next = Emulator.start("{\"strict\": true}")) {
      assertRefused("has been closed", emulator::reset);
    }
  }

  @Test
  void theEnvironmentsFilesGoWithIt() throws Exception {
    Path authority;
    try (var emulator = Emulator.start()) {
      authority = Path.of(emulator.environment().get("BATCHITE_CA_FILE"));
      assertTrue(Files.readString(authority).contains("BEGIN CERTIFICATE"));
      Thread.currentThread().interrupt(); // As a test's time-out does.
    }
    assertTrue(Thread.interrupted());
    assertFalse(Files.exists(authority.getParent()));
  }
}
