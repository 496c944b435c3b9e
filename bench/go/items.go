// Passing items between goroutines.

package main

import "time"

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

func countUp(numbers chan<- uint64, count uint64) {
	for number := uint64(0); number < count; number++ {
		numbers <- number
	}
	close(numbers)
}

func timeGenerator(job job) float64 {
	numbers := make(chan uint64)
	go countUp(numbers, job.count)
	var sum uint64
	start := time.Now()
	for number := range numbers {
		sum += number
	}
	figure := timeEach(start, job.count)
	check(sum == sumBelow(job.count), "the sum is wrong")
	return figure
}
