import java.io.File;

/** Two arithmetic methods, and one that lists a directory. */
public class Target {
    static volatile int value;

    static void method1() {
        for (int i = 0; i < 1000000; i++) value++; // method1's loop
    }

    static void method2() {
        for (int i = 0; i < 1000000; i++) value++;
    }

    static void method3() {
        long end = System.nanoTime() + 2000000;
        while (System.nanoTime() < end) value += new File("/usr/bin").list().length;
    }

    public static void main(String[] args) {
        for (Life life = new Life(args); life.goesOn(); ) {
            method1(); // the call of method1
            method2();
            method3();
        }
    }
}
