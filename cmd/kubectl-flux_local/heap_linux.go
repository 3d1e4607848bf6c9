package main

import (
	"runtime"
	"syscall"
)

// useHugePages spares a short run thousands of page faults. The block is freed at once, and becomes the first part of the heap.
func useHugePages() {
	_ = syscall.Madvise(make([]byte, 32<<20), syscall.MADV_HUGEPAGE) // a kernel without them refuses
	runtime.GC()
}
