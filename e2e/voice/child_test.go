//go:build unix

package voice_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/pprof"
	"syscall"
	"testing"
	"time"
)

// The benchmark runs each forwarder in a process of its own, whose CPU time is then the forwarder's alone.
const (
	roleVariable    = "VOICE_BENCH_ROLE"
	profileVariable = "VOICE_BENCH_PROFILE"
	bareRole        = "bare"
)

// reading is what a child has used and counted so far.
type reading struct {
	Address       string
	CPU           time.Duration
	Ticks, Missed uint64
}

// runChild prints a reading for each line of input. Its role is bareRole, or the path of a server's config.
func runChild(role string) {
	var read func() reading
	if role == bareRole {
		address := startBare()
		read = func() reading { return reading{Address: address} }
	} else {
		if file := os.Getenv(profileVariable); file != "" && pprof.StartCPUProfile(must(os.Create(file))) == nil {
			defer pprof.StopCPUProfile()
		}
		s := start(role)
		defer func() { _ = s.Close(context.Background()) }()
		read = func() reading {
			r := reading{Address: s.URL()}
			for _, group := range s.World().Stats().Groups {
				r.Ticks, r.Missed = max(r.Ticks, group.Ticks), r.Missed+group.Overruns+group.Skipped
			}
			return r
		}
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			panic(err)
		}
		r := read()
		r.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		fmt.Printf("%s\n", must(json.Marshal(r)))
	}
}

type child struct {
	in  io.Writer
	out *json.Decoder
}

func startChild(b *testing.B, role string) child {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		in.Close()
		if err := cmd.Wait(); err != nil {
			b.Error(err)
		}
	})
	return child{in, json.NewDecoder(out)}
}

func (c child) read() (r reading) {
	must(io.WriteString(c.in, "\n"))
	if err := c.out.Decode(&r); err != nil {
		panic(err)
	}
	return r
}
