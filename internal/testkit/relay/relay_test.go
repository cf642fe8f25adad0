package relay_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/acuan/acuan/internal/testkit/relay"
)

func TestFaults(t *testing.T) {
	echo, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer echo.Close()
	go func() {
		for {
			conn, err := echo.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	r := relay.New(t, echo.Addr().String())

	var conn net.Conn
	dial := func() {
		conn, err = net.Dial("tcp", r.Addr())
		if err != nil {
			t.Fatal(err)
		}
	}
	send := func() { _, _ = conn.Write([]byte("x")) }
	expect := func(step, want string) {
		t.Helper()
		wait := 10 * time.Second
		if want == "silence" {
			wait = 200 * time.Millisecond
		}
		_ = conn.SetReadDeadline(time.Now().Add(wait))
		got := "echo"
		if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
			got = "silence"
		} else if err != nil {
			got = "cut"
			_ = conn.Close()
		}
		if got != want {
			t.Fatalf("%s: %s, want %s", step, got, want)
		}
	}

	dial()
	r.Delay(relay.Both, 30*time.Millisecond)
	began := time.Now()
	send()
	expect("delayed", "echo")
	if took := time.Since(began); took < 60*time.Millisecond {
		t.Fatalf("a round trip delayed 30 ms each way took %s", took)
	}

	r.Stall(relay.ToServer)
	send()
	expect("stalled", "silence")
	r.Heal()
	expect("after the stall", "echo")

	r.Swallow(relay.ToClient)
	send()
	expect("swallowed", "silence")
	r.Heal()
	expect("after bytes were lost", "cut")

	r.Refuse()
	dial()
	expect("refused", "cut")
	r.Heal()
	dial()
	send()
	expect("healed", "echo")
	r.Cut()
	expect("cut", "cut")
}
