// Timers that are stopped before they fire, and timers that fire.

package main

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

func between(state *uint64, least, most time.Duration) time.Duration {
	return least + time.Duration(random(state)%uint64(most-least))
}

func timeTimeout(job job) float64 {
	var asleep atomic.Uint64
	var state uint64
	for left := job.size; left > 0; left-- {
		go func(delay time.Duration) {
			asleep.Add(1)
			time.Sleep(delay)
			fail("a timer fired early")
		}(between(&state, time.Hour, 2*time.Hour))
	}
	yieldUntil(&asleep, job.size)
	// Otherwise a collection that the set-up began would go on into the timed part.
	runtime.GC()

	// Nothing can interrupt Gosched, so the timer is only armed and stopped. Reusing one is the
	// cheapest way: context.WithTimeout allocates each time.
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	var inTime uint64
	start := time.Now()
	for left := job.count; left > 0; left-- {
		timer.Reset(10 * time.Second)
		runtime.Gosched()
		if timer.Stop() {
			inTime++
		}
	}
	figure := timeEach(start, job.count)
	check(inTime == job.count, "a yield timed out")
	return figure
}

func timeTimers(job job) float64 {
	rounds := roundsOf(job.count, job.size)
	var sleeps atomic.Uint64
	var tasks sync.WaitGroup
	begin := make(chan struct{})
	keepSleeping := func(state uint64) {
		defer tasks.Done()
		<-begin
		var done uint64
		for ; done < rounds; done++ {
			time.Sleep(between(&state, time.Millisecond, 50*time.Millisecond))
		}
		sleeps.Add(done)
	}
	tasks.Add(int(job.size))
	for seed := uint64(1); seed <= job.size; seed++ {
		go keepSleeping(seed)
	}
	runtime.GC()
	start := cpuTime()
	close(begin)
	tasks.Wait()
	spent := cpuTime() - start
	check(sleeps.Load() == rounds*job.size, "a sleep is missing")
	return nanosecondsEach(spent, sleeps.Load())
}
