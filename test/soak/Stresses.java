import java.lang.instrument.ClassDefinition;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import sonde.Context;
import sonde.Sonde;

/** The application. Each method that takes a Random is one short step of a stress, and checks its own result. */
@SuppressWarnings("restricted")
final class Stresses {
    static final Object MONITOR = new Object();
    static final Object ATTACH_SOCKET = new Object(); // HotSpot's exit hook removes it, in a forked child too
    static final ReentrantLock LOCK = new ReentrantLock();
    static final long[][] LIVE = new long[4096][];
    static final AtomicInteger exhaustions = new AtomicInteger();
    static final boolean HAS_VIRTUAL = Double.parseDouble(System.getProperty("java.specification.version")) >= 21;
    static volatile boolean heapIsFull;

    static void check(boolean right, String complaint) {
        if (right) return;
        System.out.println("wrong: " + complaint);
        Runtime.getRuntime().halt(3);
    }

    /** Keeps integer and vector registers in use, and objects on the move. */
    static void compute(Random random) {
        for (int round = 0; round < 500; round++) {
            int slot = random.nextInt(LIVE.length), size = 1 + random.nextInt(200);
            long[] old = LIVE[slot], made = LIVE[slot] = new long[size];
            Arrays.setAll(made, i -> slot + i);
            if (old == null) continue;
            double sum = 0;
            for (long value : old.clone()) sum += Math.sqrt((double) (value * value));
            check(sum == (long) old.length * slot + old.length * (old.length - 1L) / 2, "a sum");
        }
    }

    static void unload(Random random) throws Exception {
        int number = random.nextInt(100000);
        Runnable shape = new Unloading.Loader().copy(number);
        Unloading.even(shape, 2);
        check(Integer.parseInt(shape.getClass().getName().replaceAll("\\D", "")) == number, "a class's name");
        if (random.nextInt(20) == 0) System.gc();
    }

    static void redefine(Random random) throws Exception {
        Redefiner.instrumentation.redefineClasses(
                new ClassDefinition(Redefiner.Victim.class, ClassFiles.read("Redefiner$Victim")),
                new ClassDefinition(Faults.class, ClassFiles.read("Faults")),
                new ClassDefinition(Calls.class, Files.readAllBytes(Paths.get(Calls.class.getResource("Calls.class").toURI()))));
        for (int i = 0; i < 5000; i++) Redefiner.Victim.allocate(random.nextInt(40));
        check(((long[]) Redefiner.garbage).length == 100, "a redefined method's result");
    }

    static void deoptimise(Random random) throws Throwable {
        int value = 1 + random.nextInt(1000);
        for (int i = 0; i < 1000; i++) Deoptimising.down(20, 0);
        check(Deoptimising.down(300, value) == 300 * value, "a deoptimised method's result");
    }

    static void overflow(Random random) {
        try {
            check(false, "a recursion ended with " + Faults.overflow(0));
        } catch (StackOverflowError expected) {
            for (int i = 0; i < 200; i++) {
                int which = random.nextInt(2), got;
                try {
                    got = Faults.read(Faults.SOME_NULL[which]);
                } catch (NullPointerException e) {
                    got = 0;
                }
                check(got == 1 - which, "a null check");
            }
        }
    }

    /** Runs while the other stresses wait. */
    static void exhaust(Random random) {
        heapIsFull = true;
        exhaustions.incrementAndGet();
        Object[] chain = null;
        int links = 0;
        try {
            for (int size = 4000 + random.nextInt(20000); ; links++) chain = new Object[] {chain, new long[size]};
        } catch (OutOfMemoryError expected) {
            LockSupport.parkNanos(20000000);
            for (; chain != null; chain = (Object[]) chain[0]) links--;
        }
        check(links == 0, "the length of a chain");
        System.gc();
        heapIsFull = false;
    }

    @SuppressWarnings("try")
    private static void count(int[] counts, int depth, String label) {
        if (depth > 0) {
            count(counts, depth - 1, label);
            return;
        }
        for (int i = 0; i < 5; i++) {
            try (Sonde.Scope scope = Sonde.label("step" + i, label); Sonde.Span span = Sonde.span(label, 1, i, i)) {
                synchronized (MONITOR) {
                    int seen = counts[0];
                    Thread.yield();
                    counts[0] = seen + 1;
                }
                LOCK.lock();
                int seen = counts[1];
                LockSupport.parkNanos(20000);
                counts[1] = seen + 1;
                LOCK.unlock();
            }
        }
    }

