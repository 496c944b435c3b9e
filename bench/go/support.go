// What the workloads share: arguments, measurements and checks.

package main

import (
	"fmt"
	"math/bits"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func fail(problem any) {
	fmt.Fprintln(os.Stderr, "bench:", problem)
	os.Exit(1)
}

func check(ok bool, problem string) {
	if !ok {
		fail(problem)
	}
}

func checkError(err error) {
	if err != nil {
		fail(err)
	}
}

func must[T any](value T, err error) T {
	checkError(err)
	return value
}

// COUNT [SIZE [PATH]]
type job struct {
	count uint64
	size  uint64
	path  string
}

func parseNumber(text string) uint64 {
	number, err := strconv.ParseUint(text, 10, 64)
	check(err == nil && number > 0, "expected a positive whole number, not '"+text+"'")
	return number
}

func parseJob(arguments []string) job {
	check(len(arguments) > 0, "COUNT is missing")
	parsed := job{count: parseNumber(arguments[0]), size: 1}
	if len(arguments) > 1 {
		parsed.size = parseNumber(arguments[1])
	}
	if len(arguments) > 2 {
		parsed.path = arguments[2]
	}
	return parsed
}

// How many whole rounds of size fit in count, but at least one.
func roundsOf(count, size uint64) uint64 {
	if count < size {
		return 1
	}
	return count / size
}

// SplitMix64, as in bench.h.
func random(state *uint64) uint64 {
	*state += 0x9e3779b97f4a7c15
	mixed := *state
	mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9
	mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb
	return mixed ^ (mixed >> 31)
}

// The sum of the numbers below count, modulo 2^64.
func sumBelow(count uint64) uint64 {
	high, low := bits.Mul64(count, count-1)
	return high<<63 | low>>1
}

func nanosecondsEach(spent time.Duration, count uint64) float64 {
	return float64(spent) / float64(count)
}

func timeEach(start time.Time, count uint64) float64 {
	return nanosecondsEach(time.Since(start), count)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	checkError(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// The size on the line of a file in /proc that starts with label, in bytes.
func sizeIn(path, label string) float64 {
	_, rest, found := strings.Cut(string(must(os.ReadFile(path))), "\n"+label)
	check(found, path+" has no line for "+label)
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) * 1024
}

func residentBytes() float64 {
	return sizeIn("/proc/self/smaps_rollup", "Rss:")
}

func peakBytes() float64 {
	return sizeIn("/proc/self/status", "VmHWM:")
}

func report(figure float64) {
	fmt.Printf("%.4f\n", figure)
}
