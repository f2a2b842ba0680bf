import batchite.Emulator;

/** Holds an emulator until it is killed. */
public class LastingHost {
  public static void main(String[] arguments) throws InterruptedException {
    System.out.println(Emulator.start().endpoint());
    Thread.sleep(600_000);
  }
}
