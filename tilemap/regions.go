package tilemap

import (
	"math"
	"math/bits"
)

// regions says which free cells are connected, and which lie in dead ends. It works on runs: unbroken stretches of
// free cells in one row. Two runs are neighbours if one has a cell directly above the other's.
type regions struct {
	// For each word of the bitmap, starts has the bits at which a run starts, and before counts the runs that start
	// in earlier words.
	starts []uint64
	before []int32
	runs   []run
	// exits has, for the order of each dead end, that of the neighbour which it had when it was taken away. A corridor is
	// taken away from end to end, so following these reads memory in sequence.
	exits []int32
}

type run struct {
	// region is the same for all runs that are connected.
	region int32
	// A run with only one neighbour is a dead end. Taking it away may make another. order says when this run was taken
	// away. Runs on or between loops remain, with the order onLoop.
	order int32
}

const onLoop = math.MaxInt32

func findRegions(b *bitmap) regions {
	r := regions{starts: make([]uint64, len(b.words)), before: make([]int32, len(b.words))}
	count := 0
	for i := b.stride; i < len(b.words); i++ {
		r.starts[i] = runStarts(b.words[i-1], b.words[i])
		r.before[i] = int32(count)
		count += bits.OnesCount64(r.starts[i])
	}
	r.runs = make([]run, count)
	for i := range r.runs {
		r.runs[i] = run{region: int32(i), order: onLoop}
	}

	// Two neighbours share exactly one stretch of columns. For each run, neighbors counts them, and neighborXor is the
	// exclusive or of them all, which is the neighbour itself once only one is left.
	neighbors, neighborXor := make([]int32, count), make([]int32, count)
	for below := b.stride + 1; below < len(b.words); below++ {
		above := below - b.stride
		shared := runStarts(b.words[above-1]|b.words[below-1], b.words[above]|b.words[below])
		for ; shared != 0; shared &= shared - 1 {
			bit := uint(bits.TrailingZeros64(shared))
			upper, lower := r.runAt(above, bit), r.runAt(below, bit)
			r.runs[r.root(lower)].region = r.root(upper)
			neighborXor[upper] ^= lower
			neighborXor[lower] ^= upper
			neighbors[upper]++
			neighbors[lower]++
		}
	}
	for i := range r.runs {
		r.runs[i].region = r.root(int32(i))
	}
	r.removeDeadEnds(neighbors, neighborXor)
	return r
}

// runStarts returns the free cells of a word that follow a wall.
func runStarts(previous, word uint64) uint64 {
	return ^word & (word<<1 | previous>>63)
}

// runAt returns the run of a free cell, given as bitmap.locate does.
func (r *regions) runAt(word int, bit uint) int32 {
	return r.before[word] + int32(bits.OnesCount64(r.starts[word]<<(63-bit))) - 1
}

// root is the "find" of union-find.
func (r *regions) root(i int32) int32 {
	for r.runs[i].region != i {
		r.runs[i].region = r.runs[r.runs[i].region].region
		i = r.runs[i].region
	}
	return i
}

func (r *regions) removeDeadEnds(neighbors, neighborXor []int32) {
	for first := range r.runs {
		for i := int32(first); neighbors[i] == 1; i = neighborXor[i] {
			exit := neighborXor[i]
			r.runs[i].order = int32(len(r.exits))
			r.exits = append(r.exits, exit)
			neighbors[i] = 0
			neighbors[exit]--
			neighborXor[exit] ^= i
		}
	}
	for i, exit := range r.exits {
		r.exits[i] = r.runs[exit].order
	}
}

// markWay sets a bit for the order of each dead end that lies between two runs, and returns how many there are. A
// shortest path enters no other dead end, since it would have to come back to the run that it left.
func (r *regions) markWay(marks []uint64, from, to int32) (count int) {
	a, b := r.runs[from].order, r.runs[to].order
	for {
		if a > b {
			a, b = b, a
		}
		if a == onLoop {
			return count
		}
		marks[a>>6] |= 1 << (a & 63)
		if a == b {
			return count
		}
		a = r.exits[a]
		count++
	}
}
