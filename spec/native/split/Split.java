/** Spends three quarters of its time under heavy and a quarter under light. */
public class Split {
  static volatile long sink;

  static long spin(int steps) {
    long x = sink;
    for (int i = 0; i < steps; i++) {
      x = (x ^ (x >> 7)) * 6364136223846793005L + 1;
    }
    return x;
  }

  static void heavy() {
    sink = spin(3_000_000);
  }

  static void light() {
    sink = spin(1_000_000);
  }

  public static void main(String[] arguments) {
    for (int i = 0; i < 400; i++) {
      heavy();
      light();
    }
    System.out.println("done");
  }
}