    private static Thread start(Runnable task, int number, boolean virtual) throws Exception {
        if (virtual) return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        Thread thread = new Thread(task, "churn-" + number);
        thread.start();
        return thread;
    }

    private static void team(Random random, int size, boolean virtual) throws Exception {
        int[] counts = new int[2];
        List<Thread> team = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            int number = random.nextInt(5000);
            Runnable task = () -> count(counts, number % 100, "label-" + number);
            team.add(start(task, number, virtual));
        }
        for (Thread thread : team) thread.join();
        check(counts[0] == 5 * size && counts[1] == 5 * size, "a count under a lock");
    }

    static void threads(Random random) throws Exception {
        team(random, 4, false);
    }

    static void virtual(Random random) throws Exception {
        team(random, 20, true);
    }

    private static long waitAt(int depth, CountDownLatch latch) throws InterruptedException {
        if (depth > 0) return depth + waitAt(depth - 1, latch);
        latch.await();
        return 0;
    }

    /** Virtual threads that stay off their carriers while collections move their stacks. */
    static void unmounted(Random random) throws Exception {
        CountDownLatch latch = new CountDownLatch(1);
        List<FutureTask<Long>> tasks = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            int depth = i;
            tasks.add(new FutureTask<>(Sonde.wrap(() -> waitAt(depth, latch))));
            start(tasks.get(i), i, true);
        }
        Thread.sleep(random.nextInt(100));
        latch.countDown();
        for (int i = 0; i < tasks.size(); i++) check(tasks.get(i).get() == i * (i + 1) / 2, "a resumed thread's result");
    }

    static void calls(Random random) {
        for (int i = 0; i < 50; i++) Calls.checkAll(random.nextInt(30));
    }

    /** Hands a span to other threads, one of which outlasts it. */
    @SuppressWarnings("try")
    static void spans(Random random) throws Exception {
        int depth = random.nextInt(100);
        Callable<Long> work = () -> Calls.descend(depth, false);
        FutureTask<Long> inner, late;
        Thread[] threads = new Thread[2];
        try (Sonde.Span span = Sonde.span("request-" + depth % 8, random.nextLong(), random.nextLong(), random.nextLong())) {
            Context context = Sonde.context();
            inner = new FutureTask<>(Sonde.wrap(work));
            late = new FutureTask<>(() -> {
                try (Context.Entered entered = context.enter(); Sonde.Span part = Sonde.span("part")) {
                    Thread.sleep(depth % 5);
                    return work.call();
                }
            });
            threads[0] = start(inner, depth, HAS_VIRTUAL && depth % 2 == 0);
            threads[1] = start(late, depth, HAS_VIRTUAL && depth % 3 == 0);
            check(inner.get() == depth * (depth + 1) / 2, "a wrapped task's result");
        }
        check(late.get().equals(inner.get()), "the result of work in a handed context");
        for (Thread thread : threads) thread.join();
    }

    static void malloc(Random random) throws Exception {
        long seed = random.nextLong();
        FutureTask<String> other = new FutureTask<>(() -> Traffic.allocate(~seed));
        start(other, 0, false);
        for (String wrong : new String[] {Traffic.allocate(seed), other.get()}) check(wrong == null, wrong);
    }

    static void mutexes(Random random) {
        String wrong = Traffic.contend();
        check(wrong == null, wrong);
    }

    /** Never beside fork(): glibc's exit waits for ever in a child that was forked during a dlclose. */
    static synchronized void libraries(Random random) {
        int choice = random.nextInt(5);
        NativeThreads.Job job = choice == 0 ? NativeThreads.Job.CHURN_HEAP
                : choice == 1 ? NativeThreads.Job.VISIT_JVM : NativeThreads.Job.CHURN_LIBRARIES;
        check(NativeThreads.run(job.ordinal(), 2, 3) >= 6000000, "native threads' time");
    }

    static synchronized void fork(Random random) throws Exception {
        System.loadLibrary("systemcalls");
        int status = random.nextInt(100);
        synchronized (ATTACH_SOCKET) {
            check(SystemCalls.forkAndExit() == 0, "a forked child's status");
        }
        check(new ProcessBuilder("sh", "-c", "exit " + status).start().waitFor() == status, "a child's status");
    }
}
