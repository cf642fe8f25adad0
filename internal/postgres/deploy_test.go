//go:build deploy && unix

package postgres

import (
	"os"
	"testing"
)

func TestNewestVersionKeepsItsDataFromOlderBinaries(t *testing.T) {
	t.Parallel()
	newest := os.Getenv("ACUAN_TEST_NEWEST_BIN")
	if newest == "" {
		t.Fatal("set ACUAN_TEST_NEWEST_BIN to the bin folder of the newest PostgreSQL, as .ci/run does")
	}
	config := Config{Dir: t.TempDir(), BinDir: newest}
	s := start(t, config)
	wantAnswer(t, s.URL(), addRow, "1")
	must(t, s.Crash())

	version, err := s.home.dataVersion()
	must(t, err)
	_, err = Start(t.Context(), Config{Dir: config.Dir, BinDir: fakeBinaries(t, openFolder(t), "14")})
	wantError(t, err, "written by PostgreSQL "+version, "has version 14")
	wantAnswer(t, start(t, config).URL(), addRow, "2")
}
