import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Starts threads. Virtual ones are reached by reflection, so that one build serves every JDK. */
final class Threads {
    interface Task {
        void run() throws Exception;
    }

    private static final List<Thread> STARTED = new ArrayList<>();

    static Runnable unchecked(Task task) {
        return () -> {
            try {
                task.run();
            } catch (Exception e) {
                e.printStackTrace();
                System.exit(1);
            }
        };
    }

    static Thread daemon(String name, Task task) {
        Thread thread = new Thread(null, unchecked(task), name, 256 << 10);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** The name may be empty. */
    static Thread virtual(String name, Task task) throws ReflectiveOperationException {
        Class<?> builder = Class.forName("java.lang.Thread$Builder");
        Object named = builder.getMethod("name", String.class).invoke(Thread.class.getMethod("ofVirtual").invoke(null), name);
        return (Thread) builder.getMethod("start", Runnable.class).invoke(named, unchecked(task));
    }

    static ExecutorService virtualExecutor() throws ReflectiveOperationException {
        return (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    }

    /** Virtual if the property "virtual" is true. joinAll waits for it. */
    static void start(String name, Task task) throws ReflectiveOperationException {
        STARTED.add(Boolean.getBoolean("virtual") ? virtual(name, task) : daemon(name, task));
    }

    static void joinAll() throws InterruptedException {
        for (Thread thread : STARTED) thread.join();
        STARTED.clear();
    }
}
