package redistest

import (
	"strings"

	"github.com/alicebob/miniredis/v2"
)

// mini is miniredis in this process.
type mini struct {
	port     int
	password string
	running  *miniredis.Miniredis
	saved    *miniredis.Miniredis
}

func newMini(port int, config []string) *mini {
	m := &mini{port: port}
	for _, line := range config {
		if password, ok := strings.CutPrefix(line, "requirepass "); ok {
			m.password = password
		}
	}
	return m
}

func (m *mini) start(keepData bool) error {
	server := m.saved
	if server == nil || !keepData {
		server = miniredis.NewMiniRedis()
		server.ClockTTL(true)
		server.RequireAuth(m.password)
	}
	if err := server.StartAddr(loopback(m.port)); err != nil {
		return err
	}
	m.running, m.saved = server, nil
	return nil
}

func (m *mini) stop(saveData bool) {
	if m.running == nil {
		return
	}
	m.running.Close()
	if saveData {
		m.saved = m.running
	}
	m.running = nil
}

func (*mini) remove() {}
