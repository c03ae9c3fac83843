import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * Fails each allocation, mmap and open of a command in turn, alone and then with all that follow it.
 * Arguments: how many of the calls from one stack to fail, the run's options, and commands.
 */
public class Failing {
    /** Null for a refusal. */
    static String replyTo(String command) {
        try {
            return Ledger.PROFILER.execute(command);
        } catch (IOException | IllegalStateException | IllegalArgumentException | OutOfMemoryError refused) {
            Stresses.check(refused.getMessage() != null && !refused.getMessage().isEmpty(), "a refusal with no cause");
            return null;
        }
    }

    /** Without native frames, which rightly show an offset when their library cannot be opened. */
    static Map<String, Long> javaStacks(String collapsed) {
        Map<String, Long> counts = new HashMap<>();
        for (String line : collapsed.split("\n")) {
            Stresses.check(line.matches(".+ \\d+"), "a line that is cut: " + line);
            int space = line.lastIndexOf(' ');
            String stack = Arrays.stream(line.substring(0, space).split(";"))
                    .filter(frame -> frame.matches(".*_\\[[01ij]]"))
                    .collect(Collectors.joining(";"));
            counts.merge(stack, Long.parseLong(line.substring(space + 1)), Long::sum);
        }
        return counts;
    }

    /** A stopped run keeps its data, so a second look must find the same. */
    static void checkWhole(String collapsed) throws IOException {
        Map<String, Long> given = javaStacks(collapsed), whole = javaStacks(Ledger.PROFILER.execute("dump,collapsed,ann"));
        Stresses.check(given.equals(whole), "a profile that a failure has changed:\n" + given + "\nshould be\n" + whole);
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
            boolean starts = args[i].equals("start");
            for (boolean andLater : new boolean[] {false, true}) {
                for (boolean reached = true; reached; ) {
                    System.out.println(args[i] + ": failure " + (failed + 1) + (andLater ? " and later" : ""));
                    if (!starts && !Ledger.PROFILER.execute("status").contains("running")) {
                        Ledger.PROFILER.execute(start);
                        work();
                    }
                    String command = starts ? start : args[i] + ",loglevel=none";
                    Ledger.failNext(Integer.parseInt(args[0]), andLater);
                    String reply = replyTo(command);
                    reached = Ledger.stopFailing();
                    Stresses.check(reply != null || reached, "a refusal with nothing failed");
                    if (reached) failed++;
                    if (reply == null) refused++;
                    else if (starts) work();
                    else if (args[i].equals("stop,collapsed,ann")) checkWhole(reply);
                    if (starts || failed % 16 == 0) end();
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
