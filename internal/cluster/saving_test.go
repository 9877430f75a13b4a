//go:build unix

package cluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vicinity-runtime/vicinity/client"
)

// trade has players give each other coins, ask for saves and change rooms, until the function that it returns is called.
func trade(players []*player, seed uint64) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for i, p := range players {
		running.Go(func() {
			// Whatever is refused, because the player is between rooms or the node is dead, is part of the test.
			for dice := rand.New(rand.NewPCG(seed, uint64(i))); ctx.Err() == nil; {
				_ = p.Send("give", nil, client.ToRoom())
				if dice.IntN(6) == 0 {
					_ = p.Send("portal", fmt.Sprint("market-", dice.IntN(3)), client.ToRoom())
				}
				if p.Request(ctx, "count", dice.IntN(4) == 0, nil) != nil {
					time.Sleep(10 * time.Millisecond)
				}
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
		each(len(players), func(i int) { players[i].Close() })
	}
}

func traders(t *testing.T, at *process, n int) []*player {
	return crowd(t, n, func(i int) (*process, string, string) { return at, "market", fmt.Sprint("market-", i%3) })
}

// audit opens every record, and returns how many coins are not where they began.
func audit(t *testing.T, at *process, durable []int64) (traded int) {
	t.Helper()
	sum := 0
	for i, least := range durable {
		record := get[purse](at, "record", fmt.Sprint("player-", i))
		if sum, traded = sum+record.Gained, traded+max(0, record.Gained); int64(record.Count1) < least {
			t.Fatalf("player %d was told that %d was durable, and has %+v", i, least, record)
		}
	}
	if sum != 0 {
		t.Fatalf("the coins are off by %d", sum)
	}
	return traded
}

func TestKillsAtRandomMomentsLoseNoDurableSaveAndNoCoin(t *testing.T) {
	r := newRig(t, 0)
	node := r.node("a", 1)
	// One room's checkpoint is always in chunks.
	ballast := size(100_000, 1_500_000)
	mason := node.connect("mason")
	must(t, mason.join("market", client.JoinOptions{ID: "market-0", Options: ballast}))
	mason.save()
	mason.Close()

	durable, dice, saves, traded := make([]int64, size(9, 30)), rand.New(rand.NewPCG(1, 2)), 0, 0
	kills := size(5, 50)
	for round := range kills {
		players := traders(t, node, len(durable))
		stop := trade(players, uint64(round))
		until(t, "a save", func() bool { return players[round%len(players)].durable.Load() > 0 || round%2 == 1 })
		time.Sleep(time.Duration(dice.Int64N(int64(500 * time.Millisecond))))
		node.kill()
		stop()
		for i, p := range players {
			if told := p.durable.Load(); told > 0 {
				durable[i], saves = max(durable[i], told), saves+1
			}
		}
		node.restart(1)
		traded = audit(t, node, durable)
	}
	if got := node.join("mason", "market", "market-0").report().State.Ballast; got != fmt.Sprint(ballast) || traded == 0 {
		t.Errorf("the large room has %s bytes, and %d coins have changed hands", got, traded)
	}
	t.Logf("%d kills; %d durable saves checked; %d coins are with other players, and none is missing", kills, saves, traded)
}

func TestBackupWhileServingCarriesAWorldToACluster(t *testing.T) {
	r := newRig(t, 0)
	node := r.node("alone", 1)
	if out, err := r.run("serve", "--listen", "127.0.0.1:0"); err == nil || !strings.Contains(out, "another process is using it") {
		t.Errorf("a second server on the folder: %v, %s", err, out)
	}
	players, durable := traders(t, node, 6), make([]int64, 6)
	stop := trade(players, 0)
	for i, p := range players {
		until(t, "a save", func() bool { return p.durable.Load() > 0 })
		durable[i] = p.durable.Load()
	}
	out, err := r.run("backup", "world.backup")
	if stop(); err != nil {
		t.Fatal(err, out)
	}
	node.stop()

	r.startNATS(1, `authorization {user: game, password: sesame}`)
	if out, err := r.run("restore", "world.backup"); err == nil || !strings.Contains(out, "Authorization") {
		t.Errorf("with no password: %v, %s", err, out)
	}
	r.env = []string{strings.Replace(r.env[0], "nats://", "nats://game:sesame@", 1)}
	if out, err := r.run("restore", "world.backup"); err != nil {
		t.Fatal(err, out)
	}
	if out, err := r.run("restore", "world.backup"); err == nil || !strings.Contains(out, "holds a world already") {
		t.Errorf("a second restore: %v, %s", err, out)
	}
	if out, _ := r.run("check"); strings.Contains(out, "sesame") || !strings.Contains(out, "nats_url") {
		t.Errorf("check printed %s", out)
	}
	audit(t, r.nodes("a", "b")[1], durable)
}

// The fixture is a backup of a world that was killed with ada in a room, after bob had left it. It must never be made again.
func TestStoredWorldOfFormat1Opens(t *testing.T) {
	r := newRig(t, 0)
	fixture, err := filepath.Abs("testdata/world-1.backup")
	must(t, err)
	if out, err := r.run("restore", fixture); err != nil {
		t.Fatal(err, out)
	}
	node := r.node("a", 2)
	if bob := get[purse](node, "record", "bob"); bob != (purse{Gained: 1, Count2: 1}) {
		t.Errorf("bob has %+v", bob)
	}
	ada := node.join("ada", "market", "town")
	now := ada.report()
	if now.Purse != (purse{Gained: -1, Count2: 2}) || now.State.Joins != 3 || now.State.Leaves != 2 || now.State.Ballast != "66000" {
		t.Errorf("%+v", now)
	}
	if at := ada.Self().Position; at.X != 12 || at.Z != 34 {
		t.Errorf("ada is at %v", at)
	}
	ada.reportOnce("the timer to go on", func(r report) bool { return r.State.Beats2 > now.State.Beats2 })
}

func TestFullDiskIsReportedAndRetriedWhilePlayGoesOn(t *testing.T) {
	if !*full {
		t.Skip("this mounts a file system; make test-cluster runs it")
	}
	r := newRig(t, 0)
	data := filepath.Join(r.dir, "data")
	must(t, os.Mkdir(data, 0o700))
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", data).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small file system: %s", out)
	}
	t.Cleanup(func() { must(t, exec.Command("umount", data).Run()) })
	node := r.node("a", 1)
	ada := node.connect("ada")
	must(t, ada.join("market", client.JoinOptions{ID: "town", Options: 20_000}))
	saved := ada.save()

	filler := filepath.Join(data, "filler")
	if os.WriteFile(filler, make([]byte, 9<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	must(t, ada.request("count", true, nil))
	// That many attempts outlast a restart of the store on the full disk.
	until(t, "failed checkpoints", func() bool { return node.count("checkpoint_failures") >= 8 })
	if now := ada.report(); now.Purse.Count1 != saved+1 || ada.durable.Load() != int64(saved) || !strings.Contains(node.log.String(), "no space left") {
		t.Errorf("%+v, and %d is reported durable", now, ada.durable.Load())
	}
	must(t, os.Remove(filler))
	until(t, "the save", func() bool { return ada.durable.Load() == int64(saved+1) })
	node.kill()
	ada.Close()
	node.restart(1)
	if record := get[purse](node, "record", "ada"); record.Count1 != saved+1 {
		t.Errorf("%+v", record)
	}
}

func TestOnlyNodeSavesOnShutdown(t *testing.T) {
	r := newRig(t, 1)
	r.write("config.yaml", fmt.Sprintf(settings, "1h"))
	r.env = append(r.env, "VICINITY_CLUSTER_DRAIN_TIME=1h")
	node := r.node("a", 1)
	ada := node.join("ada", "market", "town")
	must(t, ada.request("count", false, nil))
	node.stop()
	node.restart(1)
	if now := ada.reportOnce("the rejoin", func(report) bool { return true }); now.Purse.Count1 != 1 || now.State.Leaves != 1 {
		t.Errorf("%+v", now)
	}
}
