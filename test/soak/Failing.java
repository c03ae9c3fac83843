import java.io.IOException;
import java.util.Random;

/**
 * Fails each allocation, mmap and open of a command in turn, alone and then with all that follow it.
 * Arguments: the percentage by which the call's number grows (0 for every call), the run's options, and commands.
 */
public class Failing {
    static boolean succeeds(String command) {
        try {
            Ledger.PROFILER.execute(command);
            return true;
        } catch (IOException | IllegalStateException | IllegalArgumentException | OutOfMemoryError refused) {
            Stresses.check(refused.getMessage() != null && !refused.getMessage().isEmpty(), "a refusal with no cause");
            return false;
        }
    }

    static void end() throws IOException {
        if (Ledger.PROFILER.execute("status").contains("running")) Ledger.PROFILER.execute("stop");
    }

    static void work() throws Exception {
        Random random = new Random(1);
        Stresses.compute(random);
        Stresses.threads(random);
    }

    public static void main(String[] args) throws Exception {
        String start = "start,loglevel=none," + args[1];
        Ledger.PROFILER.execute(start);
        work();
        Ledger.PROFILER.execute("stop,collapsed");
        long[] held = Ledger.read();
        long failed = 0, refused = 0;
        for (int i = 2; i < args.length; i++) {
            boolean starts = args[i].equals("start"), reached = true;
            for (long call = 1; reached; call += 1 + call * Integer.parseInt(args[0]) / 100) {
                for (boolean andLater : new boolean[] {false, true}) {
                    System.out.println(args[i] + ": call " + call + (andLater ? " and later" : ""));
                    if (!starts && !Ledger.PROFILER.execute("status").contains("running")) {
                        Ledger.PROFILER.execute(start);
                        work();
                    }
                    Ledger.failCall(call, andLater);
                    boolean done = succeeds(starts ? start : args[i] + ",loglevel=none");
                    reached = Ledger.failCall(0, false);
                    Stresses.check(done || reached, "a refusal with nothing failed");
                    if (reached) failed++;
                    if (!done) refused++;
                    if (starts && done) work();
                    if (starts || failed % 4 == 0) end();
                }
            }
            end();
            Ledger.checkFlat(held, "after " + args[i]);
        }
        Ledger.PROFILER.execute(start);
        Budget.burn(50);
        Stresses.check(Ledger.PROFILER.execute("stop,collapsed").contains("Failing.main;Budget.burn"), "the last profile");
        Budget.report("failed", failed);
        Budget.report("refused", refused);
    }
}
