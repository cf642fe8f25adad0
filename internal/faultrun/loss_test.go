//go:build deploy && unix

package faultrun

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

// A lossRun is a world in which PostgreSQL loses acknowledged writes. Its clients
// cannot count on their own history, so each label names the write that made it, and
// the checker asks the database which writes it has.
type lossRun struct {
	*world
	// Writers hold writing shared for each write, so that a fault can keep them still.
	writing sync.RWMutex

	// The ledger's mutex guards these.
	acknowledged []acknowledgedWrite
	lostAt       map[string]time.Time // by the write's key
	redoneAt     map[string]time.Time // from then on a lost label may rightly be seen again
	readings     []reading
	answers      map[question]string
	questions    []question
	bookmarks    []bookmark
}

type acknowledgedWrite struct {
	by   *tenant
	call proctest.Call
	at   time.Time
}

// A loss begins the time whose writes will be lost, and returns what loses them.
type loss struct {
	name  string
	begin func() func(testing.TB)
}

func newLossRun(t *testing.T, program version) *lossRun {
	return &lossRun{
		world:    newWorld(t, program, 3),
		lostAt:   map[string]time.Time{},
		redoneAt: map[string]time.Time{},
		answers:  map[question]string{},
	}
}

func (r *lossRun) losses() []loss {
	return []loss{
		{"promote a lagging replica", func() func(testing.TB) {
			replica := r.postgres.Replica(r.t)
			replica.Lag(r.t)
			return replica.Promote
		}},
		{"restore an older dump in place", func() func(testing.TB) { return pgtest.Dump(r.t, r.pool).Restore }},
		{"restore an older dump as a new database", func() func(testing.TB) { return pgtest.Dump(r.t, r.pool).RestoreAnew }},
	}
}

// run causes each loss twice, once and then until the time is up, and checks.
func (r *lossRun) run(length time.Duration) {
	random, losses, began := r.random(1), r.losses(), time.Now()
	r.work(func() {
		for round := 0; round == 0 || time.Since(began) < length; round++ {
			for _, i := range random.Perm(len(losses)) {
				if !strings.Contains(losses[i].name, *only) {
					continue
				}
				r.t.Logf("%5.1fs %s", time.Since(began).Seconds(), losses[i].name)
				r.loseOneImport(losses[i])
				r.loseUnderLoad(losses[i])
			}
		}
	})
	r.checkReadings()
	r.checkBookmarks()
	for _, q := range r.questions[max(0, len(r.questions)-100):] {
		r.askAgain(pick(random, r.nodes), q)
	}
}

// loseOneImport loses so little that the journal's numbers need not fall, and no
// later write comes to put the nodes right.
func (r *lossRun) loseOneImport(l loss) {
	r.writing.Lock()
	defer r.writing.Unlock()
	lose := l.begin()
	release := r.newKey()
	r.importRelease(release, release)
	r.checkAgreement()

	r.lose(lose)
	r.checkAgreement()
	// A node that plans from what it remembers finds nothing to change.
	r.note(func() { r.redoneAt[release] = time.Now() })
	r.importRelease(release, r.newKey())
	if stored := r.stored(r.tenants[0], importedSets[0]); stored["C0000"] != release {
		r.breach(writtenOnce, "release %s was imported again after its loss, and the database has %s", release, stored["C0000"])
	}
}

// loseUnderLoad loses many writes, whose numbers others take at once.
func (r *lossRun) loseUnderLoad(l loss) {
	lose := l.begin()
	time.Sleep(time.Second)
	lost := r.lose(lose)
	time.Sleep(2 * freshWithin)

	r.writing.Lock()
	defer r.writing.Unlock()
	r.retryLost(lost)
	r.checkAgreement()
}

