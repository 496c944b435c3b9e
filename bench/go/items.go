// Passing items between goroutines.

package main

import (
	"iter"
	"time"
)

const capacity = 128

func timeChannel(job job) float64 {
	there := make(chan uint64, 1)
	back := make(chan uint64, 1)
	defer close(there)
	go func() {
		for number := range there {
			back <- number + 1
		}
	}()

	var number uint64
	start := time.Now()
	for left := job.count; left > 0; left-- {
		there <- number
		number = <-back
	}
	figure := timeEach(start, job.count)
	check(number == job.count, "a round trip is missing")
	return figure
}

func produce(numbers chan<- uint64, first, count uint64) {
	for number := first; number < first+count; number++ {
		numbers <- number
	}
}

func timeProducers(job job) float64 {
	numbers := make(chan uint64, capacity)
	each := roundsOf(job.count, job.size)
	total := each * job.size
	start := time.Now()
	for i := range job.size {
		go produce(numbers, i*each, each)
	}
	var sum uint64
	for range total {
		sum += <-numbers
	}
	figure := timeEach(start, total)
	check(sum == sumBelow(total), "the sum is wrong")
	return figure
}

func countUp(count uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for number := range count {
			if !yield(number) {
				return
			}
		}
	}
}

// A range over the sequence would be a callback, with nothing suspended.
func timeGenerator(job job) float64 {
	next, stop := iter.Pull(countUp(job.count))
	defer stop()
	var sum uint64
	start := time.Now()
	for number, ok := next(); ok; number, ok = next() {
		sum += number
	}
	figure := timeEach(start, job.count)
	check(sum == sumBelow(job.count), "the sum is wrong")
	return figure
}
