import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One JVM of the soak. Arguments: a seed, seconds, and the names of stresses. It prints its totals whenever the
 * profiler and every stress have made a step, so silence is a hang.
 */
public class Soak {
    static final HeapLock HEAP = new HeapLock();
    static final long MAX_RESIDENT_GROWTH_KB = 200 << 10; // the JVM's own compilers and classes take much of this
    static volatile boolean exiting; // Shenandoah stops collecting before the JVM ends

    static void daemon(String name, Threads.Task task) {
        Threads.daemon(name, () -> {
            try {
                task.run();
            } catch (Throwable e) {
                for (Throwable cause = e; exiting && cause != null; cause = cause.getCause())
                    if (cause instanceof OutOfMemoryError) return;
                e.printStackTrace();
                Stresses.check(false, name + " threw " + e);
            }
        });
    }

    static void repeat(Method stress, Random random, Runnable stepped) throws Exception {
        boolean exhausts = stress.getName().equals("exhaust");
        while (true) {
            while (exhausts && Commands.runs == 0) Thread.sleep(10); // a class that fails to initialise stays so
            HEAP.take(exhausts);
            stress.invoke(null, random);
            HEAP.release();
            stepped.run();
            Thread.sleep(exhausts ? 1500 : random.nextInt(10));
        }
    }

    /** A command may fail only for want of heap. */
    static void command(Random random) throws Exception {
        int before = Stresses.exhaustions.get();
        boolean wasFull = Stresses.heapIsFull;
        try {
            Commands.run(random);
        } catch (OutOfMemoryError | Exception e) {
            if (!wasFull && before == Stresses.exhaustions.get()) throw new IllegalStateException("the heap was not filled", e);
            HEAP.take(false);
            if (Ledger.PROFILER.execute("status").contains("running")) Ledger.PROFILER.execute("stop");
            HEAP.release();
        }
    }

    static long residentKb() throws Exception {
        return Files.readAllLines(Paths.get("/proc/self/status")).stream().filter(line -> line.startsWith("RssAnon"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", ""))).sum();
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(Long.parseLong(args[0]));
        // Used while the heap may be full. AtomicIntegerArray allocates when a method is first called.
        AtomicInteger[] stepped = new AtomicInteger[args.length - 2];
        new ProcessBuilder("true").start().waitFor(); // its classes could not be initialised in a full heap
        Ledger.PROFILER.execute("start,loglevel=error," + Commands.EVERY_EVENT);
        Stresses.threads(random); // with the labels' board, which is kept for good
        Ledger.PROFILER.execute("stop,file=first.collapsed");
        if (Commands.HAS_JFR) { // the JDK's recorder keeps descriptors from its first use
            Ledger.PROFILER.execute("start,loglevel=error," + Commands.JFRSYNC);
            Ledger.PROFILER.execute("stop");
        }
        long[] held = Ledger.read();
        Commands.end = System.nanoTime() + Long.parseLong(args[1]) * 1000000000;
        for (int i = 0; i < stepped.length; i++) {
            AtomicInteger flag = stepped[i] = new AtomicInteger();
            Method stress = Stresses.class.getDeclaredMethod(args[i + 2], Random.class);
            Random own = new Random(random.nextLong());
            daemon(args[i + 2], () -> repeat(stress, own, () -> flag.set(1)));
        }
        long resident = 0, growth = 0;
        for (int next = 0; Commands.inTime() || resident == 0 || next > 0 || !Commands.hasCountedRun; ) {
            command(random);
            while (next < stepped.length && stepped[next].getAndSet(0) == 1) next++;
            if (next < stepped.length) continue;
            next = 0;
            HEAP.take(true); // the stresses rest, and hold no descriptors
            Ledger.checkFlat(held, "after " + Commands.runs + " runs");
            if (resident == 0) resident = residentKb();
            growth = residentKb() - resident;
            Stresses.check(growth < MAX_RESIDENT_GROWTH_KB, "resident memory grew by " + growth + " kB");
            System.out.println("totals " + Commands.runs + " " + Commands.samples + " " + Commands.cpuSamples + " " + growth);
            HEAP.release();
        }
        HEAP.take(false);
        daemon("commands", () -> Commands.untilExit(new Random(Long.parseLong(args[0]))));
        Thread.sleep(random.nextInt(100));
        System.out.println("exiting");
        exiting = true;
        int way = random.nextInt(3);
        if (way == 0) System.exit(0);
        if (way == 1) Runtime.getRuntime().halt(0);
    }
}
