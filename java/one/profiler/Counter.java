package one.profiler;

/** What a dump counts: samples, or the nanoseconds or bytes that they stand for. */
public enum Counter {
    SAMPLES,
    TOTAL
}
