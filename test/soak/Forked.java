import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.FutureTask;
import one.profiler.AsyncProfiler;

/** Dumps one stopped run again and again, while it forks children whose exit flushes every stream they inherit. */
@SuppressWarnings("restricted")
public class Forked {
    public static void main(String[] extensions) throws Exception {
        System.loadLibrary("systemcalls");
        AsyncProfiler profiler = AsyncProfiler.getInstance(System.getProperty("agent"));
        profiler.execute("start,all,interval=1ms,alluser,threads,cstack=no");
        for (int i = 0; i < 20; i++) Stresses.threads(new Random(i));
        profiler.execute("stop");
        for (String extension : extensions) profiler.execute("dump,file=alone." + extension);

        FutureTask<Void> forks = new FutureTask<>(() -> {
            for (int i = 0; i < 100; i++) Stresses.check(SystemCalls.forkAndExit() == 0, "a forked child's status");
        }, null);
        new Thread(forks).start();
        int rounds = 0;
        for (; !forks.isDone(); rounds++) {
            for (String extension : extensions) profiler.execute("dump,file=" + rounds + "." + extension);
        }
        forks.get();

        int spoiled = 0;
        for (String extension : extensions) {
            byte[] alone = Files.readAllBytes(Paths.get("alone." + extension));
            for (int round = 0; round < rounds; round++) {
                if (!Arrays.equals(alone, Files.readAllBytes(Paths.get(round + "." + extension)))) spoiled++;
            }
        }
        Budget.report("rounds", rounds);
        Budget.report("spoiled", spoiled);
    }
}
