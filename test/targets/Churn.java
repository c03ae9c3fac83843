/** Runs one new class after another, each on a thread with a new name, and has them unloaded. */
public class Churn {
    public static void main(String[] args) throws Exception {
        int number = 0;
        for (Life life = new Life(args); life.goesOn(); number++) {
            Runnable shape = new Unloading.Loader().copy(number % 100000);
            Thread thread = new Thread(() -> Unloading.even(shape, 2), "churn-" + number);
            thread.start();
            thread.join();
            if (number % 50 == 0) System.gc();
        }
    }
}
