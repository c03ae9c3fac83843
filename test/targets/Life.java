/** Says "ready", and keeps a target going for the milliseconds in its first argument, or two minutes. */
final class Life {
    private final long end;
    private boolean begun;

    Life(String[] args) {
        end = System.nanoTime() + (args.length > 0 ? Long.parseLong(args[0]) : 120000) * 1000000;
        System.out.println("ready");
    }

    /** True at least once, however short the life. */
    boolean goesOn() {
        if (!begun) return begun = true;
        return System.nanoTime() < end;
    }
}
