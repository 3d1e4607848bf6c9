package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// Memory that is never touched costs nothing, and spares a short run its first collections.
	ballastSize = 256 << 20
	// usualLimit is what a run may take, unless it needs more.
	usualLimit = 232 << 20
)

func tuneMemory() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(25) // so the heap may grow by 64 MiB and a quarter of what is live
		limitMemory(make([]byte, ballastSize))
	}
	useHugePages()
}

// limitMemory sets the limit anew after each collection, since one that is near the live heap would have them run all the time.
func limitMemory(ballast []byte) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64()) - ballastSize //nolint:gosec // no heap is that large
	debug.SetMemoryLimit(ballastSize + max(usualLimit, live*3/2))
	runtime.AddCleanup(new(*byte), limitMemory, ballast)
}
