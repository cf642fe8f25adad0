package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	pollInterval  = 5 * time.Millisecond
	checkInterval = time.Second
	pingTimeout   = 10 * time.Second
	// patience bounds the wait for a server that neither answers nor stops.
	patience = 2 * time.Minute
)

// shutdown is a way to stop the server, by its signal's name.
type shutdown string

const (
	fast      shutdown = "INT"
	immediate shutdown = "QUIT"
)

func (c Config) shutdown() shutdown {
	if c.Temporary {
		return immediate
	}
	return fast
}

// join makes this process a user of the server, and starts that if need be.
func (s *Server) join(ctx context.Context) error {
	gate := s.home.lock(gateLock)
	if _, err := gate.TryLockContext(ctx, pollInterval); err != nil {
		return err
	}
	defer gate.Close()

	var err error
	s.tether, err = holdTether(s.home)
	if err != nil {
		return err
	}
	s.users = s.home.lock(usersLock)
	if s.isAlone() {
		// A server whose users were killed may be on its way down.
		err = s.stop(ctx, fast)
	}
	if err == nil {
		_, err = s.users.TryRLockContext(ctx, pollInterval)
	}
	if err == nil {
		err = s.awaitReady(ctx)
	}
	if err != nil {
		return errors.Join(err, s.leave())
	}
	return nil
}

// isAlone gives up this process's share of the users' lock, and reports whether
// nobody else has one. The caller holds the gate, so nobody joins meanwhile.
func (s *Server) isAlone() bool {
	_ = s.users.Unlock()
	defer s.users.Close()
	alone, _ := s.users.TryLock()
	return alone
}

// awaitReady has no deadline for a server that says it is starting, since
// recovery takes as long as it takes.
func (s *Server) awaitReady(ctx context.Context) error {
	const attempts = 3 // a port can be taken between our choice and the server's bind
	launches := 0
	lastHeard := time.Now()
	for pause := pollInterval; ; pause = min(pause+pause/16, time.Second/4) {
		if !s.tether.serverRuns() {
			if launches == attempts {
				return fmt.Errorf("the server did not start: %s", s.home.logTail())
			}
			launches++
			if err := s.launch(ctx); err != nil {
				return err
			}
			lastHeard = time.Now()
		}
		var err error
		s.access, err = s.home.readAccess()
		if err != nil {
			return err
		}

		err = s.ping(ctx)
		refusal, answered := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil:
			return nil
		case answered && refusal.Code[:2] == "57": // starting up or shutting down
			lastHeard = time.Now()
		case answered:
			return err
		case time.Since(lastHeard) > patience:
			return fmt.Errorf("the server does not answer: %w: %s", err, s.home.logTail())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (s *Server) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	conn, err := pgconn.Connect(ctx, s.URL())
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// keepRunning starts the server again whenever it is found dead, until Close. It
// never gives up, since what stopped the server, such as a full disk, may pass.
// A timer takes the place of a goroutine, which tests would report as a leak.
func (s *Server) keepRunning() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if err := s.restartIfDead(); err != nil {
		s.config.Logger.Error("the embedded database cannot be started again", "error", err)
	}
	time.AfterFunc(checkInterval, s.keepRunning)
}

func (s *Server) restartIfDead() error {
	gate := s.home.lock(gateLock)
	defer gate.Close()
	// Whoever holds the gate is seeing to the server already.
	entered, err := gate.TryLock()
	if !entered || s.tether.serverRuns() {
		return err
	}
	s.config.Logger.Error("the embedded database has stopped; starting it again", "log", s.home.logTail())
	account, err := serverAccount(s.home)
	if err != nil {
		return err
	}
	return s.run(account, s.access)
}

// Close lets go of the server. If no other process is using it, Close returns
// once it has stopped.
func (s *Server) Close() error { return s.close(func() error { return nil }) }

// Crash ends the server at once and without a checkpoint, then closes s. The
// next Start has to recover.
func (s *Server) Crash() error {
	return s.close(func() error { return s.stop(context.Background(), immediate) })
}

func (s *Server) close(beforeLeaving func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	gate := s.home.lock(gateLock)
	defer gate.Close()
	return errors.Join(gate.Lock(), beforeLeaving(), s.leave())
}

// leave stops the server unless it has other users. The caller holds the gate.
func (s *Server) leave() error {
	defer s.tether.release()
	if !s.isAlone() {
		return nil
	}
	if err := s.stop(context.Background(), s.config.shutdown()); err != nil {
		return err
	}
	if s.access.SocketDir != "" {
		_ = os.Remove(s.access.SocketDir)
	}
	if s.config.Temporary {
		return s.home.remove()
	}
	return nil
}

// stop returns once no process of the server is left.
func (s *Server) stop(ctx context.Context, how shutdown) error {
	began := time.Now()
	var signalled time.Time
	for s.tether.serverRuns() {
		if time.Since(began) > patience {
			return fmt.Errorf("the server does not stop: %s", s.home.logTail())
		}
		// A server that is just starting may have no record yet, or miss the signal.
		pid, _ := s.home.postmaster()
		if pid != 0 && time.Since(signalled) > checkInterval {
			signalled = time.Now()
			_ = signalServer(s.home, pid, how) // it may have ended just now
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	s.reap()
	return nil
}

// reap collects the server that this process started, which must have ended.
func (s *Server) reap() {
	if s.child != nil {
		_, _ = s.child.Wait()
		s.child = nil
	}
}
