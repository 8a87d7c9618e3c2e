import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import io.netty.util.TimerTask;
import java.util.concurrent.CountDownLatch;

/** Netty's HashedWheelTimer with a 1 ms tick. Tasks run on its one thread. */
final class NettyPeer implements Scheduler {
    /** One turn outlasts the longest delay, so a tick visits only timers that are due. */
    private static final int BUCKETS = 1 << 17;

    private static final TimerTask COUNT = timeout -> Workloads.RUNS.increment();

    private final HashedWheelTimer wheel = new HashedWheelTimer(1, MILLISECONDS, BUCKETS);

    NettyPeer() {
        wheel.start();
    }

    @Override
    public Object start(long delay) {
        return wheel.newTimeout(COUNT, delay, NANOSECONDS);
    }

    @Override
    public boolean cancel(Object handle) {
        return ((Timeout) handle).cancel();
    }

    /** Calls only queue their work for the wheel's thread. This timer is last in that queue. */
    @Override
    public void settle() throws InterruptedException {
        var done = new CountDownLatch(1);
        wheel.newTimeout(timeout -> done.countDown(), 0, NANOSECONDS);
        done.await();
    }

    /** The wheel has no periodic timers: each run schedules the next, from the time it read. */
    @Override
    public void every(Workloads.Beat beat, long period) {
        TimerTask task =
                timeout -> {
                    long late = beat.ran();
                    wheel.newTimeout(timeout.task(), period - late, NANOSECONDS);
                };
        wheel.newTimeout(task, period, NANOSECONDS);
    }

    @Override
    public void close() {
        wheel.stop();
    }

    public static void main(String[] args) throws Exception {
        Workloads.run(new Workloads(NettyPeer::new).byName(), args);
    }
}