// lose notes, and returns, the acknowledged writes that the database no longer has.
func (r *lossRun) lose(how func(testing.TB)) (lost []acknowledgedWrite) {
	began := time.Now()
	how(r.t)
	at := time.Now()
	r.super.Reset()
	kept := r.journal()
	r.note(func() {
		for _, write := range r.acknowledged {
			if _, known := r.lostAt[write.call.Key]; !known && !kept[write.call.Key] && write.at.Before(began) {
				r.lostAt[write.call.Key] = at
				lost = append(lost, write)
			}
		}
	})
	if len(lost) == 0 {
		r.t.Fatal("no acknowledged write was lost")
	}
	return lost
}

// retryLost sends some lost writes again under their keys. Redis may still have their answers.
func (r *lossRun) retryLost(lost []acknowledgedWrite) {
	retried := 0
	for _, write := range lost {
		if retried == 5 || write.call.Path != proctest.Lists+"/tenant-codes" {
			continue
		}
		retried++
		r.note(func() { r.redoneAt[write.call.Key] = time.Now() })
		_, acknowledged := send[changed](r.world, write.by, write.call)
		if acknowledged && !r.journal()[write.call.Key] {
			r.breach(noLostReplay, "the retry of %s was acknowledged, and the database does not have it", write.call.Key)
		}
	}
}

// journal returns the keys of the writes that the database has.
func (r *lossRun) journal() map[string]bool {
	rows, _ := r.super.Query(r.t.Context(), `SELECT correlation_id FROM acuan.journal UNION SELECT correlation_id FROM acuan.tenant_journal`)
	keys, err := pgx.CollectRows(rows, pgx.RowTo[string])
	r.must(err)
	kept := map[string]bool{}
	for _, key := range keys {
		kept[key] = true
	}
	return kept
}

// stored returns the label of each code of a tenant's view, read from the tables.
func (r *lossRun) stored(who *tenant, set string) map[string]string {
	rows, _ := r.super.Query(r.t.Context(), `
		SELECT code, labels->0->>'label' FROM acuan.codes WHERE set_key = $1 AND deprecated_at IS NULL
		UNION ALL SELECT code, labels->0->>'label' FROM acuan.tenant_codes WHERE set_key = $1 AND tenant_id = $2`, set, who.name)
	labelOf := map[string]string{}
	var code, label string
	_, err := pgx.ForEachRow(rows, []any{&code, &label}, func() error {
		labelOf[code] = label
		return nil
	})
	r.must(err)
	return labelOf
}

// checkAgreement wants every node to show what the database has, a second from now.
// The writers must be still.
func (r *lossRun) checkAgreement() {
	time.Sleep(freshWithin)
	for _, set := range []string{importedSets[0], editedSet} {
		for _, who := range r.tenants {
			stored := r.stored(who, set)
			for _, n := range r.nodes {
				var shown map[string]string
				// A refusal is no wrong answer, but it must pass.
				answers := within(10*time.Second, func() bool {
					shown = r.read(n, who, set)
					return shown != nil
				})
				if !answers || !maps.Equal(shown, stored) {
					r.breach(lossNoticed, "%s shows %s %s, and the database has %s", n.name, who.name, summary(shown), summary(stored))
				}
				if codes := r.list(n, who, listPath(set)); codes != nil {
					r.checkRemote(n, who, set, codes)
				}
			}
		}
	}
}

func summary(labelOf map[string]string) string {
	return fmt.Sprintf("%d codes, with C0000 %q and %s %q", len(labelOf), labelOf["C0000"], ownCode, labelOf[ownCode])
}

// checkReadings wants no lost write to have been shown over a second after its loss.
func (r *lossRun) checkReadings() {
	for _, seen := range r.readings {
		for _, label := range seen.labels {
			lostAt, lost := r.lostAt[label]
			redoneAt, redone := r.redoneAt[label]
			if !lost || redone && seen.answered.After(redoneAt) {
				continue
			}
			if late := seen.asked.Sub(lostAt); late > freshWithin {
				r.breach(lossNoticed, "%s showed %s, %s after it was lost", seen.node.name, label, late)
			}
		}
	}
}
