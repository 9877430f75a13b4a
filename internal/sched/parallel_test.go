package sched_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vicinity-runtime/vicinity/internal/sched"
)

func TestParallelRunsEachPartOnceAndHandsAPanicToItsCaller(t *testing.T) {
	runs := make([]int, 100)
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "part 7 failed") || !strings.Contains(cause, "parallel_test.go") {
			t.Errorf("the caller got %q", cause)
		}
		if slices.Min(runs) != 1 || slices.Max(runs) != 1 {
			t.Errorf("the parts ran %v times", runs)
		}
	}()
	sched.Parallel(len(runs), func(part int) {
		runs[part]++
		if part == 7 {
			panic("part 7 failed")
		}
	})
}
