//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
	"github.com/acuan/acuan/refdata"
)

func init() {
	register("M1", memoryUnderSlowReaders)
	register("M2", costOfIdleClients)
}

// A nodeProcess is the example server, so that its memory and CPU count alone.
type nodeProcess struct {
	servedLists
	server *proctest.Server
}

func startNode(b *B, env ...string) nodeProcess {
	b.Cleanup(proctest.Cleanup)
	pool := b.Postgres()
	program := proctest.Example(b)
	env = append(env, "DATABASE_URL="+pgtest.URL(pool))
	program.Run(b, env, "migrate")
	program.Run(b, env, "contributions", "sync")
	process := program.Start(b, env)
	return nodeProcess{servedLists: servedLists{lists: lists{B: b, pool: pool}.coldNode(), addr: process.Addr()}, server: process}
}

func (n nodeProcess) proc(file string) []string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", n.server.PID(), file))
	n.Must(err)
	return strings.Fields(string(text))
}

func (n nodeProcess) number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	n.Must(err)
	return value
}

// mebibytes reads VmRSS, or its peak VmHWM.
func (n nodeProcess) mebibytes(name string) float64 {
	words := n.proc("status")
	return n.number(words[slices.Index(words, name+":")+1]) / 1024
}

func (n nodeProcess) cpuSeconds() float64 {
	const user, system, ticksASecond = 13, 14, 100
	words := n.proc("stat")
	return (n.number(words[user]) + n.number(words[system])) / ticksASecond
}

func memoryUnderSlowReaders(b *B) {
	const memory = 512
	n := startNode(b, fmt.Sprint("ACUAN_MEMORY_MB=", memory))
	n.createSet("large")
	n.load("large", madeUpEntries(refdata.MaxImportEntries, []string{"en"}, "code"))
	defer readSlowly(b, n.addr, n.requestHead, "large", 128)()
	time.Sleep(15 * time.Second)
	b.AtMost("peak MiB of a node with ACUAN_MEMORY_MB=512, while 128 clients read 1,000,000 codes slowly", n.mebibytes("VmHWM"), memory+256)
}

func costOfIdleClients(b *B) {
	_, villages := villageFile(b)
	n := startNode(b)
	n.createSet("village")
	n.load("village", entriesOf(villages[:200]))
	config := n.remoteConfig()
	b.remotePort(config)
	before := n.mebibytes("VmRSS")
	for range 999 {
		b.remotePort(config)
	}
	cpu := n.cpuSeconds()
	const seconds = 30 // each client asks again in that time
	time.Sleep(seconds * time.Second)
	b.AtMost("MiB that 1,000 idle remote clients add to a node", n.mebibytes("VmRSS")-before, 100)
	b.AtMost("% of a core that the node then uses", 100*(n.cpuSeconds()-cpu)/seconds, 5)
}
