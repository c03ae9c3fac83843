import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * Fails each allocation, mmap and open of a command in turn, alone and then with all that follow it.
 * Arguments: how many of the calls from one stack to fail, the run's options, and commands.
 * One that begins with "cli " has the CLI's arguments.
 */
public class Failing {
    static boolean hasMoreWork; // for the runs that name tracing or native memory, since it takes time

    /** Null for a refusal. */
    static String replyTo(String command) throws InterruptedException {
        try {
            if (command.startsWith("cli ")) {
                Commands.cli(command.substring("cli ".length()).split(" "));
                return "";
            }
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
        if (!hasMoreWork) return;
        Calls.checkAll(3);
        Stresses.spans(random);
        Stresses.malloc(random);
        Stresses.mutexes(random);
    }

    static boolean starts(String command) {
        return command.matches("(cli )?(start|collect)\\b.*");
    }

    /** Leaves a run on for a command that needs one, and none for one that starts its own. */
    static void prepare(String command, String start) throws Exception {
        if (starts(command)) {
            end();
        } else if (!Ledger.PROFILER.execute("status").contains("running")) {
            Ledger.PROFILER.execute(start);
            work();
        }
    }

    static String inFull(String command, String start) {
        return command.equals("start") ? start : command.startsWith("cli ") ? command : command + ",loglevel=none";
    }

    /** Before the ledger's first reading, since libc and the agent keep some things from their first use. */
    static void rehearse(List<String> commands, String start) throws Exception {
        replyTo("start,file=."); // strerror loads its messages
        replyTo("status,framebuf=1"); // stdout gets its buffer, for the warning
        for (String command : commands) {
            prepare(command, start);
            Stresses.check(replyTo(inFull(command, start)) != null, "a refusal with nothing failed");
            work();
            end();
            Ledger.PROFILER.execute("dump,collapsed");
        }
    }

    public static void main(String[] args) throws Exception {
        String start = "start,loglevel=none," + args[1];
        List<String> commands = Arrays.asList(args).subList(2, args.length);
        hasMoreWork = start.contains("trace=") || start.contains("nativemem=");
        rehearse(commands, start);
        long[] held = Ledger.read();
        long failed = 0, refused = 0;
        for (String command : commands) {
            for (boolean andLater : new boolean[] {false, true}) {
                for (boolean reached = true; reached; ) {
                    System.out.println(command + ": failure " + (failed + 1) + (andLater ? " and later" : ""));
                    if (failed % 16 == 0) end();
                    prepare(command, start);
                    Ledger.failNext(Integer.parseInt(args[0]), andLater);
                    String reply = replyTo(inFull(command, start));
                    reached = Ledger.stopFailing();
                    Stresses.check(reply != null || reached, "a refusal with nothing failed");
                    if (reached) failed++;
                    if (reply == null) refused++;
                    else if (starts(command)) work();
                    else if (command.equals("stop,collapsed,ann")) checkWhole(reply);
                }
            }
            end();
            Ledger.checkFlat(held, "after " + command);
        }
        Ledger.PROFILER.execute(start);
        Budget.burn(50);
        String last = Ledger.PROFILER.execute("stop,collapsed");
        Stresses.check(last.contains("Failing.main;Budget.burn"), "the last profile:\n" + last);
        Budget.report("failed", failed);
        Budget.report("refused", refused);
    }
}
