/** Native threads attach and detach thousands of times. Then the main thread allocates. */
public class Visitors {
    static volatile byte[] garbage;

    static void afterwards() {
        for (int i = 0; i < 10000; i++) garbage = new byte[1000];
    }

    public static void main(String[] args) {
        for (int round = 0; round < 20; round++) NativeThreads.run(NativeThreads.Job.VISIT_JVM.ordinal(), 2, 10);
        afterwards();
    }
}
