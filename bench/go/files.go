// Reading blocks of a cached file, each of which starts with its own number.

package main

import (
	"encoding/binary"
	"os"
	"sync"
	"time"
)

const blockSize = 4096

// Go reads a file on the goroutine's own thread, and hands the others on only if that blocks.
func readBlocks(file *os.File, blocks, state, count uint64) {
	buffer := make([]byte, blockSize)
	for ; count > 0; count-- {
		number := random(&state) % blocks
		must(file.ReadAt(buffer, int64(number*blockSize)))
		check(binary.LittleEndian.Uint64(buffer) == number, "a block is wrong")
	}
}

func timeFiles(job job) float64 {
	file := must(os.Open(job.path))
	defer file.Close()
	blocks := uint64(must(file.Stat()).Size()) / blockSize
	check(blocks > 0, "the file has no whole block")

	rounds := roundsOf(job.count, job.size)
	var readers sync.WaitGroup
	readers.Add(int(job.size))
	start := time.Now()
	for seed := uint64(1); seed <= job.size; seed++ {
		go func(seed uint64) {
			defer readers.Done()
			readBlocks(file, blocks, seed, rounds)
		}(seed)
	}
	readers.Wait()
	return timeEach(start, rounds*job.size)
}
