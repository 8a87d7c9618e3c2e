// Go's timers on two processors, each task a goroutine. The workloads are those of ../../workloads.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sort"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	epoch   = time.Now()
	figures = map[string]float64{}
	runs    struct {
		_ [128]byte
		atomic.Int64
		_ [128]byte
	}
)

func require(holds bool, whyNot string) {
	if !holds {
		fmt.Fprintln(os.Stderr, whyNot)
		os.Exit(1)
	}
}

// now reads the monotonic clock alone, which time.Now does not.
func now() time.Duration { return time.Since(epoch) }

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

type stopwatch struct{ wall, cpu time.Duration }

func startStopwatch() stopwatch {
	var used syscall.Rusage
	require(syscall.Getrusage(syscall.RUSAGE_SELF, &used) == nil, "getrusage failed")
	return stopwatch{now(), time.Duration(used.Utime.Nano() + used.Stime.Nano())}
}

func (started stopwatch) stop() stopwatch {
	stopped := startStopwatch()
	return stopwatch{stopped.wall - started.wall, stopped.cpu - started.cpu}
}

func (spent stopwatch) reportCost(ops int) {
	require(ops > 0, "nothing ran in the timed part")
	figures["ops"] = float64(ops)
	figures["wall_ns"] = float64(spent.wall) / float64(ops)
	figures["cpu_ns"] = float64(spent.cpu) / float64(ops)
}

func reportSamples(samples []float32) {
	sort.Slice(samples, func(a, b int) bool { return samples[a] < samples[b] })
	figures["median_ns"] = float64(samples[len(samples)/2])
	figures["p99_ns"] = float64(samples[len(samples)-1-len(samples)/100])
}

type random uint64

func (state *random) below(limit int) int {
	*state = *state*6364136223846793005 + 1442695040888963407
	return int(uint64(*state>>32) * uint64(limit) >> 32)
}

func (state *random) delay(least, most time.Duration) time.Duration {
	return least + time.Microsecond*time.Duration(state.below(int((most-least)/time.Microsecond)))
}

func count() { runs.Add(1) }

func awaitRuns(goal int64, since time.Duration) {
	for runs.Load() < goal {
		require(now()-since < 100*time.Second, "some tasks never ran")
		time.Sleep((now() - since) / 100)
	}
	require(runs.Load() == goal, "the tasks did not run once each")
}

const firedTooSoon = "a timer fired: the run must take under 10 s"

type ring struct {
	timers []*time.Timer
	oldest int
	random random
	_      [128]byte
}

func newRing(size, seed int) *ring {
	r := &ring{timers: make([]*time.Timer, size), random: random(seed)}
	for i := range r.timers {
		r.start(i)
	}
	return r
}

func (r *ring) start(i int) {
	r.timers[i] = time.AfterFunc(r.random.delay(10*time.Second, 70*time.Second), count)
}

func (r *ring) next() int {
	i := r.oldest
	if r.oldest++; r.oldest == len(r.timers) {
		r.oldest = 0
	}
	return i
}

func (r *ring) replace(i int) {
	require(r.timers[i].Stop(), firedTooSoon)
	r.start(i)
}

func replaceOldest(r *ring, ops int) {
	for ; ops > 0; ops-- {
		r.replace(r.next())
	}
}

func replaceAny(r *ring, ops int) {
	for ; ops > 0; ops-- {
		r.replace(r.random.below(len(r.timers)))
	}
}

func putOffEach(r *ring, ops int) {
	for ; ops > 0; ops-- {
		require(r.timers[r.next()].Reset(time.Minute), firedTooSoon)
	}
}

func churn(tasks, ops, producers int, pass func(*ring, int)) {
	var warm, done sync.WaitGroup
	timed := make(chan struct{})
	empty := liveBytes()
	warm.Add(producers)
	done.Add(producers)
	for i := 1; i <= producers; i++ {
		go func(seed int) {
			r := newRing(tasks/producers, seed)
			pass(r, ops/producers/2)
			warm.Done()
			<-timed
			pass(r, ops/producers)
			done.Done()
		}(i)
	}
	warm.Wait()
	figures["bytes"] = (liveBytes() - empty) / float64(tasks)

	watch := startStopwatch()
	close(timed)
	done.Wait()
	watch.stop().reportCost(ops / producers * producers)
	require(runs.Load() == 0, firedTooSoon)
}

