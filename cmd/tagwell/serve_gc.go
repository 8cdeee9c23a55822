package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// gcHeadroom is the garbage that may always pile up between collections.
const gcHeadroom = 64 << 20

// raiseGCTarget collects less often while the heap is small, where Go's default
// would collect dozens of times a second under load. From gcHeadroom up the
// default holds, so a large index never gets a multiple of itself as headroom.
func raiseGCTarget() {
	if os.Getenv("GOGC") == "" {
		retuneGC(0)
	}
}

// retuneGC runs again after each collection.
func retuneGC(current int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := gcPercent(live[0].Value.Uint64())
	if percent != current {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new([32]byte), retuneGC, percent)
}

func gcPercent(liveBytes uint64) int {
	const runtimeMinimumHeap = 4 << 20 // the runtime scales this by the percentage too
	return int(max(100, 100*gcHeadroom/max(liveBytes, runtimeMinimumHeap)))
}
