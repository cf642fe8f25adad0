package redistest

import (
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/redis/rueidis"
)

// engine is the program behind a Server.
type engine interface {
	start(keepData bool) error
	stop(saveData bool)
	remove()
}

// Server is one Redis server. Its address stays the same through restarts.
// The methods that stop and start it must not be called concurrently.
type Server struct {
	port   int
	engine engine
}

// New starts a server that ends with the test. Each config is a line of
// redis.conf, such as "maxmemory-policy allkeys-lru". Of these, miniredis
// honours only "requirepass".
func New(t testing.TB, config ...string) *Server {
	t.Helper()
	s, err := Start(config...)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// Start is [New] for code that has no test. The caller must call Close.
func Start(config ...string) (*Server, error) {
	bin, err := findBinary()
	if err == nil {
		return startReal(bin, config)
	}
	if os.Getenv(envReal) == "1" || os.Getenv(envBinary) != "" {
		return nil, err
	}
	return startOnFreePort(func(port int) (engine, error) { return newMini(port, config), nil })
}

func startReal(bin string, config []string, args ...string) (*Server, error) {
	return startOnFreePort(func(port int) (engine, error) { return newProcess(bin, port, config, args) })
}

// startOnFreePort tries a few ports, since another test binary may take one
// between our look and the server's bind.
func startOnFreePort(build func(port int) (engine, error)) (_ *Server, err error) {
	for range 3 {
		s := &Server{}
		s.port, err = freePort()
		if err != nil {
			return nil, err
		}
		s.engine, err = build(s.port)
		if err != nil {
			return nil, err
		}
		err = s.engine.start(false)
		if err == nil {
			return s, nil
		}
		s.engine.remove()
	}
	return nil, err
}

// Addr returns the server's host:port.
func (s *Server) Addr() string { return loopback(s.port) }

// Real reports whether this is a real server rather than miniredis.
func (s *Server) Real() bool {
	_, ok := s.engine.(*process)
	return ok
}

// Options returns client options for the server. To go through a relay,
// replace InitAddress.
func (s *Server) Options() rueidis.ClientOption {
	return rueidis.ClientOption{InitAddress: []string{s.Addr()}, DisableCache: true, ForceSingleClient: true}
}

// Client returns a new client that is closed with the test.
func (s *Server) Client(t testing.TB) rueidis.Client {
	t.Helper()
	return Connect(t, s.Options())
}

// Stop shuts the server down after saving its data.
func (s *Server) Stop() { s.engine.stop(true) }

// Kill ends the server at once. What it had not saved is lost.
func (s *Server) Kill() { s.engine.stop(false) }

// Restart stops the server if it runs, and starts it with the data it saved.
func (s *Server) Restart() error {
	s.Stop()
	return s.engine.start(true)
}

// RestartEmpty kills the server if it runs, and starts it with no data.
func (s *Server) RestartEmpty() error {
	s.Kill()
	return s.engine.start(false)
}

// Close kills the server and removes its files.
func (s *Server) Close() {
	s.Kill()
	s.engine.remove()
}

// Command runs one command on a connection of its own.
func (s *Server) Command(args ...string) (rueidis.RedisMessage, error) {
	client, err := rueidis.NewClient(s.Options())
	if err != nil {
		return rueidis.RedisMessage{}, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return client.Do(ctx, client.B().Arbitrary(args...).Build()).ToMessage()
}

// Connect returns a client with the given options that is closed with the test.
func Connect(t testing.TB, options rueidis.ClientOption) rueidis.Client {
	t.Helper()
	client, err := rueidis.NewClient(options)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// patience bounds every wait for a server, generously, for a loaded machine.
const patience = 60 * time.Second

// await polls until check passes, and returns its last complaint if it never does.
func await(check func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("redistest: still after %s: %w", patience, err)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