func firePass(tasks int) stopwatch {
	span := time.Duration(tasks) * time.Microsecond
	goal := runs.Load() + int64(tasks)
	state := random(1)
	watch := startStopwatch()
	for i := 0; i < tasks; i++ {
		time.AfterFunc(state.delay(0, span), count)
	}
	time.Sleep(watch.wall + span - now())
	awaitRuns(goal, watch.wall)
	return watch.stop()
}

func fire(tasks, _ int) {
	for _, timer := range newRing(tasks, 1).timers {
		require(timer.Stop(), firedTooSoon)
	}
	firePass(100_000)
	runtime.GC()
	firePass(tasks).reportCost(tasks)
}

func submitPass(tasks int) stopwatch {
	goal := runs.Load() + int64(tasks)
	watch := startStopwatch()
	for i := 0; i < tasks; i++ {
		go count()
	}
	awaitRuns(goal, watch.wall)
	return watch.stop()
}

func submit(tasks, _ int) {
	submitPass(tasks)
	submitPass(tasks).reportCost(tasks)
}

func roundTripPass(samples []float32) stopwatch {
	done := make(chan struct{})
	task := func() {
		count()
		done <- struct{}{}
	}
	goal := runs.Load()
	watch := startStopwatch()
	for i := range samples {
		began := now()
		go task()
		<-done
		samples[i] = float32(now() - began)
		goal++
		require(runs.Load() == goal, "a wait ended before its task had run")
	}
	return watch.stop()
}

func roundTrip(_, trips int) {
	samples := make([]float32, trips)
	roundTripPass(samples)
	roundTripPass(samples).reportCost(trips)
	reportSamples(samples)
}

type beat struct {
	runs atomic.Int32
	_    [60]byte
}

func totalRuns(beats []beat) (total int) {
	for i := range beats {
		total += int(beats[i].runs.Load())
	}
	return total
}

// periodic gives each task a goroutine that sleeps to its next due time. A Ticker would drop runs.
func periodic(tasks, timedRuns int, period time.Duration) {
	warmRuns := timedRuns/5 + 1
	beats := make([]beat, tasks)
	lateness := make([]float32, tasks*timedRuns)
	// The first run waits until the goroutines have had time to start.
	first := now() + period + 3*time.Microsecond*time.Duration(tasks)
	for i := range beats {
		go func(index int, count *atomic.Int32) {
			due := first + period*time.Duration(index)/time.Duration(tasks)
			for row := -warmRuns; ; row++ {
				time.Sleep(due - now())
				late := now() - due
				if row >= 0 && row < timedRuns {
					lateness[row*tasks+index] = float32(late)
				}
				due += period
				count.Add(1)
			}
		}(i, &beats[i].runs)
	}
	time.Sleep(first + period*time.Duration(warmRuns) - now())

	before := totalRuns(beats)
	watch := startStopwatch()
	time.Sleep(period * time.Duration(timedRuns))
	watch.stop().reportCost(totalRuns(beats) - before)

	limit := now() + time.Minute
	for i := range beats {
		for int(beats[i].runs.Load()) < warmRuns+timedRuns {
			require(now() < limit, "a periodic task stopped running")
			time.Sleep(10 * time.Millisecond)
		}
	}
	reportSamples(lateness)
}

var workloads = map[string]func(tasks, ops int){
	"churn":        func(tasks, ops int) { churn(tasks, ops, 1, replaceOldest) },
	"churn-2":      func(tasks, ops int) { churn(tasks, ops, 2, replaceOldest) },
	"churn-random": func(tasks, ops int) { churn(tasks, ops, 1, replaceAny) },
	"put-off":      func(tasks, ops int) { churn(tasks, ops, 1, putOffEach) },
	"fire":         fire,
	"submit":       submit,
	"round-trip":   roundTrip,
	"tick":         func(tasks, ops int) { periodic(tasks, ops, time.Millisecond) },
	"many":         func(tasks, ops int) { periodic(tasks, ops, 100*time.Millisecond) },
}

func parseSize(text string) int {
	size, err := strconv.Atoi(text)
	require(err == nil && size > 0, "TASKS and OPERATIONS are whole numbers above 0")
	return size
}

func main() {
	require(len(os.Args) == 4 && workloads[os.Args[1]] != nil, "arguments: WORKLOAD TASKS OPERATIONS")
	runtime.GOMAXPROCS(2)
	debug.SetGCPercent(400)
	workloads[os.Args[1]](parseSize(os.Args[2]), parseSize(os.Args[3]))
	require(json.NewEncoder(os.Stdout).Encode(figures) == nil, "cannot write the figures")
}
