import static org.junit.jupiter.api.Assertions.*;

import batchite.Batchite;
import batchite.BatchiteException;
import batchite.Emulator;
import com.azure.compute.batch.BatchAsyncClient;
import com.azure.core.credential.AzureNamedKeyCredential;
import com.microsoft.azure.batch.BatchClient;
import com.microsoft.azure.batch.protocol.models.*;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Batchite("""
    {"clock": "manual", // As in a config file.
     "startTime": "2030-01-01T00:00:00Z"}""")
class ControlsTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  private static void addJob(BatchClient batch) throws Exception {
    var image =
        new ImageReference()
            .withPublisher("canonical")
            .withOffer("ubuntu-24_04-lts")
            .withSku("server");
    var machine =
        new VirtualMachineConfiguration()
            .withImageReference(image)
            .withNodeAgentSKUId("batch.node.ubuntu 24.04");
    batch.poolOperations().createPool("p", "Standard_D2s_v3", machine, 1);
    batch.jobOperations().createJob("j", new PoolInformation().withPoolId("p"));
  }

  private static void addTask(BatchClient batch, String id, String command) throws Exception {
    var task = new TaskAddParameter().withId(id).withCommandLine(command);
    batch.taskOperations().createTask("j", task);
  }

  @Test
  void rulesTimeWaitingAndReset(BatchClient batch, Emulator emulator) throws Exception {
    addJob(batch);
    emulator.setRules("[{\"duration\": \"PT1H\", \"exitCode\": 3}]");
    addTask(batch, "t", "render");

    Duration brief = Duration.ofMillis(10);
    var timedOut =
        assertThrows(BatchiteException.class, () -> emulator.waitUntilJobAtRest("j", brief));
    assertEquals("WaitTimedOut", timedOut.code());
    assertTrue(timedOut.getMessage().contains("job j has 1 task"), timedOut.getMessage());
    Duration step = Duration.ofDays(2).plusMillis(500);
    assertEquals(START.plus(step), emulator.advance(step));
    emulator.waitUntilJobAtRest("j");
    emulator.waitUntilPoolAtRest("p");
    assertEquals(3, batch.taskOperations().getTask("j", "t").executionInfo().exitCode());

    emulator.reset();
    assertEquals(START, emulator.now());
    assertTrue(batch.jobOperations().listJobs().isEmpty());
  }

  @Test
  void faults(BatchClient batch, Emulator emulator) throws Exception {
    int id = emulator.addFault("{\"kind\": \"failAllocation\"}");
    addJob(batch);
    CloudPool pool = batch.poolOperations().getPool("p");
    assertEquals("AllocationFailed", pool.resizeErrors().get(0).code());

    emulator.removeFault(id);
    emulator.addFault("{\"kind\": \"drop\"}");
    emulator.clearFaults();
    assertEquals("{\"value\":[]}", emulator.control("GET", "faults"));
    var refused = assertThrows(BatchiteException.class, () -> emulator.addFault("{\"kind\": 1}"));
    assertTrue(refused.getMessage().contains("kind"), refused.getMessage());
  }

  @Test
  @Batchite("{\"account\": \"nearest\"}")
  void buildsTheNewerClients(
      com.azure.compute.batch.BatchClient blocking, BatchAsyncClient async, Emulator emulator) {
    var key = new AzureNamedKeyCredential("nearest", emulator.key());
    assertEquals(new com.azure.compute.batch.BatchClient(emulator.endpoint(), key), blocking);
    assertEquals(new BatchAsyncClient(emulator.endpoint(), key), async);
  }

  @Test
  void optionsWinOverTheFile(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("a b.json");
    Files.writeString(file, "{\"key\": \"ZmlsZQ==\", \"account\": \"file\"}");
    try (var emulator = Emulator.start("{\"account\": \"given\"}", file)) {
      assertEquals("given", emulator.environment().get("AZURE_BATCH_ACCOUNT"));
      assertEquals("ZmlsZQ==", emulator.key());
    }
  }

  @Test
  void aFailureToStartNamesItsCause() {
    var refused = assertThrows(BatchiteException.class, () -> Emulator.start("{\"colck\": 1}"));
    assertTrue(refused.getMessage().contains("colck"), refused.getMessage());
  }

  @Test
  @Batchite("{\"strict\": true}")
  void failsOnANotice(Emulator emulator) {
    emulator.addFault("{\"kind\": \"preempt\"}");
    assertEquals("fault 1", emulator.notices().get(0).record());
  }

  @Test
  void aCrashIsNoPass() {
    var emulator = Emulator.start("{\"strict\": true}");
    ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
    var lost = assertThrows(BatchiteException.class, emulator::close);
    assertTrue(lost.getMessage().contains("gave no verdict"), lost.getMessage());
  }

  /** Its report is what is under test. */
  @Test
  void failsOnPurpose(BatchClient batch, Emulator emulator) throws Exception {
    addJob(batch);
    addTask(batch, "fine", "true");
    addTask(batch, "broken", "sh -c 'echo out of $((2 + 2)) disks >&2; exit 3'");
    emulator.waitUntilAtRest();
    addTask(batch, "endless", "sleep 600");
    fail("on purpose");
  }
}
