import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.util.Arrays;
import java.util.StringJoiner;
import java.util.concurrent.locks.LockSupport;

/** Clocks, counters and the line of results: the counterpart of workloads/measure.h. */
final class Measure {
    static final long US = 1000;
    static final long MS = 1000 * US;
    static final long SECOND = 1000 * MS;

    static final StringJoiner FIGURES = new StringJoiner(", ", "{", "}");

    static {
        System.loadLibrary("bench-java-native");
    }

    private Measure() {}

    static native long processCpu();

    static native long sleepsSoFar();

    static final class Stopwatch {
        final long began = System.nanoTime();
        private final long cpuBefore = processCpu();
        private long wall;
        private long cpu;

        Stopwatch stop() {
            wall = System.nanoTime() - began;
            cpu = processCpu() - cpuBefore;
            return this;
        }

        void reportCost(long ops) {
            require(ops > 0, "nothing ran in the timed part");
            report("ops", ops);
            report("wall_ns", (double) wall / ops);
            report("cpu_ns", (double) cpu / ops);
        }
    }

    /** The step of the C peers' generator. Callers keep the state in a local variable. */
    static long nextRandom(long state) {
        return state * 6364136223846793005L + 1442695040888963407L;
    }

    static int below(long state, int limit) {
        return (int) ((state >>> 32) * limit >>> 32);
    }

    static long delay(long state, long least, long most) {
        return least + US * below(state, (int) ((most - least) / US));
    }

    static void report(String figure, double value) {
        FIGURES.add("\"" + figure + "\": " + value);
    }

    static void reportSamples(float[] samples) {
        Arrays.sort(samples);
        report("median_ns", samples[samples.length / 2]);
        report("p99_ns", samples[samples.length - 1 - samples.length / 100]);
    }

    static void require(boolean holds, String whyNot) {
        if (!holds) {
            System.err.println(whyNot);
            Runtime.getRuntime().halt(1);
        }
    }

    static void sleepUntil(long time) {
        for (long left; (left = time - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(left);
        }
    }

    /** Usage as the collection left it: a later reading would count a new allocation buffer. */
    static long liveBytes() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }
}
