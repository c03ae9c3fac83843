import java.util.Arrays;
import java.util.Random;

/** Works in a lambda, in packaged classes and in native code, so that every name style has something to change. */
public class CliNames {
    static volatile long value;

    static void sort() {
        Arrays.sort(new Random(1).ints(20000).toArray());
    }

    static void clock() {
        for (int i = 0; i < 2000; i++) value += new java.io.File("/").lastModified();
    }

    public static void main(String[] args) {
        Runnable lambda = () -> sort();
        for (Life life = new Life(args); life.goesOn(); ) {
            lambda.run();
            clock();
        }
    }
}
