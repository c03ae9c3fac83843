import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import java.util.logging.StreamHandler;

/** Has the faults that its arguments name, each for the milliseconds in the property "each": of CPU time, unless it waits. */
public class Planted {
    static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;
    }

    private static final Logger LOG = Logger.getLogger("planted");
    private static final List<Object> KEPT = new ArrayList<>();
    private static final Object LOCK = new Object();
    static volatile Object sink;
    static volatile long number = 1000;

    static void validate() throws Refusal {
        if (number > 0) throw new Refusal();
    }

    static void exceptions() {
        try {
            validate();
        } catch (Refusal refusal) {
            sink = refusal;
        }
    }

    static void patterns() {
        sink = "an order".replaceAll("(x|y|z)+[0-9]{2,5}|[A-Z]\\w*@", "_");
    }

    static void logging() {
        LOG.info("an order");
    }

    static void collections() {
        Map<Object, Object> map = new HashMap<>();
        for (Object key : KEPT) map.put(key, key);
        sink = map;
    }

    static void boxing() {
        Long[] boxes = new Long[100];
        for (int i = 0; i < boxes.length; i++) boxes[i] = number + i;
        sink = boxes;
    }

    static void healthy() {
        long sum = number;
        for (int i = 0; i < 1000; i++) sum = sum * 31 + (sum >>> 7);
        number = sum | 1;
    }

    static void refresh() throws InterruptedException {
        Thread.sleep(20);
    }

    static void lock() throws InterruptedException {
        synchronized (LOCK) {
            refresh();
        }
        Thread.sleep(1);
    }

    static void leak() throws InterruptedException {
        KEPT.add(new long[8 << 10]);
        for (int i = 0; i < 100; i++) sink = new byte[8 << 10];
        Thread.sleep(2);
    }

    static void pauses() {
        System.gc();
    }

    static void run(String fault) throws Exception {
        long millis = Long.getLong("each", 700);
        if (fault.equals("lock") || fault.equals("leak") || fault.equals("pauses")) repeat(fault, millis * 1000000);
        else for (Budget budget = new Budget(millis); budget.remains(); ) repeat(fault, 20000000);
    }

    static void repeat(String fault, long nanos) throws Exception {
        for (long end = System.nanoTime() + nanos; System.nanoTime() < end;) {
            if (fault.equals("exceptions")) exceptions();
            else if (fault.equals("patterns")) patterns();
            else if (fault.equals("logging")) logging();
            else if (fault.equals("collections")) collections();
            else if (fault.equals("boxing")) boxing();
            else if (fault.equals("lock")) lock();
            else if (fault.equals("leak")) leak();
            else if (fault.equals("pauses")) pauses();
            else healthy();
        }
    }

    public static void main(String[] args) throws Exception {
        LOG.setUseParentHandlers(false);
        OutputStream nowhere = new OutputStream() {
            @Override
            public void write(int ignored) {}
        };
        LOG.addHandler(new StreamHandler(nowhere, new SimpleFormatter()));
        for (int i = 0; i < 800; i++) KEPT.add(new Object());
        for (String fault : args) {
            for (int i = 0; i < 3 && fault.equals("lock"); i++) Threads.start("worker-" + i, () -> run(fault));
            if (fault.equals("lock")) Threads.joinAll();
            else run(fault);
        }
    }
}
