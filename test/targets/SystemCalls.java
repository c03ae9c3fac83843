import java.io.File;

/** Makes the system calls that sampling could disturb or miscount. The argument says which. */
@SuppressWarnings("restricted")
public class SystemCalls {
    static native long populate(long bytes);

    static native int countInterruptedWaits(int rounds);

    static native int forkAndExit();

    static native void grow(long bytes);

    static native long timeFork(boolean blocksSignals);

    /** The call is the thread's last act, so no later sample can make up for it. */
    static void longCall() throws InterruptedException {
        Thread thread = new Thread(() -> Budget.report("call", populate(4L << 30)));
        thread.start();
        thread.join();
    }

    static void children() throws Exception {
        int failures = 0;
        for (int i = 0; i < 20; i++) {
            if (forkAndExit() != 0) failures++;
            if (new ProcessBuilder("sh", "-c", "exit 7").start().waitFor() != 7) failures++;
        }
        Budget.report("failures", failures);
        Budget.report("bytes_written", new File("out.collapsed").length());
        Budget.report("afterwards", afterwards());
    }

    static void largeFork() {
        grow(1L << 30);
        Budget.report("undisturbed", timeFork(true));
        Budget.report("sampled", Math.min(timeFork(false), timeFork(false)));
    }

    static long afterwards() {
        return Budget.burn(300);
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("systemcalls");
        Budget.burn(1);
        if (args[0].equals("long")) longCall();
        else if (args[0].equals("children")) children();
        else if (args[0].equals("fork")) largeFork();
        else Budget.report("interrupted", countInterruptedWaits(300));
    }
}
