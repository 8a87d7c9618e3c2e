import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/** ScheduledThreadPoolExecutor with two threads, started ahead, and remove-on-cancel. */
final class ExecutorPeer implements Scheduler {
    private static final Runnable COUNT = () -> Workloads.RUNS.increment();

    private final ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(2);

    ExecutorPeer() {
        pool.setRemoveOnCancelPolicy(true);
        pool.prestartAllCoreThreads();
    }

    @Override
    public Object start(long delay) {
        return pool.schedule(COUNT, delay, NANOSECONDS);
    }

    @Override
    public boolean cancel(Object handle) {
        return ((Future<?>) handle).cancel(false);
    }

    @Override
    public void settle() {}

    @Override
    public void every(Workloads.Beat beat, long period) {
        pool.scheduleAtFixedRate(beat, period, period, NANOSECONDS);
    }

    @Override
    public void close() throws InterruptedException {
        pool.shutdownNow();
        Measure.require(pool.awaitTermination(60, SECONDS), "the pool did not stop");
    }

    private Measure.Stopwatch submitPass(int tasks) {
        long goal = Workloads.RUNS.sum() + tasks;
        var watch = new Measure.Stopwatch();
        for (int i = 0; i < tasks; i++) {
            pool.execute(COUNT);
        }
        Workloads.awaitRuns(goal, watch.began);
        return watch.stop();
    }

    private Measure.Stopwatch roundTripPass(float[] samples) throws Exception {
        long goal = Workloads.RUNS.sum();
        var watch = new Measure.Stopwatch();
        for (int i = 0; i < samples.length; i++) {
            long began = System.nanoTime();
            pool.submit(COUNT).get();
            samples[i] = System.nanoTime() - began;
            Measure.require(Workloads.RUNS.sum() == ++goal, "a wait ended before its task had run");
        }
        return watch.stop();
    }

    private void submit(int tasks, int ops) {
        submitPass(tasks);
        System.gc();
        submitPass(tasks).reportCost(tasks);
    }

    private void roundTrip(int tasks, int trips) throws Exception {
        var samples = new float[trips];
        for (int pass = 0; pass < 4; pass++) {
            roundTripPass(samples);
        }
        roundTripPass(samples).reportCost(trips);
        Measure.reportSamples(samples);
    }

    public static void main(String[] args) throws Exception {
        var workloads = new Workloads(ExecutorPeer::new).byName();
        workloads.put("submit", (tasks, ops) -> new ExecutorPeer().submit(tasks, ops));
        workloads.put("round-trip", (tasks, ops) -> new ExecutorPeer().roundTrip(tasks, ops));
        Workloads.run(workloads, args);
    }
}
