/** Has a JNI library start threads of its own. Arguments: a job, rounds, threads a round, milliseconds each. */
@SuppressWarnings("restricted")
public class NativeThreads {
    enum Job { SPIN, CHURN_HEAP, CHURN_LIBRARIES, SPIN_WITH_SIGNALS_BLOCKED, VISIT_JVM, CRASH }

    static {
        System.loadLibrary("nativethreads");
    }

    /** Returns the threads' CPU time. */
    static native long run(int job, int threads, int millis);

    public static void main(String[] args) {
        long nanos = 0;
        for (int round = 0; round < Integer.parseInt(args[1]); round++) {
            nanos += run(Job.valueOf(args[0]).ordinal(), Integer.parseInt(args[2]), Integer.parseInt(args[3]));
        }
        Budget.report("threads", nanos);
    }
}
