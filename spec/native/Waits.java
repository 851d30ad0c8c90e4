import jdk.jfr.Event;
import jdk.jfr.Name;

/** Contends for a lock, and prints how many ns each of its methods took by its own clock. */
public class Waits {
  static final class Ledger {}

  @Name("app.Round")
  static final class Round extends Event {
    int number;
    String route;
  }

  static final int ROUNDS = 30;
  static final Ledger LEDGER = new Ledger();
  static volatile int asked = -1, held = -1;
  static volatile long sink;

  static long compute() {
    long start = System.nanoTime(), value = start;
    for (int i = 0; i < 6_000_000; i++) {
      value ^= value * 31 >>> 7;
    }
    sink = value;
    return System.nanoTime() - start;
  }

  static long takeLock() {
    long start = System.nanoTime();
    synchronized (LEDGER) {
      return System.nanoTime() - start;
    }
  }

  static long sleep(int ms) {
    long start = System.nanoTime();
    try {
      Thread.sleep(ms);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return System.nanoTime() - start;
  }

  static void hold() {
    for (int i = 0; i < ROUNDS; i++) {
      while (asked < i) {
        sleep(1);
      }
      synchronized (LEDGER) {
        held = i;
        sleep(45);
      }
    }
  }

  static void work() {
    long computed = 0, locked = 0, slept = 0, start = System.nanoTime();
    for (int i = 0; i < ROUNDS; i++) {
      Round round = new Round();
      round.begin();
      asked = i;
      while (held < i) {
        slept += sleep(1);
      }
      locked += takeLock();
      computed += compute();
      slept += sleep(15);
      round.number = -i;
      round.route = "/round/" + i;
      round.commit();
    }
    long all = System.nanoTime() - start;
    System.out.printf("compute %d%ntakeLock %d%nsleep %d%nwork %d%n", computed, locked, slept, all);
  }

  public static void main(String[] arguments) {
    new Round().commit(); // the first of a type takes long
    System.gc();
    new Thread(Waits::hold, "holder").start();
    new Thread(Waits::work, "worker").start();
  }
}
