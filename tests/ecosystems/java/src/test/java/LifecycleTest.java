import static org.junit.jupiter.api.Assertions.*;

import batchite.Batchite;
import batchite.BatchiteException;
import batchite.Emulator;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.*;

@Batchite("{\"account\": \"outer\"}")
class LifecycleTest {
  @Nested
  class Fresh {
    private static final Set<Emulator> SEEN = new HashSet<>();
    private final Emulator constructed;

    Fresh(Emulator emulator) {
      constructed = emulator;
    }

    @BeforeEach
    void sharesTheTests(Emulator emulator) {
      assertSame(constructed, emulator);
    }

    @RepeatedTest(2)
    void isNew(Emulator emulator) {
      assertSame(constructed, emulator);
      assertEquals("outer", emulator.account());
      assertTrue(SEEN.add(emulator));
    }

    @AfterAll
    static void allHaveStopped() {
      SEEN.forEach(emulator -> assertThrows(BatchiteException.class, emulator::now));
    }
  }

  @Nested
  class Shared {
    private static Emulator shared;

    @BeforeAll
    static void ask(Emulator emulator) {
      shared = emulator;
    }

    @RepeatedTest(2)
    void servesTheWholeClass(Emulator emulator) {
      assertSame(shared, emulator);
      assertNotNull(emulator.now());
    }
  }
}
