package one.profiler;

/** Names for {@link AsyncProfiler#start}. */
public class Events {
    public static final String CPU = "cpu", ALLOC = "alloc", LOCK = "lock", WALL = "wall", CTIMER = "ctimer",
            ITIMER = "itimer";

    private Events() {}
}
