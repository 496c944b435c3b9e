// Passing items between two goroutines that have two threads to run on.

package main

import (
	"runtime"
	"sync"
	"time"
)

// Go's scheduler moves a woken goroutine to the thread of the one that woke it, so a message is
// sure to cross between threads only if each goroutine is locked to its own.
type placement bool

const (
	free   placement = false
	locked placement = true
)

func (where placement) timeBoth(count uint64, first, second func()) float64 {
	runtime.GOMAXPROCS(2)
	var both sync.WaitGroup
	start := time.Now()
	for _, work := range []func(){first, second} {
		both.Go(func() {
			if where == locked {
				runtime.LockOSThread()
			}
			work()
		})
	}
	both.Wait()
	return timeEach(start, count)
}

func (where placement) timeStream(job job) float64 {
	numbers := make(chan uint64, job.size)
	send := func() {
		for number := range job.count {
			numbers <- number
		}
		close(numbers)
	}
	receive := func() {
		var expected uint64
		for number := range numbers {
			check(number == expected, "a message is out of order")
			expected++
		}
		check(expected == job.count, "a message is missing")
	}
	return where.timeBoth(job.count, send, receive)
}

func (where placement) timePingpong(job job) float64 {
	there := make(chan uint64, job.size)
	back := make(chan uint64, job.size)
	ask := func() {
		var number uint64
		for range job.count {
			there <- number
			number = <-back
		}
		check(number == job.count, "a round trip is missing")
		close(there)
	}
	answer := func() {
		for number := range there {
			back <- number + 1
		}
	}
	return where.timeBoth(job.count, ask, answer)
}
