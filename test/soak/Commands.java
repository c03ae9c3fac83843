import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Starts, dumps and stops the profiler, through the jar or the CLI, with every event on. */
final class Commands {
    static final String EVERY_EVENT = "all,interval=100us,wall=2ms,alloc=32k,lock=0,jstackdepth=100";
    static final String JFRSYNC = "jfrsync=profile,file=synced.jfr";
    static final boolean HAS_JFR = System.getProperty("jfr") != null;
    static final String[] FORMATS = {"collapsed", "html", "jfr", "pb.gz", "otlp", "svg", "speedscope.json", "txt", "report.json"};
    static final String[] STYLES = {"", "", ",labels", ",lines,sig", ",latency=1", ",tag=request-1", ",holders,total", ",pools"};
    static final String[] VARIANTS = {"", "", "threads", "threads,cstack=vmx", "cstack=fp", "tlab", "signal=27",
        "file=grown.jfr", "file=loop.jfr,loop=1s", "keep=1s", "keep=1s,dumpwhen=cpu:1%;pause:1ms;call:1ms,file=at-%n{3}.html",
        "memlimit=200k", "jstackdepth=2048", "record-cpu,sched",
        "ratelimit=alloc:100", "threadname=churn*", "event=page-faults/period=50/,event=cs/period=20/",
        "features=vtable+comptask+pcaddr", "features=mixed+vtable", "ttsp", "ttsp,nostop",
        HAS_JFR ? JFRSYNC : ""};
    static final String[] NATIVE = {"", "", "nativemem=0", "nativemem=4k,live", "nativemem=64k,live,nativelock=0", "event=rss"};
    static final String STRESSED = "trace=Calls.*,trace=Redefiner$Victim.*:1ms,trace=Unloading*.*,trace=Faults.*:1ms,trace=Deoptimising.*:1ms";
    static final String[] TRACED = {"", "", "", STRESSED, STRESSED, "trace=Stresses.*:100us,trace=java.util.HashMap.*:1ms",
        "trace=java.lang.Thread.*,event=java.util.Random.next", "event=Calls.*,trace=Calls.descend:50us",
        "event=Redefiner$Victim.allocate,trace=java.util.concurrent.locks.*.*:1ms"};
    static final Pattern CPU_SAMPLES = Pattern.compile("cpu: (\\d+) samples");
    static volatile long end, runs, samples, cpuSamples;
    static volatile boolean hasCountedRun; // a full heap can cut every run short on a busy machine

    static boolean inTime() {
        return System.nanoTime() < end;
    }

    static String pick(Random random, String[] choices) {
        return choices[random.nextInt(choices.length)];
    }

    static String options(Random random) {
        return String.join(",", EVERY_EVENT, pick(random, VARIANTS), pick(random, NATIVE), pick(random, TRACED));
    }

    static void cli(String... words) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(Arrays.asList(words));
        command.add(0, System.getProperty("cli"));
        command.add(new File("/proc/self").getCanonicalFile().getName());
        File said = new File("cli.out");
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(said);
        builder.environment().remove("LD_PRELOAD");
        synchronized (Stresses.ATTACH_SOCKET) {
            if (builder.start().waitFor() == 0) return;
        }
        throw new IOException(command + ": " + Files.readAllLines(said.toPath()));
    }

    private static void dump(Random random, String action) throws Exception {
        File file = new File("dump." + pick(random, FORMATS));
        file.delete();
        boolean byCli = random.nextInt(4) == 0;
        String style = pick(random, STYLES) + (file.getName().endsWith("txt") && random.nextBoolean() ? ",report" : "");
        System.out.println(action + style + " to " + file + (byCli ? " by the CLI" : ""));
        if (byCli) cli(action, "-f", file.getPath());
        else Ledger.PROFILER.execute(action + style + ",file=" + file);
        if (!file.exists()) throw new IOException(action + " left no " + file);
    }

    /** Hooks and rewritten code come and go while threads are inside them. */
    private static void switchQuickly(Random random) throws Exception {
        for (int i = 0; i < 5 && inTime(); i++) {
            String options = "quiet,loglevel=error," + options(random);
            System.out.println("brief run " + options);
            Ledger.PROFILER.execute("start," + options);
            Thread.sleep(random.nextInt(20));
            Ledger.PROFILER.execute("stop");
            runs++;
        }
    }

    /** Past the JVM's time a run is kept short, since each slow dump leaves more for the next. */
    static void run(Random random) throws Exception {
        if (random.nextBoolean()) switchQuickly(random);
        String options = "quiet,loglevel=error," + options(random);
        System.out.println("run " + options);
        if (random.nextInt(12) == 0) {
            cli("-d", "1", "--all", "-i", "100us", "-j", "100", "--wall", "2ms", "--trace", "Calls.*:100us",
                    "-f", "collected." + pick(random, FORMATS));
        } else {
            for (int part = 0, parts = 1 + random.nextInt(2); part < parts && (part == 0 || inTime()); part++) {
                Ledger.PROFILER.execute((part == 0 ? "start," : "resume,") + options);
                for (int dumps = random.nextInt(3); dumps >= 0; dumps--) {
                    Thread.sleep(random.nextInt(1 << random.nextInt(inTime() ? 12 : 8)));
                    if (!inTime()) dumps = 0;
                    dump(random, dumps > 0 ? "dump" : "stop");
                }
            }
        }
        Matcher cpu = CPU_SAMPLES.matcher(Ledger.PROFILER.execute("summary"));
        if (cpu.find()) cpuSamples += Long.parseLong(cpu.group(1));
        samples += Ledger.PROFILER.getSamples();
        hasCountedRun = true;
        runs++;
    }

    /** With no rest, so that the exit meets a command. They are refused once it has begun. */
    static void untilExit(Random random) {
        for (; ; ) {
            for (String command : new String[] {"start," + options(random), "dump,file=last.html", "stop"}) {
                try {
                    Ledger.PROFILER.execute(command + ",loglevel=none");
                } catch (IOException | IllegalStateException refused) {
                    Thread.yield();
                }
            }
        }
    }
}
