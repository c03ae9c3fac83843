import java.io.File;

/**
 * Sleeps until files in its working folder tell it what to do. "NAME.go" makes it burn 300 ms of CPU time
 * in the method first or second and then print "NAME done"; "return.go" and "exit.go" end it normally.
 */
public class Idle {
    static volatile long value;

    static void burn() {
        java.lang.management.ThreadMXBean threads = java.lang.management.ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + 300000000;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 100000; i++) value++;
        }
    }

    static void first() {
        burn();
    }

    static void second() {
        burn();
    }

    static boolean told(String name) {
        return new File(name + ".go").delete();
    }

    public static void main(String[] args) throws InterruptedException {
        for (Life life = new Life(args); life.goesOn() && !told("return"); Thread.sleep(20)) {
            if (told("exit")) System.exit(7);
            if (told("first")) {
                first();
                System.out.println("first done");
            }
            if (told("second")) {
                second();
                System.out.println("second done");
            }
        }
    }
}
