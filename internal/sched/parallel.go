package sched

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Parallel calls work once for each part from 0 to parts − 1, on as many cores as there are, and returns when all
// calls have. A panic in one of them is raised again on the caller's goroutine.
//
// The caller works too, and parts go to whoever asks next. So if the other cores are busy, it does not wait for them to come free.
// It uses real goroutines under any Scheduler, so a world that must replay from a seed does without it.
func Parallel(parts int, work func(part int)) {
	j := &parallelJob{parts: int64(parts), work: work}
	j.unfinished.Add(parts)
	for range min(runtime.GOMAXPROCS(0), parts) - 1 {
		go j.run()
	}
	j.run()
	j.unfinished.Wait()
	if failure := j.failure.Load(); failure != nil {
		panic(*failure)
	}
}

// parallelJob is one call of Parallel. All of it is safe from any goroutine.
type parallelJob struct {
	parts      int64
	work       func(part int)
	taken      atomic.Int64
	unfinished sync.WaitGroup
	// failure is the first panic, with the stack that the caller's would lack.
	failure atomic.Pointer[string]
}

func (j *parallelJob) run() {
	for {
		part := j.taken.Add(1) - 1
		if part >= j.parts {
			return
		}
		j.runPart(int(part))
	}
}

func (j *parallelJob) runPart(part int) {
	defer j.unfinished.Done()
	defer func() {
		if cause := recover(); cause != nil {
			j.failure.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
		}
	}()
	j.work(part)
}
