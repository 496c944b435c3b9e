// A tree of short goroutines, ten to a group, whose leaves add up their own numbers.

package main

import (
	"sync"
	"time"
)

const branches = 10

// One allocation holds all that the children share with their parent.
type family struct {
	children sync.WaitGroup
	parts    [branches]uint64
}

func addUp(first, leaves uint64) uint64 {
	if leaves == 1 {
		return first
	}
	each := leaves / branches
	own := new(family)
	own.children.Add(branches)
	for i := range uint64(branches) {
		go func() {
			own.parts[i] = addUp(first+i*each, each)
			own.children.Done()
		}()
	}
	own.children.Wait()
	var sum uint64
	for i := range own.parts {
		sum += own.parts[i]
	}
	return sum
}

func timeAndWeighTree(job job) float64 {
	leaves := uint64(1)
	for leaves <= job.count/branches {
		leaves *= branches
	}
	start := time.Now()
	sum := addUp(0, leaves)
	figure := timeEach(start, leaves)
	check(sum == sumBelow(leaves), "the sum is wrong")
	report(figure)
	return peakBytes()
}
