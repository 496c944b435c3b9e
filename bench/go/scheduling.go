// Starting goroutines, switching between them and keeping them parked.

package main

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Counters are atomic even on one thread, because a goroutine can be preempted anywhere.
func yieldUntil(counter *atomic.Uint64, target uint64) {
	for counter.Load() < target {
		runtime.Gosched()
	}
}

func timeYield(job job) float64 {
	rounds := roundsOf(job.count, job.size)
	var started, resumed, finished, yields atomic.Uint64
	var start, end time.Time
	var tasks sync.WaitGroup
	keepYielding := func() {
		defer tasks.Done()
		started.Add(1)
		runtime.Gosched()
		yieldUntil(&started, job.size)
		if resumed.Add(1) == 1 {
			start = time.Now()
		}
		var done uint64
		for ; done < rounds; done++ {
			runtime.Gosched()
		}
		yields.Add(done)
		// Ending is not part of the figure, so it waits for the others to have their turn.
		if finished.Add(1) == job.size {
			end = time.Now()
		}
		runtime.Gosched()
	}
	tasks.Add(int(job.size))
	for left := job.size; left > 0; left-- {
		go keepYielding()
	}
	tasks.Wait()
	check(yields.Load() == rounds*job.size, "a yield is missing")
	return nanosecondsEach(end.Sub(start), yields.Load())
}

func timeSpawn(job job) float64 {
	rounds := roundsOf(job.count, job.size)
	var finished atomic.Uint64
	var batch sync.WaitGroup
	// One closure for all saves an allocation for each goroutine.
	yieldOnce := func() {
		runtime.Gosched()
		finished.Add(1)
		batch.Done()
	}
	start := time.Now()
	for round := uint64(0); round < rounds; round++ {
		batch.Add(int(job.size))
		for left := job.size; left > 0; left-- {
			go yieldOnce()
		}
		batch.Wait()
	}
	figure := timeEach(start, rounds*job.size)
	check(finished.Load() == rounds*job.size, "a task did not finish")
	return figure
}

func weighParked(job job) float64 {
	event := make(chan struct{})
	var started, woken atomic.Uint64
	var tasks sync.WaitGroup
	park := func() {
		started.Add(1)
		<-event
		woken.Add(1)
		tasks.Done()
	}
	before := residentBytes()
	tasks.Add(int(job.count))
	for left := job.count; left > 0; left-- {
		go park()
	}
	yieldUntil(&started, job.count)
	after := residentBytes()
	check(woken.Load() == 0, "a task did not wait")
	close(event)
	tasks.Wait()
	check(woken.Load() == job.count, "a task was not woken")
	return (after - before) / float64(job.count)
}
