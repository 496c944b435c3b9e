// Calling a function, and being resumed deep in a chain of them.

package main

import (
	"runtime"
	"time"
)

//go:noinline
func step(sum, addend uint64) uint64 {
	return sum + addend
}

func timeCall(job job) float64 {
	var sum uint64
	start := time.Now()
	for addend := uint64(0); addend < job.count; addend++ {
		sum = step(sum, addend)
	}
	figure := timeEach(start, job.count)
	check(sum == sumBelow(job.count), "the sum is wrong")
	return figure
}

// Gives the number of yields, plus one for each level.
func descend(depth, count uint64) uint64 {
	if depth > 1 {
		return descend(depth-1, count) + 1
	}
	var yields uint64
	for ; yields < count; yields++ {
		runtime.Gosched()
	}
	return yields + 1
}

func timeDepth(job job) float64 {
	start := time.Now()
	total := descend(job.size, job.count)
	figure := timeEach(start, job.count)
	check(total == job.count+job.size, "a yield or a level is missing")
	return figure
}
